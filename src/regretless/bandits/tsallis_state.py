"""A run of Tsallis-INF.

An arm's probability is 1 / height², where height = η (L - x) / 2 and x is the *pole*. Each
change to the losses also moves a forecast of the pole, so that a round seldom needs more than one
pass to place it. The forecast affects only the speed.
"""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Decision, Turn
from regretless.bandits.estimates import charge, charge_absent
from regretless.bandits.running_sums import search
from regretless.base.arrays import Floats, Ints
from regretless.convex.simplex import lowest, tsallis, tsallis_level
from regretless.kernel import any_of, fma, maximum, minimum, where

BASELINE = 0.5
FEW_ARMS = 24  # up to so many, lanes set one loss sooner during a pass than on its own
TIE = 1 + 1e-12  # a probability of exactly η² has a baseline, however it was rounded


class TsallisState(NamedTuple):
    first_rate: float
    decays: bool
    reduced: bool
    losses: Floats
    least: Floats  # the lowest of them
    sums: Floats  # running sums of nearly right probabilities
    pole: Floats  # at the latest choice
    forecast: Floats  # that pole, moved by the played arms' losses since
    drift: Floats  # how far the rate and the baselines moved it in the round before
    slope: Floats  # the sum of p^1.5

    def rate(self, round: int) -> float:
        return self.first_rate / math.sqrt(round) if self.decays else self.first_rate

    def choose(self, turn: Turn) -> Decision:
        rate = self.rate(turn.round)
        least = lowest(self.losses, turn.allowed) if turn.restricted else self.least[0]
        start = 0.5 * rate * (least - self.forecast[0] - self.drift[0])
        start = minimum(maximum(start, 1.0), math.sqrt(len(self.losses)))
        level, trial, self.slope[0] = tsallis_level(
            self.losses, rate, least, start, self.sums, turn.allowed
        )
        self.pole[0] = fma(level, -2.0 / rate, least)
        self.drift[0], self.forecast[0] = self.pole[0] - self.forecast[0], self.pole[0]
        if turn.reporting:
            for i in range(len(self.losses)):
                height = fma(0.5 * rate, self.losses[i] - least, level)
                turn.report(i, where(turn.allows(i), 1.0 / (height * height), 0.0))

        # Propose by the trial level's probabilities, and correct them by rejection.
        shift, headroom = trial - level, maximum(trial / level, 1.0)
        arm, height, attempt = 0, 0.0, 0
        while any_of(height == 0):
            proposed = search(self.sums, turn.uniform(attempt))
            its_height = fma(0.5 * rate, self.losses[proposed] - least, level)
            ratio = (its_height + shift) / (its_height * headroom)
            accepted = (height == 0) & (turn.uniform(attempt + 1) < ratio * ratio)
            arm, height = where(accepted, proposed, arm), where(accepted, its_height, height)
            attempt += 2
        return turn.decide(arm, 1.0 / (height * height))

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        charge_absent(self.losses, turn, loss)
        rate, before = self.rate(turn.round), self.losses[decision.arm]
        # Up to this loss, an arm's probability is at least η².
        cutoff = self.pole[0] + TIE * 2.0 / (rate * rate) if self.reduced else -math.inf
        baseline = where(before <= cutoff, BASELINE, 0.0)
        estimate = (loss - baseline) / decision.probability
        self.add_baselines(turn, cutoff, decision.arm, before + baseline + estimate)
        self.foresee(0.5 * rate, before, estimate)

    def add_baselines(self, turn: Turn, cutoff: float, arm: int, its_loss: float) -> None:
        """Add a baseline to each allowed loss up to `cutoff`, but set `arm`'s to `its_loss`."""
        in_passing, least = len(self.losses) <= FEW_ARMS, math.inf
        if not in_passing:
            self.losses[arm] = where(its_loss <= cutoff, its_loss - BASELINE, its_loss)
        for i in range(len(self.losses)):
            loss = self.losses[i]
            loss = where(turn.allows(i) & (loss <= cutoff), loss + BASELINE, loss)
            if in_passing:
                loss = where(arm == i, its_loss, loss)
            self.losses[i], least = loss, minimum(loss, least)
        self.least[0] = least

    def foresee(self, scale: float, loss: float, change: float) -> None:
        """Move the forecast for a `change` in one arm's `loss`, to second order."""
        root = 1.0 / maximum(scale * (loss - self.pole[0]), 1.0)
        influence = root * root * root / self.slope[0]
        damping = fma(1.5 * scale * change * root, 1.0 - influence, 1.0)
        self.forecast[0] += change * influence / maximum(damping, 0.5)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        charge(self.losses, turn, decision, loss - old_loss)
        self.least[0] = lowest(self.losses)

    def inherit(self, old: "TsallisState", kept: Ints, round: int) -> None:
        # The old arms' heights stretch until they leave each new arm a share of 1 / arms.
        losses, rate, arms = old.losses[kept], self.rate(round), len(self.losses)
        stretch = math.sqrt(arms / len(kept))
        level = stretch * tsallis(losses, rate / stretch, np.empty(len(kept)), 1.0)
        self.pole[0] = self.forecast[0] = losses.min() - 2 * level / rate
        self.losses[: len(kept)] = losses
        self.losses[len(kept) :] = self.pole[0] + 2 * math.sqrt(arms) / rate
        self.least[0] = self.losses.min()


def first_state(arms: int, rate: float, decays: bool, reduced: bool) -> TsallisState:
    return TsallisState(
        first_rate=rate,
        decays=decays,
        reduced=reduced,
        losses=np.zeros(arms),
        least=np.zeros(1),
        sums=np.zeros(arms),
        pole=np.zeros(1),
        forecast=np.zeros(1),
        drift=np.zeros(1),
        slope=np.ones(1),
    )

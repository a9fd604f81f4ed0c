"""Adaptive, the default: arms compared at the same moments, on evidence that fades."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.backdrop import Eras, Spread, first_eras, first_spread
from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.running_sums import search
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, fma, minimum, where

# These were chosen by simulation. docs/scripts/choosing.py shows what a change does.
PRIOR_PLAYS = 2.0  # each arm starts with so many plays at the base rate
SKEW = 0.3  # variance added for each unit of gap, since a rare reward may not have shown yet
TAIL = 3.0
BASE_WINDOW = 16.0
LEAST_WEIGHT = 0.1  # divided by the round; below it, an arm's evidence is thinned
THINNING = 0.9
ARMS_FOR_A_LOSS = 32  # each loss learned pays for weighing so many arms anew


class Adaptive(Algorithm):
    """The default: close to Thompson sampling on steady arms, and it recovers when rates move.

    Rule: a loss is a base rate, which all arms share and which may move, plus the arm's own
    effect. The base rate is a moving average of about 16 losses. An arm's effect is the mean of
    its losses less the base rate, where a play in round t at probability p has weight (1 - p)√t.
    The first factor counts the rounds in which the arm could be compared with others, so that a
    moving base rate cancels; the second lets old evidence fade. An arm whose effect is z standard
    errors behind the leader's is drawn in proportion to (1 + z²/3)^-8. While that is below
    0.1 / t, the arm's evidence is thinned, so that none is ever written off. With n ≥ 64 arms the
    probabilities are renewed once in n // 32 losses; they are always those of the real draw.

    Guarantee: none is proved. The evidence is from simulation, and is in the manual under
    "Choosing an algorithm". Against a true adversary, use `TsallisInf`.

    Reference: 1 - p is the overlap weight of Li, Morgan and Zaslavsky 2018, and the draw is
    Maillard sampling (Bian and Jun 2022) with a heavier tail.
    """

    def start(self, problem: Problem) -> "AdaptiveState":
        arms = problem.arms
        return AdaptiveState(
            patience=arms // ARMS_FOR_A_LOSS,
            learned=np.zeros(1),
            base=np.full(1, 0.5),
            spread=first_spread(),
            eras=first_eras(arms),
            totals=np.zeros(arms),
            plays=np.zeros(arms),
            noise=np.zeros(arms),
            due=np.zeros(1),
            lead=np.zeros(1),
            effects=np.zeros(arms),
            errors=np.zeros(arms),
            weights=np.zeros(arms),
            sums=np.zeros(arms),
        )


class AdaptiveState(NamedTuple):
    patience: int  # how many losses are learned before the arms are weighed again
    learned: Floats  # how many losses
    base: Floats
    spread: Spread
    eras: Eras
    # Sums over each arm's plays.
    totals: Floats  # of weight * (loss - base)
    plays: Floats  # of weight
    noise: Floats  # of weight * (1 - p)
    # What the latest weighing found.
    due: Floats  # how many losses will have been learned at the next one
    lead: Floats  # the lowest effect
    effects: Floats
    errors: Floats  # the effects' variances, as multiples of one loss's
    weights: Floats
    sums: Floats

    def choose(self, turn: Turn) -> Decision:
        # All runs learn equally many losses, so they agree on this.
        if turn.restricted or any_of(self.learned[0] >= self.due[0]):
            self.weigh(turn)
            self.due[0] = where(turn.restricted, 0.0, self.learned[0] + self.patience)
        total = self.sums[len(self.sums) - 1]
        if turn.reporting:
            for i in range(len(self.weights)):
                turn.report(i, self.weights[i] / total)
        arm = search(self.sums, turn.uniform(0))
        return turn.decide(arm, self.weights[arm] / total, note=self.base[0] + self.lead[0])

    def weigh(self, turn: Turn) -> None:
        unit = math.sqrt(turn.round)  # the weight of a whole play now
        prior, lead, lead_error = PRIOR_PLAYS * unit, math.inf, 0.0
        for i in range(len(self.totals)):
            share = 1.0 / (self.plays[i] + prior)
            self.effects[i] = self.totals[i] * share
            self.errors[i] = (self.noise[i] + prior) * unit * share * share
            leads = turn.allows(i) & (self.effects[i] < lead)
            lead = where(leads, self.effects[i], lead)
            lead_error = where(leads, self.errors[i], lead_error)
        variance, total, lightest = self.spread.variance(unit), 0.0, 1.0
        for i in range(len(self.totals)):
            gap = self.effects[i] - lead
            doubt = fma(TAIL * SKEW, gap, TAIL * variance) * (self.errors[i] + lead_error)
            weight = doubt / fma(gap, gap, doubt)
            for _ in range(3):
                weight *= weight
            self.weights[i] = where(turn.allows(i), weight, 0.0)
            total += self.weights[i]
            self.sums[i], lightest = total, minimum(weight, lightest)
        self.lead[0] = lead
        if any_of(lightest < LEAST_WEIGHT / turn.round):
            self.thin(turn, prior)

    def thin(self, turn: Turn, prior: float) -> None:
        """Become less sure of the arms that are nearly written off. Their effects stay."""
        for i in range(len(self.totals)):
            too_sure = turn.allows(i) & (self.weights[i] < LEAST_WEIGHT / turn.round)
            self.plays[i] *= where(too_sure, THINNING, 1.0)
            self.noise[i] *= where(too_sure, THINNING, 1.0)
            thinned = self.effects[i] * (self.plays[i] + prior)
            self.totals[i] = where(too_sure, thinned, self.totals[i])

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        arm, unit = decision.arm, math.sqrt(turn.round)
        weight, total, plays = (
            (1.0 - decision.probability) * unit,
            self.totals[arm],
            self.plays[arm],
        )
        self.learned[0] += 1.0
        self.move_base(loss - self.base[0] - total / (plays + PRIOR_PLAYS * unit))
        self.totals[arm], self.plays[arm] = total + weight * (loss - self.base[0]), plays + weight
        self.noise[arm] += weight * (1.0 - decision.probability)
        self.spread.add(weight, loss - decision.note)
        self.eras.add(turn.round, arm, weight)

    def move_base(self, surprise: float) -> float:
        step = surprise / minimum(self.learned[0], BASE_WINDOW)
        self.base[0] += step
        return step

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        weight, change = (1.0 - decision.probability) * math.sqrt(turn.round), loss - old_loss
        self.spread.add(-weight, old_loss - decision.note)
        self.spread.add(weight, loss - decision.note)
        # The change belongs to the base rate of its own time. Put in today's, it would count
        # against whichever arm has the most decisions still at their default loss.
        if self.eras.recalls(turn.round):
            self.eras.raise_base(turn.round, change, self.totals)
            self.totals[decision.arm] += weight * change
        else:
            self.totals[decision.arm] += weight * (change - self.move_base(change))

    def inherit(self, old: "AdaptiveState", kept: Ints, round: int) -> None:
        self.learned[:], self.base[:] = old.learned, old.base
        self.spread.sums[:] = old.spread.sums
        self.eras.inherit(old.eras, kept)
        stayers, prior = slice(len(kept)), PRIOR_PLAYS * math.sqrt(round)
        self.plays[stayers], self.noise[stayers] = old.plays[kept], old.noise[kept]
        # A new arm starts untried, and level with the leader.
        self.totals[:] = prior * (old.totals[kept] / (old.plays[kept] + prior)).min()
        self.totals[stayers] = old.totals[kept]

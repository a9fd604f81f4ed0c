"""Fixed Share: exponential weights that can follow a change of leader."""

import math
from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import positive, whole, within
from regretless.convex.experts.contract import Contest, ExpertAlgorithm, Round, normalize
from regretless.convex.simplex import softmax
from regretless.kernel import entry, kernel, log, minimum, where

LEAST_SHARE, MOST_SHARE = 1e-100, 0.5


class FixedShare(ExpertAlgorithm):
    """Exponential weights that never forget an expert (Herbster and Warmuth 1998).

    Rule: v_i ∝ p_i exp(-η l_i), then p = (1 - a) v + a/n, where η is `rate` and a is `share`.

    Guarantee, for losses in [0, 1], against the best sequence of experts with m `switches`:
    regret ≤ C/η + ηT/8, where C = (m + 1) ln n - m ln a - (T - 1 - m) ln(1 - a).

    By default m is 1, or what the simulation measures against; a = m/(T - 1) and η = √(8C/T).
    With no horizon, the round stands in for T, and no bound is claimed.
    """

    rate: float | None = None
    share: float | None = None
    switches: int | None = None

    bounds_switches = True

    def __post_init__(self) -> None:
        if self.rate is not None:
            positive(self.rate, "rate")
        if self.share is not None and not LEAST_SHARE <= within(self.share, "share", 0, 1) < 1:
            raise ValueError(f"share must be above 0 and below 1, not {self.share:g}.")
        if self.switches is not None:
            whole(self.switches, "switches")

    def start(self, contest: Contest) -> "FixedShareState":
        return FixedShareState(
            self._tuning(contest), np.ones(contest.experts), np.zeros(contest.experts)
        )

    def bound(self, contest: Contest, rounds: int) -> float | None:
        if not (contest.horizon or (self.rate and self.share)):
            return None
        rate, share = self._tuning(contest).at(rounds, contest.experts)
        return sequence_cost(contest.experts, rounds, contest.switches, share) / rate + (
            rate * rounds / 8
        )

    @property
    def assumes_unit_losses(self) -> bool:
        return self.rate is None

    def _tuning(self, contest: Contest) -> "Tuning":
        switches = int(self.switches or contest.switches or 1)
        tuning = Tuning(float(self.rate or 0), float(self.share or 0), switches)
        if contest.horizon:
            return Tuning(*tuning.at(contest.horizon, contest.experts), switches)
        return tuning


@kernel
def sequence_cost(experts: int, rounds: int, switches: int, share: float) -> float:
    steps = max(rounds - 1, 0)
    moves = min(switches, steps)
    return (moves + 1) * log(float(experts)) - moves * log(share) - (steps - moves) * log(1 - share)


class Tuning(NamedTuple):
    """A rate or share of 0 is worked out from the rounds."""

    rate: float
    share: float
    switches: int

    def at(self, rounds: int, experts: int) -> tuple[float, float]:
        rate, share = self.rate, self.share
        if share == 0:
            share = minimum(self.switches / max(rounds - 1, 1), MOST_SHARE)
        if rate == 0:
            rate = math.sqrt(
                8 * sequence_cost(max(experts, 2), rounds, self.switches, share) / rounds
            )
        return rate, share


class FixedShareState(NamedTuple):
    tuning: Tuning
    weights: Floats  # they average 1, which is what a newcomer gets; the share stops underflow
    scratch: Floats

    def weigh(self, round: Round, weights: Floats) -> None:
        for i in range(len(weights)):
            weights[i] = self.weights[i]
        normalize(weights, round.awake)

    def learn(self, round: Round, losses: Floats, own: float) -> None:
        rate, share = self.tuning.at(round.number, round.experts)
        softmax(losses, rate, self.scratch, round.present)
        total = 0.0
        for i in range(len(losses)):
            self.scratch[i] *= self.weights[i]
            total += self.scratch[i]
        kept = (1 - share) * round.experts / total
        for i in range(len(losses)):
            is_present = entry(round.present, i, 1.0) > 0
            self.weights[i] = where(is_present, kept * self.scratch[i] + share, 1.0)

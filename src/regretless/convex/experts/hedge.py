"""Hedge and AdaHedge: the leader regularized by entropy, at a set rate and at a learned one."""

import math
from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import positive
from regretless.convex.experts.contract import Contest, ExpertAlgorithm, Round
from regretless.convex.simplex import lowest, softmax
from regretless.kernel import log, maximum

LEAST_GAP = 1e-180  # stands for 0: the rate is then so high that only the leaders have weight


class Hedge(ExpertAlgorithm):
    """Exponential weights (Freund and Schapire 1997).

    Rule: p_i ∝ exp(-η L_i), where η is `rate` and L_i is expert i's total loss.

    Guarantee, for n experts and T rounds of losses in [0, 1]: regret ≤ ln(n)/η + ηT/8. With no
    `rate`, η = √(8 ln(n)/T) if the horizon is known, for √(T ln(n)/2); otherwise round t uses
    2√(ln(n)/t), for √(T ln n).
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        if self.rate is not None:
            positive(self.rate, "rate")

    def start(self, contest: Contest) -> "HedgeState":
        return HedgeState(self._fixed_rate(contest), Totals.of(contest.experts))

    def bound(self, contest: Contest, rounds: int) -> float:
        spread = math.log(contest.experts)
        if rate := self._fixed_rate(contest):
            return spread / rate + rate * rounds / 8
        return math.sqrt(rounds * spread)

    @property
    def assumes_unit_losses(self) -> bool:
        return self.rate is None

    def _fixed_rate(self, contest: Contest) -> float:
        if self.rate is not None:
            return float(self.rate)
        return math.sqrt(8 * math.log(contest.experts) / (contest.horizon or math.inf))


class AdaHedge(ExpertAlgorithm):
    """Hedge that sets its own rate (de Rooij, van Erven, Grünwald and Koolen 2014).

    Rule: Hedge with η = ln(n)/Δ, where Δ sums how far each round's loss exceeded the mix loss,
    -ln(Σ p_i exp(-η l_i))/η. It follows the leader while that works, at any scale of losses.

    Guarantee, for losses in [0, 1]: regret ≤ 2Δ ≤ √(T ln n) + (4/3) ln n + 2.
    """

    def start(self, contest: Contest) -> "AdaHedgeState":
        return AdaHedgeState(Totals.of(contest.experts), np.zeros(1), np.zeros(contest.experts))

    def bound(self, contest: Contest, rounds: int) -> float:
        spread = math.log(contest.experts)
        return math.sqrt(rounds * spread) + 4 / 3 * spread + 2

    @property
    def is_scale_free(self) -> bool:
        return True


class Totals(NamedTuple):
    """Summed losses, less each round's lowest, so that a loss shared by all costs no precision."""

    losses: Floats
    own: Floats

    @staticmethod
    def of(experts: int) -> "Totals":
        return Totals(np.zeros(experts), np.zeros(1))

    def add(self, losses: Floats, own: float) -> float:
        """Returns the lowest loss, which was left out."""
        least = lowest(losses)
        for i in range(len(losses)):
            self.losses[i] += losses[i] - least
        self.own[0] += own - least
        return least

    def admit(self, known: int) -> None:
        self.losses[known:] = self.own[0]


class HedgeState(NamedTuple):
    fixed_rate: float  # or 0 for one that decays
    totals: Totals

    def weigh(self, round: Round, weights: Floats) -> None:
        rate = self.fixed_rate
        if rate == 0:
            rate = 2 * math.sqrt(log(float(round.experts)) / round.number)
        softmax(self.totals.losses, rate, weights, round.awake)

    def learn(self, round: Round, losses: Floats, own: float) -> None:
        self.totals.add(losses, own)

    def admit(self, known: int) -> None:
        self.totals.admit(known)


class AdaHedgeState(NamedTuple):
    totals: Totals
    gap: Floats
    scratch: Floats

    def rate(self, round: Round) -> float:
        return log(maximum(float(round.experts), 2.0)) / maximum(self.gap[0], LEAST_GAP)

    def weigh(self, round: Round, weights: Floats) -> None:
        softmax(self.totals.losses, self.rate(round), weights, round.awake)

    def learn(self, round: Round, losses: Floats, own: float) -> None:
        # The mix loss comes from the totals, since a weight that has underflowed may yet matter.
        totals, rate = self.totals.losses, self.rate(round)
        lead = lowest(totals, round.present)
        before = softmax(totals, rate, self.scratch, round.present)
        least = self.totals.add(losses, own)
        after = softmax(totals, rate, self.scratch, round.present)
        mix = lowest(totals, round.present) - lead - log(after / before) / rate
        self.gap[0] += maximum(own - least - mix, 0.0)

    def admit(self, known: int) -> None:
        self.totals.admit(known)

"""Bernstein Online Aggregation: exponential weights with a second-order correction."""

from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.convex.experts.contract import TINY, Contest, ExpertAlgorithm, Round, normalize
from regretless.convex.simplex import softmax
from regretless.kernel import entry, maximum, sqrt, where

CAUTION = 2.2
UNRANKED = 1e300


class Boa(ExpertAlgorithm):
    """Bernstein Online Aggregation (Wintenberger 2017), tuned as in recent versions of opera.

    Rule: p_i ∝ η_i exp(η_i Q_i). With r_i a round's regret against expert i and V_i the sum of
    its squares, that round included, η_i = 1/√(2.2 V_i) and Q_i sums r_i - η_i r_i². An expert
    with V_i = 0 has an equal share, and the others divide what remains. It needs no tuning, at
    any scale of losses.

    Guarantee: regret against expert i is of order √V_i, up to logarithms. No constant is claimed.
    """

    def start(self, contest: Contest) -> "BoaState":
        return BoaState(*(np.zeros(contest.experts) for _ in BoaState._fields))

    @property
    def is_scale_free(self) -> bool:
        return True


class BoaState(NamedTuple):
    squares: Floats
    rates: Floats  # 0 while an expert is untested
    corrected: Floats
    scratch: Floats

    def weigh(self, round: Round, weights: Floats) -> None:
        rates = self.rates
        for i in range(len(weights)):
            self.scratch[i] = where(rates[i] > 0, -rates[i] * self.corrected[i], UNRANKED)
        softmax(self.scratch, 1.0, weights, round.awake)
        total = tested = 0.0
        for i in range(len(weights)):
            weights[i] *= rates[i]
            total += weights[i]
            tested += where(rates[i] > 0, entry(round.awake, i, 1.0), 0.0)
        scale = tested / maximum(total, TINY)
        for i in range(len(weights)):
            weights[i] = where(rates[i] > 0, scale * weights[i], 1.0)
        normalize(weights, round.awake)

    def learn(self, round: Round, losses: Floats, own: float) -> None:
        for i in range(len(losses)):
            regret = own - losses[i]
            self.squares[i] += regret * regret
            rate = 1.0 / sqrt(CAUTION * maximum(self.squares[i], TINY))
            self.rates[i] = where(self.squares[i] > 0, rate, 0.0)
            self.corrected[i] += regret - rate * regret * regret

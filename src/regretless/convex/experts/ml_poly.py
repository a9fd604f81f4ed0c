"""ML-Poly: weights in proportion to regret, with a rate for each expert."""

import math
from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import within
from regretless.convex.experts.contract import TINY, Contest, ExpertAlgorithm, Round, normalize
from regretless.kernel import maximum


class MlPoly(ExpertAlgorithm):
    """Polynomial weights with many rates (Gaillard, Stoltz and van Erven 2014): opera's MLpol.

    Rule: p_i ∝ max(R_i, 0)/(B + V_i), and equal while no R_i is positive. R_i sums the rounds'
    regrets against expert i, V_i sums their squares, and B is the largest square so far. It needs
    no tuning, at any scale of losses.

    Guarantee: the proof needs B fixed in advance. Give `spread`, the most by which two losses of
    one round can differ, to fix B at its square; then R_i ≤ √(n (1 + ln(1 + T)) (B + V_i)).
    """

    spread: float | None = None

    def __post_init__(self) -> None:
        if self.spread is not None:
            within(self.spread, "spread", 1e-100, 1e100)

    def start(self, contest: Contest) -> "MlPolyState":
        largest = np.array([float(self.spread or 0) ** 2 + TINY])
        regrets, squares = np.zeros(contest.experts), np.zeros(contest.experts)
        return MlPolyState(self.spread is None, largest, regrets, squares)

    def bound(self, contest: Contest, rounds: int) -> float | None:
        if self.spread is None or self.spread < 1:
            return None
        return math.sqrt(contest.experts * (1 + math.log1p(rounds)) * (self.spread**2 + rounds))

    @property
    def is_scale_free(self) -> bool:
        return self.spread is None


class MlPolyState(NamedTuple):
    adapts: bool
    largest: Floats
    regrets: Floats
    squares: Floats

    def weigh(self, round: Round, weights: Floats) -> None:
        largest = self.largest[0]
        for i in range(len(weights)):
            weights[i] = maximum(self.regrets[i], 0.0) / (largest + self.squares[i])
        normalize(weights, round.awake)

    def learn(self, round: Round, losses: Floats, own: float) -> None:
        largest = self.largest[0]
        for i in range(len(losses)):
            regret = own - losses[i]
            self.regrets[i] += regret
            self.squares[i] += regret * regret
            largest = maximum(regret * regret, largest)
        if self.adapts:
            self.largest[0] = largest

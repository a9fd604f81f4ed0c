"""The portfolio form of Online Newton Step: follow the leader of quadratics under the losses.

With h the returns over the portfolio's and z = h.w - 1, a day's loss at w is its loss at the
point played, less ln(1 + z). The quadratic -z + beta z^2/2 stands in for that.
"""

import math

import numpy as np

from regretless.base.arrays import Floats
from regretless.convex.quadratic import descend
from regretless.convex.recipes.recipe import Rule
from regretless.convex.solver import FAILURE
from regretless.kernel import compiled, kernel

# Passed to compiled code in place of a fixed beta.
ADAPTIVE = 0.0


class NewtonPortfolio(Rule):
    def __init__(self, first: Floats, beta: float | None, delta: float, mixing: float) -> None:
        self.first = self.leader = first
        self.settings = float(beta or ADAPTIVE), float(delta), float(mixing)
        # The leader minimizes w'Aw/2 + b'w.
        self.matrix = np.eye(len(first))
        self.vector = -first
        # The least, over the days, of the largest beta that keeps the quadratic under the loss.
        self.safe_beta = 1.0

    def step(self, point: Floats, gradient: Floats, size: float, round: int) -> Floats:
        if gradient.max() > 0 or abs(gradient @ point + 1) > 1e-6:
            raise ValueError(
                "This is not the gradient of a LogWealth loss. For other losses, give "
                "OnlineNewtonStep a gradient_bound and their exp_concavity."
            )
        following: Floats = self.invest(-gradient[None], point)[-1]
        return following

    def invest(self, relatives: Floats, held: Floats) -> Floats:
        """The weights for each day of `relatives`, which start at `held`, and for the day after."""
        weights = np.empty((len(relatives) + 1, len(held)))
        weights[0] = held
        state = self.matrix.copy(), self.vector.copy(), self.leader.copy()
        safe_beta = _invest(relatives, *self.settings, *state, weights)
        if not safe_beta > 0:
            raise ValueError(FAILURE)
        self.matrix, self.vector, self.leader = state
        self.safe_beta = min(self.safe_beta, safe_beta)
        return weights

    def bound(self, comparator: Floats, rounds: int, bend: float) -> float | None:
        gaps = comparator @ self.matrix @ comparator - comparator @ comparator
        is_curved = bend >= (self.settings[0] or 1.0) * gaps / 2
        return self.guarantee(comparator) if is_curved else None

    def guarantee(self, comparator: Floats) -> float | None:
        """FTRL's bound for the quadratics, where they did stay under the losses.

        Only moves within the simplex matter, so A is taken on that plane, and as the identity
        across it.
        """
        beta, delta, mixing = self.settings
        if delta != 1 or mixing or beta > self.safe_beta:
            return None
        centring = np.eye(len(self.first)) - 1 / len(self.first)
        _, volume = np.linalg.slogdet(centring @ self.matrix @ centring + 1 / len(self.first))
        distance = np.sum((comparator - self.first) ** 2)
        return float((beta or 1.0) * distance + volume / (beta or self.safe_beta)) / 2


@compiled
def _invest(
    relatives: Floats,
    beta: float,
    delta: float,
    mixing: float,
    matrix: Floats,
    vector: Floats,
    leader: Floats,
    weights: Floats,
) -> float:
    """Fill `weights` from its second row on. Return the least safe beta, or NaN on failure."""
    assets = len(leader)
    excess, lower, upper = np.empty(assets), np.zeros(assets), np.full(assets, math.inf)
    least = 1.0
    for day in range(len(relatives)):
        growth = best = 0.0
        for i in range(assets):
            growth += weights[day, i] * relatives[day, i]
        for i in range(assets):
            excess[i] = relatives[day, i] / growth - 1
            best = max(best, excess[i])
        safe = _safe_beta(best)
        least = min(least, safe)
        # On the simplex h.w = 1 + (h - 1).w, so hh' and h become terms in the small h - 1,
        # which lose no digits to a common part.
        weight, pull = (safe, 1.0) if beta == ADAPTIVE else (1.0, delta * (1 + 1 / beta) - 1)
        for i in range(assets):
            vector[i] -= pull * excess[i]
            share = weight * excess[i]
            for j in range(assets):
                matrix[i, j] += share * excess[j]
        if not (best < 1e100 and descend(matrix, vector, lower, upper, True, leader)):
            return math.nan
        for i in range(assets):
            weights[day + 1, i] = (1 - mixing) * leader[i] + mixing / assets
    return least


@kernel
def _safe_beta(excess: float) -> float:
    """The largest beta with -z + beta z^2/2 <= -ln(1 + z) for every z up to `excess`."""
    if excess < 1e-5:
        return 1 - excess * 2 / 3
    return 2 * (excess - math.log1p(excess)) / excess**2

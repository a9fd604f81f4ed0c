"""AdaGrad, in its diagonal form."""

import math

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import positive
from regretless.convex.domains import Box, Domain, Space
from regretless.convex.learner import ConvexLearner, solved
from regretless.convex.recipes.recipe import (
    Recipe,
    RecipeLearner,
    Rule,
    finite_diameter,
    first_point,
)
from regretless.kernel import compiled


class AdaGrad(Recipe):
    """Gradient descent with a rate for each coordinate, so rare ones take larger steps.

    Rule: S_i += g_i^2, then x_i <- x_i - r_i g_i / sqrt(S_i), clipped to a box or projected on
    any other domain in the norm that those rates define. r_i is `rate`, by default D_i / sqrt(2),
    where D_i is the domain's width along coordinate i.

    Guarantee, on every sequence, at the default rate: regret at most sqrt(2) sum of D_i sqrt(S_i).
    Reference: Duchi, Hazan and Singer 2011.

    >>> learner = AdaGrad(rate=0.5).on(Space(3))
    >>> learner.update([100, -0.25, 0])
    >>> learner.predict().tolist()
    [-0.5, 0.5, 0.0]
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        if self.rate is not None:
            positive(self.rate, "rate")

    def on(self, domain: Domain, start: ArrayLike | None = None) -> ConvexLearner:
        first = first_point(domain, start)
        if self.rate is None:
            finite_diameter(domain, self, "Give a rate, or use CoinBetting.")
            rates = np.where(_widths(domain) > 0, _widths(domain) / math.sqrt(2), 1.0)
        else:
            rates = np.full(domain.dimension, float(self.rate))
        return RecipeLearner(self, domain, first, DiagonalDescent(domain, rates))


class DiagonalDescent(Rule):
    def __init__(self, domain: Domain, rates: Floats) -> None:
        self.domain, self.rates = domain, rates
        self.squares = np.zeros(domain.dimension)

    def step(self, point: Floats, gradient: Floats, size: float, round: int) -> Floats:
        squares, aim = np.empty(len(point)), np.empty(len(point))
        _aim(point, gradient, self.rates, self.squares, squares, aim)
        if type(self.domain) in (Box, Space):
            following = self.domain.project(aim)
        else:
            metric = np.sqrt(squares) / self.rates
            following = solved(
                self.domain.minimize_quadratic(np.diag(metric), -metric * aim, point)
            )
        self.squares = squares
        return following

    def bound(self, comparator: Floats, rounds: int, bend: float) -> float | None:
        factors = _widths(self.domain) ** 2 / (2 * self.rates) + self.rates
        return float(factors @ np.sqrt(self.squares)) if np.isfinite(factors).all() else None


def _widths(domain: Domain) -> Floats:
    lower, upper = domain.extent()
    return upper - lower


@compiled
def _aim(
    point: Floats, gradient: Floats, rates: Floats, before: Floats, after: Floats, aim: Floats
) -> None:
    for i in range(len(point)):
        after[i] = before[i] + gradient[i] ** 2
        aim[i] = point[i] - (rates[i] * gradient[i] / math.sqrt(after[i]) if after[i] else 0.0)

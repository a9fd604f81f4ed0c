"""Online gradient descent."""

import math

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import positive
from regretless.convex.domains import Domain
from regretless.convex.learner import ConvexLearner, stepped
from regretless.convex.mirror_descent import MirrorDescent
from regretless.convex.rates import AdaptiveRate, DecayingRate, Rate, checked_rate
from regretless.convex.recipes.recipe import (
    Recipe,
    RecipeLearner,
    Rule,
    finite_diameter,
    first_point,
)
from regretless.convex.regularizers import Euclidean


class OnlineGradientDescent(Recipe):
    """Step against the gradient and project: mirror descent with the Euclidean regularizer.

    Rule: x <- Project(x - eta_t g), on a domain of diameter D. At most one setting picks eta_t:

    - none: D / sqrt(2 sum |g|^2), for regret at most D sqrt(2 sum |g|^2);
    - `gradient_bound` G: D / (G sqrt t), for regret at most 1.5 G D sqrt(T);
    - `strong_convexity` s of the losses: 1 / (s t), for regret at most G^2 (1 + ln T) / (2s);
    - `rate`: as for `MirrorDescent`.

    Reference: Zinkevich 2003; Hazan, Agarwal and Kale 2007.

    >>> from regretless import Box
    >>> learner = OnlineGradientDescent(gradient_bound=4).on(Box(-1, 1))
    >>> learner.update([1])
    >>> learner.predict().tolist()
    [-0.5]
    """

    rate: Rate | None = None
    gradient_bound: float | None = None
    strong_convexity: float | None = None

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} each set the rate. Give only one.")
        checked_rate(given.pop("rate", None))
        for name, value in given.items():
            positive(value, name)

    def on(self, domain: Domain, start: ArrayLike | None = None) -> ConvexLearner:
        if self.strong_convexity:
            first = first_point(domain, start)
            return RecipeLearner(self, domain, first, CurvedDescent(domain, self.strong_convexity))
        rate = self.rate
        if rate is None:
            diameter = finite_diameter(domain, self, "Give a rate, or use CoinBetting.")
            limit = self.gradient_bound
            rate = (
                DecayingRate(diameter / limit) if limit else AdaptiveRate(diameter / math.sqrt(2))
            )
        return MirrorDescent(Euclidean(), domain, rate, start=start)


class CurvedDescent(Rule):
    """Gradient descent for strongly convex losses, whose bound needs that curvature."""

    def __init__(self, domain: Domain, convexity: float) -> None:
        self.domain, self.convexity = domain, float(convexity)
        self.rated_squares = 0.0
        # The mean of the points played, and their summed squared distance from it.
        self.mean = np.zeros(domain.dimension)
        self.scatter = 0.0

    def step(self, point: Floats, gradient: Floats, size: float, round: int) -> Floats:
        rate = 1 / (self.convexity * round)
        following = self.domain.project(stepped(point, rate, gradient))
        offset = stepped(point, 1.0, self.mean)
        self.mean = stepped(self.mean, -1 / round, offset)
        self.scatter += float(offset @ offset) * (round - 1) / round
        self.rated_squares += rate * size * size
        return following

    def bound(self, comparator: Floats, rounds: int, bend: float) -> float | None:
        distances = self.scatter + rounds * np.sum((comparator - self.mean) ** 2)
        return self.rated_squares / 2 if bend >= self.convexity / 2 * distances else None

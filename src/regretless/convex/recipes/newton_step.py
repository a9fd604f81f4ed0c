"""Online Newton Step, for exp-concave losses."""

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import positive, within
from regretless.convex.domains import Domain, Simplex
from regretless.convex.learner import ConvexLearner, solved, stepped
from regretless.convex.recipes.newton_portfolio import NewtonPortfolio
from regretless.convex.recipes.recipe import (
    Recipe,
    RecipeLearner,
    Rule,
    finite_diameter,
    first_point,
)


class OnlineNewtonStep(Recipe):
    """Use the gradients' outer products as curvature, for regret that grows only like ln T.

    **For portfolios** (`LogWealth` on the simplex; the default). With h an asset's return over
    the portfolio's, A = I + sum hh' and b = (1 + 1/`beta`) sum h, it holds the point nearest to
    `delta` A^-1 b in A's norm, blended with a share `mixing` of equal weights.

    By default `delta` is 1, and each day's terms are weighted by the largest beta at which the
    quadratic stays under that day's loss. The regret is then of order n ln T on every sequence.
    The customary setting, `delta=0.125` (with which `beta` is 1), has no guarantee: it leans
    towards past losers. Reference: Agarwal, Hazan, Kale and Schapire 2006.

    **For any bounded domain**, give `gradient_bound` G and the losses' `exp_concavity` a. With
    D the diameter, c = min(1/(4GD), a)/2, and A = I/(cD)^2 + sum gg', it steps to the point
    nearest to x - A^-1 g/c in A's norm. Regret is at most 5 (1/a + GD) n ln T for T > 4.
    Reference: Hazan, Agarwal and Kale 2007.

    >>> from regretless import LogWealth
    >>> learner = OnlineNewtonStep().on(Simplex(2))
    >>> for _ in range(1000):
    ...     learner.update(LogWealth([1, 1.01]))
    >>> learner.predict().tolist(), round(learner.regret(), 2)
    ([0.0, 1.0], 0.25)
    """

    beta: float | None = None
    delta: float = 1.0
    mixing: float = 0.0
    gradient_bound: float | None = None
    exp_concavity: float = 1.0

    def __post_init__(self) -> None:
        for name in ("beta", "gradient_bound"):
            if (value := getattr(self, name)) is not None:
                positive(value, name)
        positive(self.delta, "delta")
        positive(self.exp_concavity, "exp_concavity")
        within(self.mixing, "mixing", 0, 1)
        if self.gradient_bound is None:
            if self.exp_concavity != 1:
                raise ValueError("exp_concavity needs gradient_bound as well.")
        elif (self.beta, self.delta, self.mixing) != (None, 1, 0):
            raise ValueError("beta, delta and mixing are for portfolios, without gradient_bound.")

    def on(self, domain: Domain, start: ArrayLike | None = None) -> ConvexLearner:
        first = first_point(domain, start)
        rule: Rule
        if self.gradient_bound:
            diameter = finite_diameter(domain, self, "Use a Ball or a Box.")
            curvature = min(1 / (4 * self.gradient_bound * diameter), self.exp_concavity) / 2
            rule = NewtonDescent(domain, first, curvature, 1 / (curvature * diameter) ** 2)
        elif type(domain) is Simplex:
            rule = self.portfolio_rule(first)
        else:
            raise ValueError(
                f"On {domain}, OnlineNewtonStep needs gradient_bound and the losses' exp_concavity."
            )
        return RecipeLearner(self, domain, first, rule)

    def portfolio_rule(self, first: Floats) -> NewtonPortfolio:
        beta = self.beta or (None if self.delta == 1 else 1.0)
        return NewtonPortfolio(first, beta, self.delta, self.mixing)


class NewtonDescent(Rule):
    def __init__(self, domain: Domain, first: Floats, curvature: float, ridge: float) -> None:
        self.domain, self.first, self.curvature, self.ridge = domain, first, curvature, ridge
        self.outer = np.zeros((domain.dimension, domain.dimension))
        self.inverse = np.eye(domain.dimension) / ridge
        # For the bound: the sums of g'A^-1 g, of (g.x) g and of (g.x)^2.
        self.stability = 0.0
        self.moments = np.zeros(domain.dimension)
        self.squares = 0.0

    def step(self, point: Floats, gradient: Floats, size: float, round: int) -> Floats:
        # Sherman and Morrison's formula keeps a step that stays inside at n^2 operations.
        reach = self.inverse @ gradient
        leverage = float(reach @ gradient)
        direction = reach / (1 + leverage)
        outer = self.outer + gradient[:, None] * gradient
        following = stepped(point, 1 / self.curvature, direction)
        if not self.domain.contains(following, slack=0.0):
            metric = outer + self.ridge * np.eye(len(point))
            pull = gradient / self.curvature - metric @ point
            following = solved(self.domain.minimize_quadratic(metric, pull, point))
        tangent = float(gradient @ point)
        self.moments = stepped(self.moments, -tangent, gradient)
        self.outer, self.inverse = outer, self.inverse - direction[:, None] * reach
        self.stability += leverage / (1 + leverage)
        self.squares += tangent * tangent
        return following

    def bound(self, comparator: Floats, rounds: int, bend: float) -> float | None:
        gaps = self.squares + (comparator @ self.outer - 2 * self.moments) @ comparator
        if bend < self.curvature / 2 * gaps:
            return None
        distance = self.ridge * float(np.sum((comparator - self.first) ** 2))
        return (self.stability / self.curvature + self.curvature * distance) / 2

"""Exponentiated gradient."""

from numpy.typing import ArrayLike

from regretless.convex.domains import Domain
from regretless.convex.ftrl import Ftrl
from regretless.convex.learner import ConvexLearner
from regretless.convex.rates import Rate, checked_rate
from regretless.convex.recipes.recipe import Recipe
from regretless.convex.regularizers import Entropy


class ExponentiatedGradient(Recipe):
    """Multiply each weight by the exponential of its gradient: linearized FTRL with entropy.

    Rule: w_i proportional to w_i exp(-eta g_i), where eta is `rate`. In a portfolio, -g_i is
    asset i's return over the portfolio's.

    Guarantee, on every sequence, on the simplex: regret at most ln(n)/eta + eta sum of
    max_i g_i^2 / 2. Reference: Kivinen and Warmuth 1997; Helmbold and others 1998.

    >>> import math
    >>> from regretless import Simplex
    >>> learner = ExponentiatedGradient(rate=math.log(3)).on(Simplex(2))
    >>> learner.update([0, 1])
    >>> learner.predict().round(12).tolist()
    [0.75, 0.25]
    """

    rate: Rate = 0.05

    def __post_init__(self) -> None:
        checked_rate(self.rate)

    def on(self, domain: Domain, start: ArrayLike | None = None) -> ConvexLearner:
        return Ftrl(Entropy(), domain, self.rate, start=start, linearize=True)

"""Coin betting."""

import math

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import positive
from regretless.convex.domains import Domain, Space
from regretless.convex.learner import ConvexLearner, stepped
from regretless.convex.recipes.recipe import Recipe, RecipeLearner, Rule, first_point


class CoinBetting(Recipe):
    """Learn on the whole space with no rate, by betting a share of the winnings so far.

    Rule, with gradients divided by `gradient_bound` G: x_t = -W (g_1 + ... + g_{t-1}) / t, and
    then W -= g_t.x_t. W starts at `wealth`, e. A gradient with norm above G is refused.

    Guarantee, on every sequence: the regret against any u is at most
    G (e + |u| sqrt(T ln(1 + 24 T^2 |u|^2 / e^2))). Reference: Orabona and Pal 2016.

    >>> learner = CoinBetting().on(Space(1))
    >>> learner.update([-1]); learner.update([-1])
    >>> learner.predict().tolist()
    [1.0]
    """

    wealth: float = 1.0
    gradient_bound: float = 1.0

    def __post_init__(self) -> None:
        positive(self.wealth, "wealth")
        positive(self.gradient_bound, "gradient_bound")

    def on(self, domain: Domain, start: ArrayLike | None = None) -> ConvexLearner:
        if type(domain) is not Space:
            raise ValueError(
                f"CoinBetting needs the whole space, Space(n), not {domain}. On a bounded domain, "
                "OnlineGradientDescent needs no rate either."
            )
        first = first_point(domain, start)
        rule = Bettor(first, float(self.wealth), float(self.gradient_bound))
        return RecipeLearner(self, domain, first, rule)


class Bettor(Rule):
    def __init__(self, centre: Floats, wealth: float, limit: float) -> None:
        self.centre, self.limit = centre, limit
        self.first_wealth = self.wealth = wealth
        self.coins = np.zeros(len(centre))

    def step(self, point: Floats, gradient: Floats, size: float, round: int) -> Floats:
        if size > self.limit * (1 + 1e-12):
            raise ValueError(
                f"The gradient has norm {size:g}, above gradient_bound {self.limit:g}. "
                "Rescale the losses, or build CoinBetting with a larger gradient_bound."
            )
        wealth = self.wealth * (1 + float(gradient @ self.coins) / (self.limit * round))
        coins = stepped(self.coins, -1 / self.limit, gradient)
        following = stepped(self.centre, wealth / (round + 1), coins)
        self.wealth, self.coins = wealth, coins
        return following

    def bound(self, comparator: Floats, rounds: int, bend: float) -> float:
        distance = math.hypot(*(comparator - self.centre))
        growth = 2 * math.log(math.hypot(1, math.sqrt(24) * rounds * distance / self.first_wealth))
        return self.limit * (self.first_wealth + distance * math.sqrt(rounds * growth))

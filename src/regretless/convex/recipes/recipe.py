"""What a named algorithm provides, and the learner that runs one with a rule of its own."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.saving import Saveable
from regretless.base.settings import Settings
from regretless.convex.domains import Domain
from regretless.convex.learner import ConvexLearner, check_shapes, checked_domain, inside
from regretless.convex.loss_sum import LossSum


class Recipe(Settings, ABC):
    """The settings of a named algorithm. The same value serves any domain, and `portfolio`."""

    @abstractmethod
    def on(self, domain: Domain, start: ArrayLike | None = None) -> ConvexLearner:
        """A new learner on `domain`, whose first point is `start` if that is given."""


class Rule(Saveable, ABC):
    """A recipe's update, with whatever it remembers."""

    @abstractmethod
    def step(self, point: Floats, gradient: Floats, size: float, round: int) -> Floats:
        """The next point, given the gradient and its norm. It raises before it changes anything."""

    @abstractmethod
    def bound(self, comparator: Floats, rounds: int, bend: float) -> float | None:
        """The regret bound, given that the losses lay `bend` above their tangents there."""


class RecipeLearner(ConvexLearner):
    """The learner that a recipe makes when it is neither `Ftrl` nor `MirrorDescent`."""

    def __init__(self, recipe: Recipe, domain: Domain, first: Floats, rule: Rule) -> None:
        super().__init__(domain, first)
        # The recipe is saved before its rule: loading it imports the rule's class.
        self.recipe = recipe
        self._rule = rule

    def __repr__(self) -> str:
        return f"{self.recipe}.on({self.domain})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_shapes(state["domain"].dimension, vars(state["_rule"]))
        super().__setstate__(state)

    def _learn(
        self, gradient: Floats, size: float, gradients: Floats, losses: LossSum | None
    ) -> Floats:
        return self._rule.step(self._point, gradient, size, self.rounds + 1)

    def _bound(self, comparator: Floats) -> float | None:
        tangent_regret = self._tangent_regret(comparator)
        rounding = 1e-10 * (abs(self.total_loss) + abs(self._tangent_loss) + abs(tangent_regret))
        bend = tangent_regret - self._regret(comparator) + rounding
        return self._rule.bound(comparator, self.rounds, bend)


def first_point(domain: Domain, start: ArrayLike | None) -> Floats:
    """`start`, or else the point nearest the origin."""
    origin = np.zeros(checked_domain(domain).dimension)
    return domain.project(origin) if start is None else inside(start, domain, "start")


def finite_diameter(domain: Domain, recipe: Recipe, advice: str) -> float:
    """The diameter that a recipe's rate is tuned to. Any will do for a single point."""
    if (diameter := checked_domain(domain).diameter()) == np.inf:
        raise ValueError(
            f"{type(recipe).__name__} tunes itself to the size of the domain, "
            f"and {domain} is unbounded. {advice}"
        )
    return diameter or 1.0

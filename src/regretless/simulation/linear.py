"""An environment whose mean rewards are linear in a random context."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless.bandits.contexts import check_size
from regretless.bandits.contract import DRAWS_IN_A_ROUND, Turn
from regretless.bandits.naming import arm_names
from regretless.base.arrays import Floats
from regretless.base.checks import finite_array, whole, within
from regretless.kernel import fma, shared, sqrt
from regretless.kernel.lending import lent
from regretless.simulation.environment import Environment, named_arms
from regretless.simulation.features import Frame, frame


class Linear(Environment):
    """Each round brings random features x of length 1, and an arm pays x.weights plus normal noise.

    Args:
        weights: a row for each arm, in which case all arms see the same features. Or a single list
            for all arms, in which case each has features of its own.
        sigma: the standard deviation of the noise.
        arms: their names or their number, which a single list of weights needs.
    """

    bounded = False
    context: tuple[int, ...]

    def __init__(
        self, weights: ArrayLike, sigma: float = 1, arms: int | Iterable[Hashable] | None = None
    ) -> None:
        is_shared = np.asarray(weights, object).ndim != 1
        values = finite_array(weights, "weights", (None, None) if is_shared else (None,))
        check_size(values, "weights")
        if arms is None and not is_shared:
            raise ValueError("Give arms=, or else a row of weights for each arm.")
        names = None if arms is None else arm_names(arms)
        self.arms = named_arms(names, len(values if is_shared else names or ()))
        self.sigma = within(sigma, "sigma", 1e-30, 1e30)
        count = len(self.arms)
        width = whole(
            values.shape[-1], "The number of features", high=DRAWS_IN_A_ROUND // count - 1
        )
        self.context = (width,) if is_shared else (count, width)
        self.weights = np.broadcast_to(values, (count, width)).copy()
        self.weight_norm = float(np.linalg.norm(values))

    def start(self, rounds: int) -> "Planes":
        rows = 1 if len(self.context) == 1 else len(self.arms)
        means = np.zeros(len(self.arms))
        return Planes(shared(self.weights), self.sigma or 0.0, rows, frame(self.context), means)


class Planes(NamedTuple):
    weights: Floats
    sigma: float
    rows: int
    frame: Frame
    mean_losses: Floats

    def begin(self, moment: Turn) -> Floats:
        arms, width = self.weights.shape
        for row in range(self.rows):
            square = 0.0
            for column in range(width):
                feature = moment.normal(arms + row * width + column)
                self.frame.put(row, column, feature)
                square = fma(feature, feature, square)
            scale = 1.0 / sqrt(square)
            for column in range(width):
                self.frame.put(row, column, scale * self.frame.get(row, column))
        for arm in range(arms):
            loss = 1.0
            for column in range(width):
                loss = fma(-self.weights[arm, column], self.frame.get(arm, column), loss)
            self.mean_losses[arm] = loss
        return lent(self.frame.values)

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        mean_loss = self.mean_losses[arm]
        return fma(self.sigma, moment.normal(arm), mean_loss), mean_loss

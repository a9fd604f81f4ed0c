"""Convex losses: what a learner may be given in place of a gradient."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import finite, finite_array
from regretless.kernel import compiled

SQUARED, ABSOLUTE, HINGE, LOGISTIC, LOG_WEALTH = range(5)
# Larger entries could overflow a sum of losses rounds after they were accepted.
LARGEST_ENTRY = 1e100
OVERSIZED = f"A loss's entries must be smaller than {LARGEST_ENTRY:g}. Rescale them."


class Loss:
    """A convex function of the learner's point. To add one, override `evaluate`."""

    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        """The value at `point`, and a gradient there (any subgradient, at a kink)."""
        raise NotImplementedError(f"{type(self).__name__} must define evaluate(point).")

    def __call__(self, point: ArrayLike) -> float:
        return self.evaluate(finite_array(point, "point", (None,)))[0]


class CustomLoss(Loss):
    """Your own convex loss, from two functions of the point: its `value` and its `gradient`."""

    def __init__(
        self, value: Callable[[Floats], float], gradient: Callable[[Floats], ArrayLike]
    ) -> None:
        if not callable(value) or not callable(gradient):
            raise ValueError("CustomLoss takes two functions of the point: value and gradient.")
        self.value, self.gradient = value, gradient

    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        return self.value(point), np.asarray(self.gradient(point))


class LinearLoss(Loss):
    """`vector @ x`: the same as giving the learner `vector` as a gradient."""

    def __init__(self, vector: ArrayLike) -> None:
        self.vector = finite_array(vector, "vector", (None,)).copy()

    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        _check_dimension(self, len(self.vector), point)
        return float(self.vector @ point), self.vector.copy()


class Quadratic(Loss):
    """x'Ax/2 + b'x + `constant`, where A is `matrix`, positive semidefinite, and b is `vector`.

    >>> Quadratic([[2, 0], [0, 4]], [1, -1])([1, 1])
    3.0
    """

    def __init__(self, matrix: ArrayLike, vector: ArrayLike, constant: float = 0.0) -> None:
        self.vector = finite_array(vector, "vector", (None,)).copy()
        half = finite_array(matrix, "matrix", (len(self.vector),) * 2) / 2
        self.matrix = half + half.T
        self.constant = finite(constant, "constant")
        if not _all_fit(self.matrix):
            raise ValueError(OVERSIZED)
        curvatures = np.linalg.eigvalsh(self.matrix)
        if len(curvatures) and curvatures[0] < -1e-10 * curvatures[-1]:
            raise ValueError(
                f"matrix has the eigenvalue {curvatures[0]:g}, so the loss is not convex. "
                "It must be positive semidefinite."
            )

    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        _check_dimension(self, len(self.vector), point)
        bent = self.matrix @ point
        return float((bent / 2 + self.vector) @ point) + self.constant, bent + self.vector


class ExampleLoss(Loss):
    """A function of the score `features @ x`, for one example or summed over one a row."""

    link: ClassVar[int]

    def __init__(self, features: ArrayLike, target: ArrayLike) -> None:
        self.examples = _examples(features, target)

    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        _check_dimension(self, self.examples.shape[1] - 1, point)
        gradient = np.zeros(len(point))
        return add_examples(self.link, self.examples, point, gradient), gradient


class SquaredError(ExampleLoss):
    """`(features @ x - target)**2`. With a row of features for each target, the sum."""

    link = SQUARED


class AbsoluteError(ExampleLoss):
    """`abs(features @ x - target)`. With a row of features for each target, the sum."""

    link = ABSOLUTE


class LabelLoss(ExampleLoss):
    def __init__(self, features: ArrayLike, label: ArrayLike) -> None:
        super().__init__(features, label)
        for row, value in enumerate(self.examples[:, -1].tolist()):
            if value not in (1, 0, -1):
                raise ValueError(f"A label must be 1 for yes, and -1 or 0 for no; not {value:g}.")
            self.examples[row, -1] = value or -1.0


class HingeLoss(LabelLoss):
    """`max(0, 1 - label * features @ x)`. A label is 1, or else -1 (also written 0)."""

    link = HINGE


class LogisticLoss(LabelLoss):
    """`ln(1 + exp(-label * features @ x))`. A label is 1, or else -1 (also written 0)."""

    link = LOGISTIC


class LogWealth(ExampleLoss):
    """`-ln(relatives @ x)`, where a relative is an asset's price over its previous price."""

    link = LOG_WEALTH

    def __init__(self, relatives: ArrayLike) -> None:
        super().__init__(relatives, 1.0)
        if self.examples.min() <= 0:
            place = np.argwhere(np.asarray(relatives, dtype=float) <= 0)[0].tolist()
            raise ValueError(f"relatives{place} must be above 0: it is one price over another.")


@compiled
def add_examples(link: int, examples: Floats, point: Floats, gradient: Floats) -> float:
    """The summed loss of the rows (features..., target). Its gradient is added to `gradient`."""
    size = len(point)
    total = 0.0
    for row in range(len(examples)):
        score, target = 0.0, examples[row, size]
        for i in range(size):
            score += examples[row, i] * point[i]
        error, margin = score - target, score * target
        if link == SQUARED:
            value, slope = error * error, 2 * error
        elif link == ABSOLUTE:
            value, slope = abs(error), np.sign(error)
        elif link == HINGE:
            value, slope = (1 - margin, -target) if margin < 1 else (0.0, 0.0)
        elif link == LOGISTIC:
            odds = math.exp(-abs(margin))
            value = max(-margin, 0.0) + math.log1p(odds)
            slope = -target * (odds if margin > 0 else 1.0) / (1 + odds)
        else:
            value, slope = (-math.log(score), -1 / score) if score > 0 else (math.inf, 0.0)
        total += value
        for i in range(size):
            gradient[i] += slope * examples[row, i]
    return total


@compiled
def _all_fit(table: Floats) -> bool:
    fits = True
    for value in table.flat:
        fits &= bool(abs(value) < LARGEST_ENTRY)
    return fits


def _examples(features: ArrayLike, target: ArrayLike) -> Floats:
    """One row (features..., target) for each example."""
    try:
        rows = np.array(features, dtype=np.float64, ndmin=2, copy=None)
        count, size = rows.shape
        examples = np.empty((count, size + 1))
        examples[:, :size] = rows
        examples[:, size] = target
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Give a list of numbers and one target, or one such list for each target: {error}."
        ) from None
    if not _all_fit(examples):
        finite_array(features, "features", np.shape(features))
        finite_array(examples[:, size], "target", (count,))
        raise ValueError(OVERSIZED)
    return examples


def _check_dimension(loss: Loss, dimension: int, point: Floats) -> None:
    if dimension != len(point):
        raise ValueError(
            f"This {type(loss).__name__} has {dimension} coordinates, "
            f"and the point has {len(point)}."
        )

"""The sum of the losses so far, for full-loss FTRL and for the best fixed point."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import finite, finite_array
from regretless.base.saving import Saveable
from regretless.convex import solver
from regretless.convex.domains import Domain
from regretless.convex.losses import (
    ABSOLUTE,
    HINGE,
    SQUARED,
    ExampleLoss,
    LinearLoss,
    Loss,
    Quadratic,
    add_examples,
)
from regretless.convex.solver import Kinks

# Squared errors are added into the matrix in batches of at least this many.
BATCH = 64


class LossSum(Saveable):
    """x'Ax/2 + b'x + c, plus the examples and users' losses that do not sum in closed form.

    `plus` leaves this sum as it was, so that a refused update changes nothing.
    """

    def __init__(self, vector: Floats) -> None:
        self.matrix: Floats | None = None
        self.vector = vector
        self.constant = 0.0
        # By link: a buffer with room to grow, and how many of its rows belong to this sum.
        self.examples: dict[int, tuple[Floats, int]] = {}
        # Each of the users' own losses, with the point it was met at and its value there.
        self.custom: list[tuple[Loss, Floats, float]] = []
        self.custom_count = 0

    def __getstate__(self) -> dict[str, Any]:
        examples = {link: (rows, len(rows)) for link, rows in self._rows()}
        return vars(self) | {"examples": examples, "custom": self.custom[: self.custom_count]}

    def plus_linear(self, vector: Floats) -> "LossSum":
        total = self._copy()
        total.vector = self.vector + vector
        return total

    def plus(self, loss: Loss, point: Floats, value: float) -> "LossSum":
        """This sum and `loss`, which had `value` at `point`."""
        total = self._copy()
        # A subclass that evaluates in its own way is a user's loss like any other.
        evaluate: object = type(loss).evaluate
        if isinstance(loss, ExampleLoss) and evaluate is ExampleLoss.evaluate:
            total._append(loss.link, loss.examples)
        elif isinstance(loss, Quadratic) and evaluate is Quadratic.evaluate:
            total._add_quadratic(loss.matrix, loss.vector, loss.constant)
        elif isinstance(loss, LinearLoss) and evaluate is LinearLoss.evaluate:
            total.vector = self.vector + loss.vector
        else:
            self.custom[self.custom_count :] = [(copy.copy(loss), point, value)]
            total.custom_count += 1
        return total

    @property
    def size(self) -> int:
        """About how many numbers' worth of memory the growing part takes."""
        size = self.custom_count * (100 + 2 * len(self.vector))
        for buffer, count in self.examples.values():
            size += count * buffer.shape[1]
        return size

    def is_unchanged(self, recent: int | None = None) -> bool:
        """Whether users' losses still give the values that they gave; all, or the `recent` ones.

        A function that reads a loop's variable silently becomes another function.
        """
        first = 0 if recent is None else max(0, self.custom_count - recent)
        return all(
            abs(evaluate_custom(loss, point)[0] - value) <= 1e-12 * abs(value)
            for loss, point, value in self.custom[first : self.custom_count]
        )

    def quadratic(self) -> tuple[Floats | None, Floats] | None:
        """A (None if the sum is linear) and b, where they describe the whole sum."""
        if self.custom_count or self.examples.keys() - {SQUARED}:
            return None
        total = self._copy()
        total._fold()
        return total.matrix, total.vector

    def smooth(self, point: Floats) -> tuple[float, Floats]:
        """The value and gradient of everything but `kinks`."""
        value, gradient = self.constant + float(self.vector @ point), self.vector.copy()
        if self.matrix is not None:
            bent = self.matrix @ point
            value += float(bent @ point) / 2
            gradient += bent
        for link, rows in self._rows():
            if link not in (ABSOLUTE, HINGE):
                value += add_examples(link, rows, point, gradient)
        for loss, _, _ in self.custom[: self.custom_count]:
            own_value, own_gradient = loss.evaluate(point.copy())
            value += own_value
            gradient += own_gradient
        return value, gradient

    def kinks(self) -> list[Kinks]:
        parts = []
        for link, rows in self._rows():
            features, targets, ones = rows[:, :-1], rows[:, -1], np.ones(len(rows))
            if link == ABSOLUTE:
                parts.append(Kinks(features, targets, -ones))
            elif link == HINGE:
                parts.append(Kinks(-targets[:, None] * features, -ones, 0 * ones))
        return parts

    def value(self, point: Floats) -> float:
        value, gradient = self.smooth(point)
        kinked = ((link, rows) for link, rows in self._rows() if link in (ABSOLUTE, HINGE))
        return value + sum(add_examples(link, rows, point, gradient) for link, rows in kinked)

    def minimize(self, domain: Domain, start: Floats) -> Floats | None:
        """The best point of `domain`; None if the sum is seen to fall for ever."""
        if (terms := self.quadratic()) is None:
            return solver.minimize(self.smooth, domain, start, Kinks.join(self.kinks()))
        matrix, vector = terms
        if matrix is None:
            return domain.minimize_linear(vector)
        return domain.minimize_quadratic(matrix, vector, start)

    def _copy(self) -> "LossSum":
        twin = object.__new__(LossSum)
        vars(twin).update(vars(self), examples=dict(self.examples))
        return twin

    def _rows(self) -> Iterator[tuple[int, Floats]]:
        return ((link, buffer[:count]) for link, (buffer, count) in self.examples.items())

    def _add_quadratic(self, matrix: Floats, vector: Floats, constant: float) -> None:
        self.matrix = matrix if self.matrix is None else self.matrix + matrix
        self.vector = self.vector + vector
        self.constant += constant

    def _append(self, link: int, rows: Floats) -> None:
        buffer, count = self.examples.get(link) or (rows[:0], 0)
        end = count + len(rows)
        if end > len(buffer):
            buffer = np.concatenate([buffer[:count], np.empty((end, rows.shape[1]))])
        buffer[count:end] = rows
        self.examples[link] = buffer, end
        if link == SQUARED and end >= max(BATCH, len(self.vector)):
            self._fold()

    def _fold(self) -> None:
        if SQUARED in self.examples:
            buffer, count = self.examples.pop(SQUARED)
            moments = buffer[:count].T @ buffer[:count]
            self._add_quadratic(2 * moments[:-1, :-1], -2 * moments[-1, :-1], moments[-1, -1])


def evaluate_custom(loss: Loss, point: Floats) -> tuple[float, Floats]:
    """`loss.evaluate`, for code that is not ours: its answer is checked, and it gets a copy."""
    value, gradient = loss.evaluate(point.copy())
    value = finite(np.asarray(value).item() if np.size(value) == 1 else value, "The loss's value")
    return value, finite_array(gradient, "The loss's gradient", point.shape)

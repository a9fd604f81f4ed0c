"""What every learner on a convex set shares: its two verbs, and its account of regret."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import finite_array, listed
from regretless.base.reports import Grid, Report, figure
from regretless.base.saving import Saveable
from regretless.convex.domains import Domain
from regretless.convex.loss_sum import LossSum, evaluate_custom
from regretless.convex.losses import ExampleLoss, Loss
from regretless.convex.mirror_maps import LARGEST, norm, shift
from regretless.convex.solver import FAILURE
from regretless.kernel import compiled, maximum

# Losses kept only to report regret are let go beyond this many numbers, which take 32 MB.
KEPT_NUMBERS = 2**22
TOO_LARGE = f"This update takes the learner's numbers past {LARGEST:g}. Rescale the losses."


class ConvexLearner(Saveable):
    """Picks a point of `domain` each round, and then learns that round's convex loss.

    A refused update leaves the learner as it was.
    """

    def __init__(self, domain: Domain, first: Floats, dual_order: float = 2.0) -> None:
        self.domain = domain
        self.rounds = 0
        self.total_loss = 0.0
        self._first = self._point = first
        self._dual_order = dual_order
        # The losses' tangents: the sum of the gradients g, and the sum of g.x.
        self._gradients = np.zeros(domain.dimension)
        self._tangent_loss = 0.0
        # None while only gradients have been given, and again once the losses were let go.
        self._losses: LossSum | None = None
        self._is_exact = True
        self._needs_losses = False

    def predict(self) -> Floats:
        """The point for this round. Asking changes nothing."""
        return self._point.copy()

    def update(self, feedback: Loss | ArrayLike) -> None:
        """End the round with its loss, or with the loss's gradient at the predicted point."""
        losses, point = self._losses, self._point
        if isinstance(feedback, Loss):
            loss = feedback
            value, gradient = _evaluate(loss, point)
        else:
            loss, gradient = None, _as_gradient(feedback, point.shape)
        gradients = np.empty(len(point))
        tangent, size = _tally(gradient, point, self._gradients, self._dual_order, gradients)
        if not size < LARGEST:
            finite_array(gradient, "gradient", point.shape)
            raise ValueError(TOO_LARGE)

        if loss is None:
            value = tangent
            losses = losses and losses.plus_linear(gradient)
        elif self._is_exact:
            losses = (losses or LossSum(self._gradients)).plus(loss, point, value)
        self._point = self._learn(gradient, size, gradients, losses)

        if losses and not self._needs_losses and losses.size > KEPT_NUMBERS:
            losses, self._is_exact = None, False
        self._losses, self._gradients = losses, gradients
        self._tangent_loss += tangent
        self.total_loss += value
        self.rounds += 1

    def best_point(self) -> Floats | None:
        """The fixed point with the least total loss so far; None if the loss falls for ever."""
        if not (losses := self._exact_losses()) and not self._gradients.any():
            return self._first.copy()
        return (losses or LossSum(self._gradients)).minimize(self.domain, self._point)

    def regret(self, comparator: ArrayLike | None = None) -> float:
        """The total loss so far, less that of `comparator`: by default, the best fixed point."""
        return self.report(comparator).regret

    def bound(self, comparator: ArrayLike | None = None) -> float | None:
        """What `regret(comparator)` cannot exceed, given the gradients seen; None if unknown."""
        return self.report(comparator).bound

    def report(self, comparator: ArrayLike | None = None) -> "RegretReport":
        """The regret and its bound, against `comparator` or else the best fixed point."""
        if comparator is None:
            point = self.best_point()
        else:
            point = inside(comparator, self.domain, "comparator")
        is_exact = self._is_exact and (not self._losses or self._exact_losses() is not None)
        regret, bound = math.inf, None
        if point is not None:
            regret = self._regret(point)
            bound = self._bound(point) if self.rounds else 0.0
        bound = None if bound == math.inf else bound
        return RegretReport(self.rounds, self.total_loss, point, regret, bound, is_exact)

    def _learn(
        self, gradient: Floats, size: float, gradients: Floats, losses: LossSum | None
    ) -> Floats:
        """The next point, given the gradient, its dual norm, and the sums with this round in.

        It must raise before it changes anything.
        """
        raise NotImplementedError

    def _bound(self, comparator: Floats) -> float | None:
        raise NotImplementedError

    def _regret(self, comparator: Floats) -> float:
        if losses := self._exact_losses():
            return float(self.total_loss - losses.value(comparator))
        return self._tangent_regret(comparator)

    def _tangent_regret(self, comparator: Floats) -> float:
        return self._tangent_loss - float(self._gradients @ comparator)

    def _exact_losses(self) -> LossSum | None:
        return self._losses if self._losses and self._losses.is_unchanged() else None

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if self._losses and self._losses.custom_count and not self._needs_losses:
            # Users' functions decide nothing here, so they need not stop a save.
            state.update(_losses=None, _is_exact=False)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_shapes(state["domain"].dimension, state)
        super().__setstate__(state)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class RegretReport(Report):
    """A learner's `regret` against the fixed point `comparator`, and its `bound`.

    If the losses have no minimum there is no comparator, and the regret is infinite. Where
    `exact` is false the losses were not kept, and `regret` is that of their tangents, which is
    at least the true regret.
    """

    rounds: int
    loss: float
    comparator: Floats | None
    regret: float
    bound: float | None
    exact: bool

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "comparator": None if self.comparator is None else self.comparator.tolist(),
            "regret": self.regret if math.isfinite(self.regret) else None,
        }

    def blocks(self) -> list[str | Grid]:
        header = ["rounds", "loss", "regret" if self.exact else "regret at most", "bound"]
        row = [f"{self.rounds:,}", *map(figure, (self.loss, self.regret, self.bound))]
        if self.comparator is None:
            note = "No fixed point is best: the loss falls for ever. Give a comparator."
        else:
            note = f"Against the fixed point ({listed(map(figure, self.comparator))})."
        return [Grid(header, [row], labels=0), note]


def checked_domain(domain: Domain) -> Domain:
    if not isinstance(domain, Domain):
        raise ValueError(f"domain must be a set such as Simplex(3) or Ball(3), not {domain!r}.")
    return domain


def inside(point: ArrayLike, domain: Domain, name: str) -> Floats:
    """A copy of `point`, if it lies in `domain`."""
    checked = finite_array(point, name, (domain.dimension,))
    if not domain.contains(checked):
        raise ValueError(f"{name} ({listed(map(figure, checked))}) lies outside {domain}.")
    return np.clip(checked, domain.lower, domain.upper)


def stepped(origin: Floats, rate: float, direction: Floats) -> Floats:
    """origin - rate * direction, unless that is too large to work with."""
    moved = np.empty(len(origin))
    if not shift(origin, rate, direction, moved):
        raise ValueError(TOO_LARGE)
    return moved


def solved(point: Floats | None) -> Floats:
    """A solver's answer to a problem that must have one."""
    if point is None:
        raise ValueError(FAILURE)
    return point


def check_shapes(dimension: int, state: dict[str, Any]) -> None:
    """Refuse saved arrays that do not fit the domain, since compiled code checks no bounds."""
    for name, value in state.items():
        if isinstance(value, np.ndarray) and set(value.shape) != {dimension}:
            raise ValueError(f"This saved learner is damaged: {name} has shape {value.shape}.")


def _as_gradient(feedback: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """A copy of the right shape. `_tally` finds NaN more quickly than `finite_array` would."""
    try:
        gradient = np.array(feedback, np.float64, ndmin=1)
        if gradient.shape == shape:
            return gradient
    except (TypeError, ValueError):
        if callable(feedback):
            raise ValueError("Give a function as CustomLoss(value, gradient).") from None
    return finite_array(feedback, "gradient", shape)


def _evaluate(loss: Loss, point: Floats) -> tuple[float, Floats]:
    is_ours = type(loss).evaluate is ExampleLoss.evaluate
    value, gradient = loss.evaluate(point) if is_ours else evaluate_custom(loss, point)
    if not abs(value) < LARGEST**2:
        raise ValueError(f"This {type(loss).__name__} is {value} at the predicted point.")
    return value, gradient


@compiled
def _tally(
    gradient: Floats, point: Floats, before: Floats, dual_order: float, after: Floats
) -> tuple[float, float]:
    """Add `gradient` to the sum. Return g.x, and g's dual norm: infinite if anything is NaN."""
    tangent = square = top = 0.0
    for i in range(len(point)):
        tangent += gradient[i] * point[i]
        square += gradient[i] * gradient[i]
        top = maximum(abs(gradient[i]), top)
    for i in range(len(point)):  # apart from the sums, this loop is vectorized
        after[i] = before[i] + gradient[i]
    if not abs(tangent) < LARGEST**2:
        return tangent, math.inf
    # The two usual norms come free with the pass above.
    if dual_order == 2:
        return tangent, math.sqrt(square)
    return tangent, top if dual_order == math.inf else norm(gradient, dual_order)

"""What FTRL and mirror descent share: a regularizer on a domain, a rate, and the bound's terms."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import finite_array
from regretless.convex import solver
from regretless.convex.domains import Domain
from regretless.convex.learner import ConvexLearner, checked_domain, inside
from regretless.convex.loss_sum import LossSum
from regretless.convex.rates import Rate, checked_rate
from regretless.convex.regularizers import MirrorMap, Regularizer

# The general solver leaves a coordinate that belongs at a kink of R about this near to it.
NEAR_ZERO = 1e-7


class RegularizedLearner(ConvexLearner):
    def __init__(
        self, regularizer: Regularizer, domain: Domain, rate: Rate | None, start: ArrayLike | None
    ) -> None:
        if not isinstance(regularizer, Regularizer):
            raise ValueError(
                f"regularizer must be one such as Euclidean() or Entropy(), not {regularizer!r}."
            )
        regularizer.check(checked_domain(domain))
        self.regularizer, self.domain, self.rate = regularizer, domain, checked_rate(rate)
        self._closed_form = self._find_closed_form()
        # R's slope at the user's start: taking that tangent from R moves its minimum there.
        self._anchor = np.zeros(domain.dimension)
        if start is None:
            self._point = np.full(domain.dimension, 1 / domain.dimension)
            first = self._mirror(self._anchor)
        else:
            first = inside(start, domain, "start")
            if regularizer.needs_positive and first.min() <= 0:
                raise ValueError(
                    f"start[{first.argmin()}] is 0, and {type(regularizer).__name__} could never "
                    "move it from there. Start with every coordinate above 0."
                )
            self._anchor = finite_array(regularizer.gradient(first), "R's gradient", first.shape)
        super().__init__(domain, first, float(regularizer.dual_order))
        self._squares = 0.0
        # The sum of rate * |g|^2, the latest rate in it, and how the rates have moved.
        self._rated_squares = 0.0
        self._last_rate = math.inf
        self._has_risen = self._has_fallen = False

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.regularizer}, {self.domain}, rate={self.rate})"

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        del state["_closed_form"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._closed_form = self._find_closed_form()

    def _find_closed_form(self) -> MirrorMap | None:
        form, shape = self.regularizer.closed_form(self.domain), (self.domain.dimension,)
        modules = type(self.regularizer).__module__, type(self.domain).__module__
        if form is None or all(module.startswith("regretless.") for module in modules):
            return form
        return lambda theta: finite_array(form(theta), "The closed form's point", shape).copy()

    def _mirror(self, theta: Floats) -> Floats:
        """argmax theta.x - R(x) on the domain."""
        return self._closed_form(theta) if self._closed_form else self._solve(theta)

    def _solve(self, theta: Floats, losses: LossSum | None = None, rate: float = 0.0) -> Floats:
        """argmin R(x) - theta.x + rate * losses(x), by the general solver."""
        regularizer = self.regularizer

        def smooth(x: Floats) -> tuple[float, Floats]:
            value, gradient = regularizer.smooth(x)
            loss, slope = losses.smooth(x) if losses else (0.0, 0.0)
            return value - float(theta @ x) + rate * loss, gradient - theta + rate * slope

        own_kinks = regularizer.kinks(len(theta))
        kinks = [part.times(rate) for part in losses.kinks()] if losses else []
        joined = solver.Kinks.join(own_kinks + kinks)
        point = solver.minimize(
            smooth, self.domain, self._point, joined, regularizer.needs_positive
        )
        if own_kinks:
            sparse = np.where(
                np.abs(point) < NEAR_ZERO * min(1, np.abs(theta).max() or 1), 0, point
            )
            return sparse if self.domain.contains(sparse) else point
        return point

    def _record(self, rate: float, square: float) -> None:
        """Count a gradient of squared norm `square` against the `rate` of its round."""
        last = self._last_rate
        if rate != last:
            self._has_risen |= rate > last
            self._has_fallen |= rate < last < math.inf
            self._last_rate = rate
        if square:
            self._squares += square
            self._rated_squares += rate * square

    def _guarantee(self, distance: float) -> float | None:
        """distance / eta_T + sum of eta_t |g_t|^2 / (2s), where the rates have never risen."""
        convexity = self.regularizer.strong_convexity(self.domain)
        if not convexity or self._has_risen:
            return None
        if self._last_rate == math.inf:  # every gradient was 0
            return 0.0
        return distance / self._last_rate + self._rated_squares / (2 * convexity)

    def _bound_by_divergence(self, comparator: Floats, slope: Floats) -> float | None:
        """The guarantee for the distance R(u) - R(x_1) - slope.(u - x_1)."""

        def against(point: Floats) -> float | None:
            rise = self.regularizer.value(point) - self.regularizer.value(self._first)
            return self._guarantee(max(0.0, float(rise - slope @ (point - self._first))))

        if (bound := against(comparator)) != math.inf:
            return bound
        # R is infinite at the comparator. Use a point just inside, and add what that costs.
        inner = comparator + (self._first - comparator) / (self.rounds + 1)
        bound = against(inner)
        return bound and bound + self._regret(comparator) - self._regret(inner)

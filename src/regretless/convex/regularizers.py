"""Regularizers R, and the closed forms of argmax theta.x - R(x) on the domains that have one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import finite, positive, within
from regretless.base.settings import Settings
from regretless.convex import mirror_maps
from regretless.convex.domains import SLACK, Ball, Box, Domain, Simplex, Space
from regretless.convex.solver import Kinks

MirrorMap = Callable[[Floats], Floats]
UNDERFLOW = 1e-300


class Regularizer(Settings, ABC):
    """A strictly convex function that keeps a learner's points from jumping about.

    To add one, define `value` and `gradient`; its settings are dataclass fields. Define
    `strong_convexity` to get a regret bound, and `closed_form` to spare the general solver.
    """

    needs_positive: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        """A new function must not inherit what was worked out for its parent."""
        super().__init_subclass__()
        if vars(cls).keys() & {"value", "gradient"}:
            for name in {"closed_form", "strong_convexity", "smooth", "kinks"} - vars(cls).keys():
                setattr(cls, name, getattr(Regularizer, name))

    @abstractmethod
    def value(self, point: Floats) -> float:
        """R(x)."""

    @abstractmethod
    def gradient(self, point: Floats) -> Floats:
        """The gradient of R at x."""

    @property
    def dual_order(self) -> float:
        """The q of the l_q norm that measures gradients: the dual of `strong_convexity`'s norm."""
        return 2.0

    def strong_convexity(self, domain: Domain) -> float | None:
        """The s for which R is s-strongly convex on `domain`; None if none is known."""
        return None

    def closed_form(self, domain: Domain) -> MirrorMap | None:
        """The function from theta to argmax theta.x - R(x) on `domain`; None if none is known."""
        return None

    def check(self, domain: Domain) -> None:
        """Raise a ValueError if R has no meaning on `domain`."""
        if self.needs_positive:
            lower, upper = domain.extent()
            if (outside := (lower < -SLACK) | (upper <= 0)).any():
                i = outside.argmax()
                raise ValueError(
                    f"{type(self).__name__} needs positive coordinates, but coordinate {i} of "
                    f"{domain} runs from {lower[i]:g} to {upper[i]:g}. "
                    "Use a domain such as Simplex or Box(0, 1), or the Euclidean regularizer."
                )

    def smooth(self, point: Floats) -> tuple[float, Floats]:
        """For the general solver: the value and gradient of R less its `kinks`."""
        return self.value(point), self.gradient(point)

    def kinks(self, dimension: int) -> list[Kinks]:
        """For the general solver: the piecewise linear part of R."""
        return []

    def dual(self, domain: Domain, theta: Floats, point: Floats) -> Floats:
        """Where mirror descent steps on from, once `theta` has been mapped to `point`.

        That is R's gradient. Where no bound binds, `theta` serves, and survives an underflow.
        """
        if type(domain) is Space or (self.needs_positive and type(domain) is Simplex):
            return theta
        if self.needs_positive:
            return np.where(point > UNDERFLOW, self.gradient(np.maximum(point, UNDERFLOW)), theta)
        return self.gradient(point)


class Euclidean(Regularizer):
    """R(x) = |x|^2/2. It suits every domain, and makes each step a projection."""

    def value(self, point: Floats) -> float:
        return float(point @ point) / 2

    def gradient(self, point: Floats) -> Floats:
        return point

    def strong_convexity(self, domain: Domain) -> float:
        return 1.0

    def closed_form(self, domain: Domain) -> MirrorMap:
        return domain.project


class PositiveRegularizer(Regularizer):
    """A sum over positive coordinates with second derivative x^(q-2), for a q from 0 to 1."""

    needs_positive = True

    @property
    def dual_order(self) -> float:
        return math.inf

    def _convexity(self, domain: Domain, q: float) -> float | None:
        """In the l_1 norm, by Cauchy-Schwarz: (the largest sum of coordinates)^(q-2)."""
        heaviest = domain.minimize_linear(-np.ones(domain.dimension))
        return None if heaviest is None else math.pow(heaviest.sum(), q - 2)

    def _check_bounded(self, domain: Domain) -> None:
        if not np.isfinite(domain.extent()[1]).all():
            raise ValueError(
                f"{type(self).__name__} falls for ever on {domain}, so there is no point to "
                "start from. Give the domain an upper bound."
            )

    def _power_map(self, domain: Domain, q: float) -> MirrorMap | None:
        def on_simplex(theta: Floats) -> Floats:
            point = np.empty(len(theta))
            if not mirror_maps.power_on_simplex(theta, q, point):
                raise ValueError(f"The normalizer of {self} did not converge.")
            return point

        def on_box(theta: Floats) -> Floats:
            with np.errstate(divide="ignore", over="ignore"):
                return domain.project(((q - 1) * np.minimum(theta, -UNDERFLOW)) ** (1 / (q - 1)))

        forms: dict[type, MirrorMap] = {Simplex: on_simplex, Box: on_box}
        return forms.get(type(domain))


class Entropy(PositiveRegularizer):
    """Negative entropy, R(x) = sum of x ln x - x. On the simplex it gives exponential weights."""

    def value(self, point: Floats) -> float:
        return float(point @ (np.log(np.maximum(point, UNDERFLOW)) - 1))

    def gradient(self, point: Floats) -> Floats:
        return np.log(point)

    def strong_convexity(self, domain: Domain) -> float | None:
        return self._convexity(domain, 1.0)

    def closed_form(self, domain: Domain) -> MirrorMap | None:
        def on_box(theta: Floats) -> Floats:
            with np.errstate(over="ignore"):
                point = domain.project(np.exp(theta))
            if point.max() == math.inf:
                raise ValueError("The next point overflows. Lower the rate, or bound the box.")
            return point

        forms = {Simplex: _filled(mirror_maps.entropy_on_simplex), Box: on_box}
        return forms.get(type(domain))


class Tsallis(PositiveRegularizer):
    """Negative Tsallis entropy, R(x) = -sum of x^q / (q (1 - q)), for `q` between 0 and 1."""

    q: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < finite(self.q, "q") < 1:
            raise ValueError(
                f"q must lie between 0 and 1, not {self.q:g}. "
                "The two ends are LogBarrier and Entropy."
            )

    def value(self, point: Floats) -> float:
        return float(np.sum(np.maximum(point, 0) ** self.q)) / (self.q * (self.q - 1))

    def gradient(self, point: Floats) -> Floats:
        return point ** (self.q - 1) / (self.q - 1)

    def strong_convexity(self, domain: Domain) -> float | None:
        return self._convexity(domain, self.q)

    def check(self, domain: Domain) -> None:
        super().check(domain)
        self._check_bounded(domain)

    def closed_form(self, domain: Domain) -> MirrorMap | None:
        if self.q == 0.5 and type(domain) is Simplex:
            return _filled(mirror_maps.tsallis_on_simplex)
        return self._power_map(domain, float(self.q))


class LogBarrier(PositiveRegularizer):
    """R(x) = -sum of ln x. It keeps every coordinate well away from 0."""

    def value(self, point: Floats) -> float:
        return -float(np.log(point).sum()) if point.min() > 0 else math.inf

    def gradient(self, point: Floats) -> Floats:
        return -1 / point

    def strong_convexity(self, domain: Domain) -> float | None:
        return self._convexity(domain, 0.0)

    def check(self, domain: Domain) -> None:
        super().check(domain)
        self._check_bounded(domain)

    def closed_form(self, domain: Domain) -> MirrorMap | None:
        return self._power_map(domain, 0.0)


class PNorm(Regularizer):
    """R(x) = half the squared l_p norm, for `p` above 1 and up to 2. A small p favours sparsity."""

    p: float = 1.5

    def __post_init__(self) -> None:
        if not 1 < finite(self.p, "p") <= 2:
            raise ValueError(f"p must be above 1 and at most 2, not {self.p:g}.")

    @property
    def dual_order(self) -> float:
        return self.p / (self.p - 1)

    def value(self, point: Floats) -> float:
        return mirror_maps.norm(point, float(self.p)) ** 2 / 2

    def gradient(self, point: Floats) -> Floats:
        return _filled(mirror_maps.norm_gradient, float(self.p))(point)

    def strong_convexity(self, domain: Domain) -> float:
        return self.p - 1.0

    def closed_form(self, domain: Domain) -> MirrorMap | None:
        unbounded = _filled(mirror_maps.norm_gradient, self.dual_order)
        if self.p == 2:
            return domain.project
        if type(domain) is Space:
            return unbounded
        if type(domain) is Simplex:
            return _filled(mirror_maps.norm_on_simplex, self.dual_order)
        if type(domain) is Ball and domain.p == self.p:
            scaled = _filled(mirror_maps.scale_into_ball, domain.radius, domain.p)
            return lambda theta: scaled(unbounded(theta))
        return None


class ElasticNet(Regularizer):
    """R(x) = `l1` |x|_1 + `l2` |x|^2/2. It sets coordinates to exactly 0. For `Ftrl` only."""

    l1: float = 1.0
    l2: float = 1.0

    def __post_init__(self) -> None:
        within(self.l1, "l1", 0)
        positive(self.l2, "l2")

    def value(self, point: Floats) -> float:
        return self.l1 * float(np.abs(point).sum()) + self.smooth(point)[0]

    def gradient(self, point: Floats) -> Floats:
        gradient: Floats = self.l1 * np.sign(point) + self.l2 * point
        return gradient

    def smooth(self, point: Floats) -> tuple[float, Floats]:
        return self.l2 * float(point @ point) / 2, self.l2 * point

    def kinks(self, dimension: int) -> list[Kinks]:
        rows = self.l1 * np.eye(dimension)
        return [Kinks(rows, np.zeros(dimension), -np.ones(dimension))] if self.l1 else []

    def strong_convexity(self, domain: Domain) -> float:
        return self.l2

    def closed_form(self, domain: Domain) -> MirrorMap | None:
        if type(domain) not in (Space, Box, Ball, Simplex):
            return None
        l1 = 0.0 if type(domain) is Simplex else float(self.l1)  # there |x|_1 is constant
        shrunk = _filled(mirror_maps.soft_threshold, l1, float(self.l2))
        return lambda theta: domain.project(shrunk(theta))


def _filled(fill: Callable[..., None], *settings: float) -> MirrorMap:
    """A compiled map that fills its last argument, as one that returns a new array."""

    def mapped(theta: Floats) -> Floats:
        point = np.empty(len(theta))
        fill(theta, *settings, point)
        return point

    return mapped

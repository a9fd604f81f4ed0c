"""The one general solver, for whatever has no closed form: SciPy's SLSQP, warm-started.

SLSQP's own verdict is not trusted either way. An answer stands only if the gradients seen on the
way to it prove that next to nothing is left to gain.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats

if TYPE_CHECKING:
    from regretless.convex.domains import Domain

Objective = Callable[[Floats], tuple[float, Floats]]

# What may be left to gain, as a share of the objective's size.
TOLERANCE = 1e-9
KINK_TOLERANCE = 1e-8
RESTARTS = 12
ROUNDINGS = 40
# Functions that need x > 0 are never evaluated nearer to 0 than this.
FLOOR = 1e-13
FAILURE = (
    "The solver found no minimum. There may be none on this domain, or a function of yours may "
    "not be convex, smooth and consistent with its gradient."
)


class Kinks(NamedTuple):
    """The sum over rows of max(r, low * r), where r = rows @ x - offsets."""

    rows: Floats
    offsets: Floats
    low: Floats

    def times(self, factor: float) -> "Kinks":
        return Kinks(factor * self.rows, factor * self.offsets, self.low)

    @staticmethod
    def join(parts: list["Kinks"]) -> "Kinks | None":
        return Kinks(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def minimize(
    smooth: Objective,
    domain: "Domain",
    start: Floats,
    kinks: Kinks | None = None,
    positive: bool = False,
) -> Floats:
    """The point of `domain` where `smooth` plus `kinks` is least, or a ValueError."""
    lower = np.maximum(domain.lower, FLOOR) if positive else domain.lower
    start = np.clip(start, lower, domain.upper)
    with np.errstate(all="ignore"):
        if kinks is None:
            return _minimize_smooth(smooth, domain, lower, start)
        return _minimize_kinked(smooth, kinks, domain, lower, start)


def _minimize_kinked(
    smooth: Objective, kinks: Kinks, domain: "Domain", lower: Floats, point: Floats
) -> Floats:
    """The method of multipliers: round each kink off, then shift the rounding until it is exact."""
    rows, offsets, low = kinks
    slopes = np.zeros(len(rows))

    def terms(x: Floats) -> float:
        return float(np.sum(np.abs(rows) @ np.abs(x) + np.abs(offsets)))

    # At the origin the terms may all vanish, and leave nothing to measure an error against.
    least_size = 1e-3 * (terms(point) or terms(np.ones(len(point))) or 1.0)
    width = max(0.1 * np.abs(rows @ point - offsets).mean(), least_size / len(rows))

    def rounded(x: Floats) -> tuple[float, Floats]:
        value, gradient = smooth(x)
        residuals = rows @ x - offsets
        tried = np.clip(slopes + residuals / width, low, 1.0)
        penalty = tried @ residuals - width / 2 * np.sum((tried - slopes) ** 2)
        return value + float(penalty), gradient + tried @ rows

    last_gap = math.inf
    for _ in range(ROUNDINGS):
        point = _minimize_smooth(rounded, domain, lower, point, least_size)
        residuals = rows @ point - offsets
        slopes = np.clip(slopes + residuals / width, low, 1.0)
        gap = np.sum(np.maximum(residuals, low * residuals) - slopes * residuals)
        if gap <= KINK_TOLERANCE * max(abs(smooth(point)[0]) + terms(point), least_size):
            return point
        if gap > last_gap / 10:
            width /= 5
        last_gap = gap
    raise ValueError(FAILURE)


class _Sample(NamedTuple):
    point: Floats
    value: float
    gradient: Floats


def _minimize_smooth(
    objective: Objective, domain: "Domain", lower: Floats, point: Floats, least_size: float = 1e-300
) -> Floats:
    samples: list[_Sample] = []

    def sample(x: Floats) -> _Sample:
        x = np.minimum(np.maximum(x, lower), domain.upper)
        samples.append(_Sample(x, *objective(x)))
        return samples[-1]

    here = sample(point)
    for restart in range(RESTARTS):
        # Wide and narrow probes take turns: near a barrier they see very different curvatures.
        curvature, size = _probe(sample, here, lower, domain.upper, narrow=restart % 2 == 1)
        if not math.isfinite(size):
            break
        least_size = max(least_size, 1e-6 * size)
        size = max(size, least_size)
        units = np.sqrt(size / curvature)
        here = sample(_run_slsqp(sample, here, domain, lower, units, size))

        curvature, size = _probe(sample, here, lower, domain.upper, narrow=False)
        allowed = TOLERANCE * max(size, least_size)
        if domain.contains(here.point) and _is_proved(
            here, samples, domain, lower, curvature, allowed
        ):
            return here.point
    raise ValueError(FAILURE)


def _probe(
    sample: Callable[[Floats], _Sample], here: _Sample, lower: Floats, upper: Floats, narrow: bool
) -> tuple[Floats, float]:
    """The curvature along each coordinate, and the size of the objective around `here`."""
    point, value, gradient = here
    reach = np.where(upper - lower < math.inf, upper - lower, 1 + np.abs(point))
    reach[reach == 0] = 1.0
    steps = 1e-4 * np.maximum(np.abs(point), np.minimum(reach, 1.0))
    if narrow:
        steps = np.where(point > lower, np.minimum(steps, point - lower + FLOOR), steps)
    steps = np.where(point + steps <= upper, steps, -steps)
    curvature = np.empty(len(point))
    for i, step in enumerate(steps):
        moved = point.copy()
        moved[i] += step
        curvature[i] = (sample(moved).gradient[i] - gradient[i]) / step
    slopes = np.abs(gradient)
    curvature = np.fmax(curvature, slopes / reach / 10)
    gains = np.fmin(slopes**2 / curvature, slopes * reach)
    size = float(abs(value) + slopes @ np.abs(point) + curvature @ point**2 + gains.sum())
    return np.fmax(curvature, 1e-4 * (size or 1.0) / reach**2), size


def _run_slsqp(
    sample: Callable[[Floats], _Sample],
    here: _Sample,
    domain: "Domain",
    lower: Floats,
    units: Floats,
    size: float,
) -> Floats:
    """One run, in variables scaled so that SLSQP's first guess at the Hessian is about right."""
    from scipy import optimize

    origin = here.point

    def scaled(step: Floats) -> tuple[float, Floats]:
        _, value, gradient = sample(origin + units * step)
        if not math.isfinite(value):
            return 1e30, np.zeros(len(step))  # makes the line search back off
        return (value - here.value) / size, gradient * units / size

    def constraint(kind: str, function: Callable[[Floats], tuple[Floats, Floats]]) -> Any:
        norms = np.linalg.norm(function(origin)[1] * units, axis=1)
        weights = -1 / np.where(norms > 0, norms, 1.0)
        return {
            "type": kind,
            "fun": lambda step: weights * function(origin + units * step)[0],
            "jac": lambda step: weights[:, None] * function(origin + units * step)[1] * units,
        }

    kinds = {"ineq": domain.inequalities, "eq": domain.equalities}
    found = optimize.minimize(
        scaled,
        np.zeros(len(origin)),
        jac=True,
        method="SLSQP",
        bounds=optimize.Bounds((lower - origin) / units, (domain.upper - origin) / units),
        constraints=[constraint(*kind) for kind in kinds.items() if len(kind[1](origin)[0])],
        options={"ftol": 1e-15, "maxiter": 100 + 5 * len(origin)},
    )
    return _pull_inside(origin + units * found.x, domain, lower, units)


def _pull_inside(point: Floats, domain: "Domain", lower: Floats, units: Floats) -> Floats:
    """SLSQP can stall just outside a curved boundary. One Newton step leads back to it."""
    (excess, normals), (errors, planes) = domain.inequalities(point), domain.equalities(point)
    broken = excess > 0
    if broken.any() and np.isfinite(normals).all():
        movable = units * (point > lower) * (point < domain.upper)
        slopes = np.vstack([normals[broken], planes]) * movable
        point = point - movable * np.linalg.lstsq(slopes, np.append(excess[broken], errors))[0]
    return point


def _is_proved(
    here: _Sample,
    samples: list[_Sample],
    domain: "Domain",
    lower: Floats,
    curvature: Floats,
    allowed: float,
) -> bool:
    """Whether less than `allowed` is left to gain by leaving `here`.

    By convexity each sample's tangent lies below the objective, by a known shortfall at `here`.
    The proof is a blend of tangents and constraints that is almost level and falls little short.
    """
    from scipy.optimize import nnls

    point, size = here.point, len(here.point)
    recent = [seen for seen in samples[-(3 * size + 30) :] if math.isfinite(seen.value)]
    if not recent:
        return False
    points, values, gradients = map(np.array, zip(*recent, strict=True))
    shortfalls = here.value - values - np.sum(gradients * (point - points), axis=1)
    excess, normals = domain.inequalities(point)
    _, planes = domain.equalities(point)
    slopes = np.vstack([gradients, normals, -np.eye(size), np.eye(size), planes, -planes])
    room = [shortfalls, excess, point - lower, domain.upper - point, np.zeros(2 * len(planes))]
    system = np.vstack(
        [
            (slopes / np.sqrt(curvature * allowed)).T,
            np.abs(np.concatenate(room)) / allowed,
            np.arange(len(slopes)) < len(recent),
        ]
    )
    norms = np.linalg.norm(system, axis=0)
    usable = (norms > 0) & (norms < math.inf)
    if not usable[: len(recent)].any():
        return False
    # Against the last unit vector, a blend whose other rows have norm r leaves r / sqrt(1 + r^2).
    _, left = nnls(system[:, usable] / norms[usable], np.eye(size + 2)[-1], maxiter=50 * len(norms))
    return bool(left**2 <= 0.5)

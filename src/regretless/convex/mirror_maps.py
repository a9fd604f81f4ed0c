"""Compiled closed forms for argmax theta.x - R(x). Each writes its answer into `point`."""

import math

from regretless.base.arrays import Floats
from regretless.convex.simplex import tsallis
from regretless.kernel import compiled, exp, kernel, maximum

# Squares of numbers up to this size can be summed without overflow.
LARGEST = 1e150


@compiled
def shift(origin: Floats, rate: float, direction: Floats, moved: Floats) -> bool:
    """Write origin - rate * direction into `moved`. False if that is too large to work with."""
    fits = True
    for i in range(len(origin)):
        moved[i] = origin[i] - rate * direction[i]
        fits &= abs(moved[i]) < LARGEST
    return fits


@kernel
def _largest(values: Floats) -> float:
    """Four running maxima, since each comparison must wait for the one before."""
    a = b = c = d = values[0]
    for at in range(len(values) // 4):
        a, b = maximum(a, values[4 * at]), maximum(b, values[4 * at + 1])
        c, d = maximum(c, values[4 * at + 2]), maximum(d, values[4 * at + 3])
    for value in values[len(values) // 4 * 4 :]:
        a = maximum(a, value)
    return float(max(a, b, c, d))


@kernel
def _total(values: Floats) -> float:
    """Four running sums, for the same reason."""
    a = b = c = d = 0.0
    for at in range(len(values) // 4):
        a, b = a + values[4 * at], b + values[4 * at + 1]
        c, d = c + values[4 * at + 2], d + values[4 * at + 3]
    return float(a + b + c + d + values[len(values) // 4 * 4 :].sum())


@compiled
def norm(values: Floats, order: float) -> float:
    """The l_order norm, for a finite order above 1."""
    top = total = 0.0
    if order == 2:
        for value in values:
            total += value * value
        if LARGEST**-2 < total < math.inf:
            return math.sqrt(total)
        total = 0.0
    for value in values:
        top = max(top, abs(value))
    if top == 0:
        return top
    for value in values:
        total += (abs(value) / top) ** order
    return top * math.pow(total, 1 / order)


@compiled
def clip(theta: Floats, lower: Floats, upper: Floats, point: Floats) -> None:
    for i in range(len(theta)):
        point[i] = min(max(theta[i], lower[i]), upper[i])


@compiled
def scale_into_ball(theta: Floats, radius: float, order: float, point: Floats) -> None:
    length = norm(theta, order)
    factor = radius / length if length > radius else 1.0
    for i in range(len(theta)):
        point[i] = theta[i] * factor


@compiled
def project_on_simplex(theta: Floats, point: Floats) -> None:
    """Michelot's method: raise a level until what stands above it sums to 1. It needs no sort."""
    top = _largest(theta)
    for i in range(len(theta)):
        point[i] = theta[i] - top
    level, standing = -1.0, len(theta)
    while True:
        # Those still standing move to the front of `point`, with no branch to mispredict.
        count, total = 0, 0.0
        for value in point[:standing]:
            point[count] = value
            count += value > level
        for value in point[:count]:
            total += value
        if not (total - 1) / count > level:
            break
        level, standing = (total - 1) / count, count
    for i in range(len(theta)):
        point[i] = max(theta[i] - top - level, 0.0)


@compiled
def entropy_on_simplex(theta: Floats, point: Floats) -> None:
    """`softmax` of a long vector: with the sum kept apart, the exponentials are vectorized."""
    top = _largest(theta)
    for i in range(len(theta)):
        point[i] = exp(theta[i] - top)
    share = 1.0 / _total(point)
    for i in range(len(theta)):
        point[i] *= share


@compiled
def tsallis_on_simplex(theta: Floats, point: Floats) -> None:
    tsallis(-theta, 1.0, point, 1.0)


@compiled
def power_on_simplex(theta: Floats, q: float, point: Floats) -> bool:
    """Tsallis's map x_i = (z + (1-q)(max theta - theta_i))^(-1/(1-q)); at q = 0, the log-barrier's.

    (sum x)^(q-1) is concave and rising in z, so Newton's steps from z = 1 climb to the root.
    """
    top = _largest(theta)
    z = 1.0
    for _ in range(100):
        total = slope = 0.0
        for i in range(len(theta)):
            base = z + (1 - q) * (top - theta[i])
            point[i] = 1 / base if q == 0 else base ** (-1 / (1 - q))
            total += point[i]
            slope += point[i] / base
        step = total * (total ** (1 - q) - 1) / slope
        if step <= 1e-15 * z:
            for i in range(len(theta)):
                point[i] /= total
            return True
        z += step
    return False


@compiled
def norm_gradient(values: Floats, order: float, point: Floats) -> None:
    """The gradient of half the squared l_order norm. The dual order gives its inverse."""
    length = norm(values, order)
    for i in range(len(values)):
        size = length * (abs(values[i]) / length) ** (order - 1) if length > 0 else 0.0
        point[i] = math.copysign(size, values[i])


@compiled
def norm_on_simplex(theta: Floats, dual_order: float, point: Floats) -> None:
    """The p-norm's map of (theta - max theta + t)+, with t in [0, 1] found by bisection."""
    top = _largest(theta)
    low, high = 0.0, 1.0
    total = 1.0
    for _ in range(55):
        middle = (low + high) / 2
        for i in range(len(theta)):
            point[i] = max(theta[i] - top + middle, 0.0)
        norm_gradient(point, dual_order, point)
        total = point.sum()
        low, high = (low, middle) if total > 1 else (middle, high)
    for i in range(len(theta)):
        point[i] /= total


@compiled
def soft_threshold(theta: Floats, l1: float, l2: float, point: Floats) -> None:
    for i in range(len(theta)):
        point[i] = (max(theta[i] - l1, 0.0) + min(theta[i] + l1, 0.0)) / l2

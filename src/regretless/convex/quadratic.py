"""Exact minima of x'Ax/2 + b'x, for positive semidefinite A, on a simplex, a box or a ball.

The simplex and the box share one active-set method. Each tolerance is the rounding error of the
very sum that it judges, so coordinates may differ in scale by any factor.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Flags, Floats, Ints
from regretless.base.checks import finite_array
from regretless.kernel import compiled, kernel

EPSILON = 2.0**-52
# Along a flat, endless ray, a slope within this many rounding errors is the input's own noise.
FLAT = 1e6
NO_PIVOT = -1
# With up to this many free coordinates, a factorization costs less than trying to avoid one.
FEW = 12


def minimize_on_simplex(
    matrix: ArrayLike, vector: ArrayLike, start: Floats | None = None
) -> Floats:
    """The weights, at least 0 and summing to 1, that minimize x'Ax/2 + b'x.

    A is `matrix`, symmetric and positive semidefinite, and b is `vector`. A `start` on the
    simplex and near the answer saves time.

    >>> minimize_on_simplex(np.eye(3), [-0.75, -0.25, 1]).round(12).tolist()
    [0.75, 0.25, 0.0]
    """
    linear = finite_array(vector, "vector", (None,))
    size = len(linear)
    square = finite_array(matrix, "matrix", (size, size))
    if start is None:
        point = np.zeros(size)
        point[np.argmin(square.diagonal() / 2 + linear)] = 1.0
    else:
        point = finite_array(start, "start", (size,)).copy()
    if not descend(square, linear, np.zeros(size), np.full(size, np.inf), True, point):
        raise ValueError("The quadratic has no minimum that can be found: is it convex?")
    return point


def minimize_on_box(
    matrix: Floats, vector: Floats, lower: Floats, upper: Floats, start: Floats
) -> Floats | None:
    """The minimum between `lower` and `upper`, which may be infinite; None if there is none."""
    point = start.copy()
    return point if descend(matrix, vector, lower, upper, False, point) else None


def minimize_on_ball(matrix: Floats, vector: Floats, radius: float) -> Floats:
    """The minimum within Euclidean distance `radius` of the origin."""
    curvatures, axes = np.linalg.eigh(matrix)
    point: Floats = axes @ _diagonal_on_ball(curvatures, vector @ axes, radius)
    return point


@compiled
def _diagonal_on_ball(curvatures: Floats, slopes: Floats, radius: float) -> Floats:
    """Newton's method on 1/|x| as the multiplier rises (Moré and Sorensen 1983)."""
    point = np.zeros(len(slopes))
    multiplier = 0.0
    for i in range(len(slopes)):
        multiplier = max(multiplier, abs(slopes[i]) / radius - max(curvatures[i], 0.0))
    for _ in range(100):
        square = change = 0.0
        for i in range(len(slopes)):
            stiffness = max(curvatures[i], 0.0) + multiplier
            if stiffness > 0:
                point[i] = -slopes[i] / stiffness
                square += (point[i] / radius) ** 2
                change += (point[i] / radius) ** 2 / stiffness
        if square <= 1 + 8 * EPSILON:
            break
        multiplier += (math.sqrt(square) - 1) * square / change
    return point


@compiled
def descend(
    matrix: Floats, vector: Floats, lower: Floats, upper: Floats, sums_to_one: bool, point: Floats
) -> bool:
    """Move the feasible `point` to the minimum, in place. False if none was found.

    Coordinates are either free or held at a bound. Newton steps find the minimum over the free
    ones, and then those that pull hardest away from their bounds are freed. On the simplex one
    free coordinate, the pivot, takes up whatever the others gain or lose.
    """
    size = len(point)
    slopes, noise, direction = np.empty(size), np.empty(size), np.empty(size)
    moving = np.empty(size, np.int64)
    free = np.empty(size, np.bool_)
    for i in range(size):
        free[i] = lower[i] < point[i] < upper[i]
    patience = 10 + 3 * size
    for attempt in range(20 * patience):
        pivot = _flattest(matrix, point) if sums_to_one else NO_PIVOT
        # A search this long is circling in its own rounding errors, so allow for larger ones.
        rounding = EPSILON * (1 << attempt // patience)
        _measure(matrix, vector, point, pivot, rounding, slopes, noise)
        is_level = _unrest(slopes, noise, free) == 0
        if is_level and not _release(matrix, point, lower, upper, slopes, noise, free):
            break
        count = 0
        for i in range(size):
            if free[i] and i != pivot:
                moving[count] = i
                count += 1
        length = _newton(matrix, slopes, moving[:count], pivot, direction)
        room = _room(point, lower, upper, direction)
        if not min(length, room) < math.inf:
            return _unrest(slopes, noise, free) <= FLAT
        if 0 < room < length < math.inf and count > FEW:
            # Meeting bounds one at a time would cost a factorization each. Try them all at once.
            trial, trial_free = point.copy(), free.copy()
            _advance(trial, lower, upper, direction, length, trial_free)
            if sums_to_one:
                _normalize(trial)
            if _change(matrix, slopes, point, trial) < 0:
                for i in range(size):
                    point[i], free[i] = trial[i], trial_free[i]
                continue
        _advance(point, lower, upper, direction, min(length, room), free)
    else:
        return False
    if sums_to_one:
        _normalize(point)
    return True


@kernel
def _flattest(matrix: Floats, point: Floats) -> int:
    """The positive coordinate of least curvature, which as pivot adds least rounding error."""
    pivot = NO_PIVOT
    for i in range(len(point)):
        if point[i] > 0 and (pivot == NO_PIVOT or matrix[i, i] < matrix[pivot, pivot]):
            pivot = i
    return pivot


@kernel
def _measure(
    matrix: Floats,
    vector: Floats,
    point: Floats,
    pivot: int,
    rounding: float,
    slopes: Floats,
    noise: Floats,
) -> None:
    """Fill in the slope along each coordinate, less the pivot's, and its rounding error."""
    size = len(point)
    for i in range(size):
        slopes[i] = vector[i]
        noise[i] = abs(vector[i])
    terms = 1
    for j in range(size):
        weight = point[j]
        if weight != 0:
            terms += 1
            for i in range(size):
                slopes[i] += matrix[j, i] * weight
                noise[i] += abs(matrix[j, i] * weight)
    base, base_noise = (0.0, 0.0) if pivot == NO_PIVOT else (slopes[pivot], noise[pivot])
    rounding *= 2 + math.sqrt(terms)
    for i in range(size):
        slopes[i] -= base
        noise[i] = (noise[i] + base_noise) * rounding + 1e-300
        if abs(slopes[i]) <= noise[i]:
            slopes[i] = 0.0  # along a flat direction, noise would outweigh a real slope


@kernel
def _unrest(slopes: Floats, noise: Floats, free: Flags) -> float:
    """The steepest free slope, in rounding errors."""
    unrest = 0.0
    for i in range(len(free)):
        if free[i]:
            unrest = max(unrest, abs(slopes[i]) / noise[i])
    return unrest


@kernel
def _release(
    matrix: Floats,
    point: Floats,
    lower: Floats,
    upper: Floats,
    slopes: Floats,
    noise: Floats,
    free: Flags,
) -> bool:
    """Free the held coordinates that pull inwards at least half as hard as any. False if none.

    At most about twice as many end up free, since those too many are held again one at a time.
    """
    hardest, places = 0.0, FEW + free.sum()
    for freeing in range(2):
        for i in range(len(point)):
            has_room = point[i] < upper[i] if slopes[i] < 0 else point[i] > lower[i]
            if has_room and not free[i] and abs(slopes[i]) > 2 * noise[i]:
                pull = abs(slopes[i]) / math.sqrt(abs(matrix[i, i]) + abs(slopes[i]))
                hardest = max(hardest, pull)
                free[i] = freeing == 1 and pull >= hardest / 2 and places > 0
                places -= free[i]
    return hardest > 0


@kernel
def _newton(matrix: Floats, slopes: Floats, moving: Ints, pivot: int, direction: Floats) -> float:
    """Fill in Newton's direction, and return how far along it the minimum lies.

    A ridge the size of the rounding error makes a singular matrix point far along its flat side.
    """
    count = len(moving)
    factor = np.empty((count, count))
    step, sizes = np.empty(count), np.empty(count)
    for a in range(count):
        i = moving[a]
        sizes[a] = abs(matrix[i, i]) + (0.0 if pivot == NO_PIVOT else abs(matrix[pivot, pivot]))
        ridge = 4 * count * EPSILON * (sizes[a] if sizes[a] > 0 else abs(slopes[i])) + 1e-300
        step[a] = -slopes[i]
        for b in range(a + 1):
            entry = _curvature(matrix, i, moving[b], pivot)
            for c in range(b):
                entry -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = entry * factor[b, b]
                step[a] -= factor[a, b] * step[b]
            else:  # the diagonal of Cholesky's factor is kept inverted
                factor[a, a] = 1 / math.sqrt(max(entry, 0.0) + ridge)
        step[a] *= factor[a, a]
    largest = 0.0
    for a in range(count - 1, -1, -1):
        step[a] *= factor[a, a]
        largest = max(largest, abs(step[a]))
        for b in range(a):
            step[b] -= factor[a, b] * step[a]

    direction[:] = 0.0
    fall = bend = bend_noise = 0.0
    for a in range(count):
        i = moving[a]
        direction[i] = step[a] = step[a] / largest
        if pivot != NO_PIVOT:
            direction[pivot] -= step[a]
        fall -= slopes[i] * step[a]
        bend_noise += EPSILON * sizes[a] * step[a] ** 2
        bend += _curvature(matrix, i, i, pivot) * step[a] ** 2
        for b in range(a):
            bend += 2 * _curvature(matrix, i, moving[b], pivot) * step[a] * step[b]
    return fall / bend if bend > 4 * bend_noise else math.inf


@kernel
def _curvature(matrix: Floats, i: int, j: int, pivot: int) -> float:
    entry: float = matrix[i, j]
    if pivot != NO_PIVOT:
        entry = (entry - matrix[pivot, i]) - (matrix[pivot, j] - matrix[pivot, pivot])
    return entry


@kernel
def _room(point: Floats, lower: Floats, upper: Floats, direction: Floats) -> float:
    """How far one can go along `direction` before the first bound."""
    room = math.inf
    for i in range(len(point)):
        if direction[i] != 0:
            wall = upper[i] if direction[i] > 0 else lower[i]
            room = min(room, (wall - point[i]) / direction[i])
    return room


@kernel
def _advance(
    point: Floats, lower: Floats, upper: Floats, direction: Floats, length: float, free: Flags
) -> None:
    """Step by `length`, and hold each coordinate that meets a bound there."""
    for i in range(len(point)):
        if direction[i] != 0:
            wall = upper[i] if direction[i] > 0 else lower[i]
            if (wall - point[i]) / direction[i] <= length:
                point[i], free[i] = wall, False
            else:
                point[i] = min(max(point[i] + length * direction[i], lower[i]), upper[i])


@kernel
def _change(matrix: Floats, slopes: Floats, point: Floats, trial: Floats) -> float:
    """How much the quadratic rises from `point` to `trial`."""
    change = 0.0
    for i in range(len(point)):
        if trial[i] != point[i]:
            bent = 0.0
            for j in range(len(point)):
                bent += matrix[i, j] * (trial[j] - point[j])
            change += (slopes[i] + bent / 2) * (trial[i] - point[i])
    return change


@kernel
def _normalize(point: Floats) -> None:
    total = point.sum()
    for i in range(len(point)):
        point[i] /= total

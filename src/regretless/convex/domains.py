"""The convex sets that a learner picks its points from."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import finite, finite_array, positive, whole
from regretless.base.saving import Saveable
from regretless.convex import mirror_maps, quadratic, solver

MAX_DIMENSION = 10**8
# How far outside a domain rounding may leave a point, as a share of the point's size.
SLACK = 1e-9


class Domain(Saveable):
    """A closed convex set: the points from `lower` to `upper` that meet the constraints.

    To add one, pass its bounds to this constructor and override `inequalities` or `equalities`.
    The other methods use the general solver; override them where you know a closed form.
    """

    def __init__(self, lower: ArrayLike, upper: ArrayLike, dimension: int | None = None) -> None:
        self.lower, self.upper = _bounds(lower, upper, dimension)
        self.dimension = len(self.lower)

    def __init_subclass__(cls) -> None:
        """A set with new constraints must not inherit closed forms that ignore them."""
        super().__init_subclass__()
        if vars(cls).keys() & {"inequalities", "equalities"}:
            for name in {"project", "minimize_linear", "minimize_quadratic"} - vars(cls).keys():
                setattr(cls, name, getattr(Domain, name))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.dimension})"

    def inequalities(self, point: Floats) -> tuple[Floats, Floats]:
        """The values of smooth convex functions that must be at most 0, and a gradient a row."""
        return np.empty(0), np.empty((0, self.dimension))

    def equalities(self, point: Floats) -> tuple[Floats, Floats]:
        """The values of independent affine functions that must be 0, and a gradient a row."""
        return np.empty(0), np.empty((0, self.dimension))

    def contains(self, point: ArrayLike, slack: float = SLACK) -> bool:
        """Whether `point` is in the set, give or take `slack` times its size."""
        point = self._checked(point)
        margin = slack * max(np.abs(point).max(), min(1.0, (self.upper - self.lower).max()))
        excess, normals = self.inequalities(point)
        errors, planes = self.equalities(point)
        return bool(
            (point >= self.lower - margin).all()
            and (point <= self.upper + margin).all()
            and (excess <= margin * np.abs(normals).sum(axis=1)).all()
            and (np.abs(errors) <= margin * np.abs(planes).sum(axis=1)).all()
        )

    def extent(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each coordinate, or bounds on them."""
        return self.lower, self.upper

    def diameter(self) -> float:
        """The greatest Euclidean distance between two points, or a bound on it."""
        lower, upper = self.extent()
        return math.hypot(*(upper - lower))

    def project(self, point: ArrayLike) -> Floats:
        """The point of the set that is nearest to `point`."""
        aim = self._checked(point)
        if self.contains(aim, slack=0.0):
            return aim.copy()
        return solver.minimize(lambda x: (float((x / 2 - aim) @ x), x - aim), self, aim)

    def minimize_linear(self, vector: Floats) -> Floats | None:
        """A point where `vector @ x` is least; None if it falls for ever."""
        return solver.minimize(
            lambda x: (float(vector @ x), vector), self, np.zeros(self.dimension)
        )

    def minimize_quadratic(self, matrix: Floats, vector: Floats, start: Floats) -> Floats | None:
        """A point where x'Ax/2 + b'x is least; None if it falls for ever. `start` is in the set."""

        def objective(x: Floats) -> tuple[float, Floats]:
            bent = matrix @ x
            return float((bent / 2 + vector) @ x), bent + vector

        return solver.minimize(objective, self, start)

    def _checked(self, point: ArrayLike) -> Floats:
        array = np.asarray(point, np.float64)
        if array.shape != self.lower.shape:
            raise ValueError(f"point must have shape {self.lower.shape}, not {array.shape}.")
        return array


class Simplex(Domain):
    """The `n` weights that are at least 0 and sum to 1.

    >>> Simplex(3).project([1, 0.5, -1]).tolist()
    [0.75, 0.25, 0.0]
    """

    def __init__(self, n: int) -> None:
        super().__init__(0.0, 1.0, n)

    def equalities(self, point: Floats) -> tuple[Floats, Floats]:
        return np.array([point.sum() - 1]), np.ones((1, self.dimension))

    def diameter(self) -> float:
        return math.sqrt(2)

    def project(self, point: ArrayLike) -> Floats:
        nearest = np.empty(self.dimension)
        mirror_maps.project_on_simplex(self._checked(point), nearest)
        return nearest

    def minimize_linear(self, vector: Floats) -> Floats:
        return np.where(np.arange(self.dimension) == vector.argmin(), 1.0, 0.0)

    def minimize_quadratic(self, matrix: Floats, vector: Floats, start: Floats) -> Floats:
        return quadratic.minimize_on_simplex(matrix, vector, start)


class Box(Domain):
    """The points from `lower` to `upper` in each coordinate. An end may be infinite.

    A single number stands for every coordinate: `Box(-1, 1, dimension=5)`, `Box(0, [1, 2])`.
    """

    def __repr__(self) -> str:
        ends = (np.array2string(end, separator=", ", threshold=6) for end in self.extent())
        return f"Box({', '.join(ends)})"

    def project(self, point: ArrayLike) -> Floats:
        nearest = np.empty(self.dimension)
        mirror_maps.clip(self._checked(point), self.lower, self.upper, nearest)
        return nearest

    def minimize_linear(self, vector: Floats) -> Floats | None:
        idle = np.clip(0.0, self.lower, self.upper)
        corner = np.select([vector > 0, vector < 0], [self.lower, self.upper], idle)
        return corner if np.isfinite(corner).all() else None

    def minimize_quadratic(self, matrix: Floats, vector: Floats, start: Floats) -> Floats | None:
        return quadratic.minimize_on_box(matrix, vector, self.lower, self.upper, start)


class Space(Box):
    """Every point with `n` coordinates."""

    def __init__(self, n: int) -> None:
        super().__init__(-math.inf, math.inf, n)

    __repr__ = Domain.__repr__


class Ball(Domain):
    """The points with `n` coordinates whose l_p norm is at most `radius`, for a `p` above 1."""

    def __init__(self, n: int, radius: float = 1.0, p: float = 2.0) -> None:
        self.radius, self.p = positive(radius, "radius"), finite(p, "p")
        if self.p <= 1:
            raise ValueError(f"p must be above 1, not {self.p:g}. For p = 1, use a Polytope.")
        super().__init__(-self.radius, self.radius, n)

    def __repr__(self) -> str:
        order = "" if self.p == 2 else f", p={self.p:g}"
        return f"Ball({self.dimension}, radius={self.radius:g}{order})"

    def inequalities(self, point: Floats) -> tuple[Floats, Floats]:
        gradient = np.empty(len(point))
        mirror_maps.norm_gradient(point, self.p, gradient)
        return np.array([gradient @ point - self.radius**2]) / 2, gradient[None]

    def diameter(self) -> float:
        return 2 * self.radius * math.pow(self.dimension, max(0.0, 1 / 2 - 1 / self.p))

    def project(self, point: ArrayLike) -> Floats:
        if self.p != 2:
            return super().project(point)
        nearest = np.empty(self.dimension)
        mirror_maps.scale_into_ball(self._checked(point), self.radius, 2.0, nearest)
        return nearest

    def minimize_linear(self, vector: Floats) -> Floats:
        point = np.empty(len(vector))
        mirror_maps.norm_gradient(-vector, self.p / (self.p - 1), point)
        return point * (self.radius / (mirror_maps.norm(point, self.p) or 1.0))

    def minimize_quadratic(self, matrix: Floats, vector: Floats, start: Floats) -> Floats | None:
        if self.p != 2:
            return super().minimize_quadratic(matrix, vector, start)
        return quadratic.minimize_on_ball(matrix, vector, self.radius)


class Polytope(Domain):
    """The points with `matrix @ x <= vector`, from `lower` to `upper`.

    `equalities=(E, f)` adds `E @ x == f`. Weights of which the first two hold at most a half:

    >>> capped = Polytope([[1, 1, 0]], [0.5], lower=0, equalities=([[1, 1, 1]], [1]))
    >>> capped.project([0.5, 0.5, 0]).round(9).tolist()
    [0.25, 0.25, 0.5]
    """

    def __init__(
        self,
        matrix: ArrayLike,
        vector: ArrayLike,
        *,
        lower: ArrayLike = -math.inf,
        upper: ArrayLike = math.inf,
        equalities: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> None:
        self.matrix = finite_array(matrix, "matrix", (None, None)).copy()
        self.vector = finite_array(vector, "vector", (len(self.matrix),)).copy()
        super().__init__(lower, upper, self.matrix.shape[1])
        planes, levels = equalities or (np.empty((0, self.dimension)), np.empty(0))
        self.planes = finite_array(planes, "the equalities' matrix", (None, self.dimension))
        self.levels = finite_array(levels, "the equalities' vector", (len(self.planes),))
        self.ends: tuple[Floats, Floats] | None = None
        self.minimize_linear(np.zeros(self.dimension))  # refuses an empty set
        # The solver needs independent equalities.
        mix, strengths, _ = np.linalg.svd(self.planes, full_matrices=False)
        mix = mix.T[strengths > 1e-13 * strengths.max(initial=0)]
        self.planes, self.levels = mix @ self.planes, mix @ self.levels

    def __repr__(self) -> str:
        return f"Polytope({len(self.matrix)} inequalities in {self.dimension} dimensions)"

    def inequalities(self, point: Floats) -> tuple[Floats, Floats]:
        return self.matrix @ point - self.vector, self.matrix

    def equalities(self, point: Floats) -> tuple[Floats, Floats]:
        return self.planes @ point - self.levels, self.planes

    def extent(self) -> tuple[Floats, Floats]:
        def least(direction: Floats) -> float:
            point = self.minimize_linear(direction)
            return -math.inf if point is None else float(direction @ point)

        if self.ends is None:
            axes = np.eye(self.dimension)
            self.ends = np.array([*map(least, axes)]), -np.array([*map(least, -axes)])
        return self.ends

    def minimize_linear(self, vector: Floats) -> Floats | None:
        from scipy.optimize import linprog

        bounds: Any = np.column_stack([self.lower, self.upper])
        costs = vector / (np.abs(vector).max() or 1.0)
        constraints = self.matrix, self.vector, self.planes, self.levels, bounds
        # Presolve cannot tell an empty set from an objective that falls for ever.
        found = linprog(costs, *constraints, options={"presolve": False})
        if found.status == 2:
            raise ValueError("The polytope is empty: no point meets all of its constraints.")
        if found.status not in (0, 3):
            raise ValueError(f"The linear program on the polytope failed: {found.message}")
        return found.x if found.status == 0 else None


def _bounds(lower: ArrayLike, upper: ArrayLike, dimension: int | None) -> tuple[Floats, Floats]:
    shape = (1,) if dimension is None else (whole(dimension, "The dimension", 1, MAX_DIMENSION),)
    try:
        ends = np.asarray(lower, dtype=float), np.asarray(upper, dtype=float)
        if dimension is None:
            shape = np.broadcast_shapes(shape, *(end.shape for end in ends))[:1]
        low, high = (np.broadcast_to(end, shape).copy() for end in ends)
    except (TypeError, ValueError):
        raise ValueError(
            "lower and upper must each be a number, or a list of one number for each coordinate."
        ) from None
    if not len(low):
        raise ValueError("A domain needs at least one coordinate.")
    if (empty := ~(low <= high) | (low == math.inf) | (high == -math.inf)).any():
        i = empty.argmax()
        raise ValueError(f"The domain is empty: coordinate {i} runs from {low[i]} to {high[i]}.")
    return low, high

"""The probability that each arm's posterior draw is the largest.

That is the integral of f_i(x) times the product of F_j(x) over the other arms. It is taken from
the top down, in pieces that adapt to the posteriors in reach. Each F_j comes from integrating f_j
along the way, so the work grows only in proportion to the arms.
"""

import math

import numpy as np
from numpy.polynomial import legendre

from regretless.bandits.posteriors import Betas, Normals, Posteriors
from regretless.base.arrays import Floats
from regretless.kernel import compiled, exp, kernel

POINTS = 16
NEGLIGIBLE = 36.0  # a density this far below its peak, in logarithms, holds no mass worth counting
MOST_BEND, MOST_TILT = 6.0, 20.0  # of a log-density over one piece
TOLERANCE = 1e-13
TINY = 1e-300


def _rule() -> tuple[Floats, Floats, Floats]:
    """Gauss and Legendre's nodes and weights on [0, 1], and the weights up to each node."""
    nodes, weights = legendre.leggauss(POINTS)
    series = np.linalg.inv(legendre.legvander(nodes, POINTS - 1))
    partial = legendre.legval(nodes, legendre.legint(series, lbnd=-1))
    return (nodes + 1) / 2, weights / 2, np.ascontiguousarray(partial / 2)


NODES, WEIGHTS, PARTIAL_WEIGHTS = _rule()


def chances(posteriors: Posteriors, allowed: Floats | None = None) -> Floats:
    """Each arm's chance of the largest draw among those allowed, to about 1e-12."""
    arms = np.arange(posteriors.arms()) if allowed is None else np.flatnonzero(allowed)
    integrate = _for_betas if isinstance(posteriors, Betas) else _for_normals
    result = np.zeros(posteriors.arms())
    result[arms] = integrate(posteriors[0][arms], posteriors[1][arms])
    return result


@compiled
def _for_betas(successes: Floats, failures: Floats) -> Floats:
    return _integrate(Betas(successes, failures, 1.0, 1.0, False))


@compiled
def _for_normals(precisions: Floats, totals: Floats) -> Floats:
    # Measured from the surest of the high arms, where the finest steps are needed.
    origin, highest = 0.0, -math.inf
    for arm in range(len(totals)):
        mean = totals[arm] / precisions[arm]
        low = mean - 8.0 / math.sqrt(precisions[arm])
        if low > highest:
            origin, highest = mean, low
    for arm in range(len(totals)):
        totals[arm] = (totals[arm] / precisions[arm] - origin) * precisions[arm]
    return _integrate(Normals(precisions, totals, 1.0, 0.0, 1.0))


@kernel
def _integrate(posteriors: Posteriors) -> Floats:
    arms = posteriors.arms()
    shapes, tangents = np.empty((arms, 3)), np.empty((arms, 2))
    below, masses, gains, result = np.empty(arms), np.empty(arms), np.empty(arms), np.empty(arms)
    hazards, scratch = np.empty((arms, POINTS)), np.empty((4, POINTS))
    for arm in range(arms):
        shapes[arm, 0], shapes[arm, 1], shapes[arm, 2] = posteriors.shape(arm)
        below[arm], result[arm] = 1.0, TINY  # an arm that was drawn is never logged as impossible
    x, width = _top(posteriors, shapes)
    remaining = 1.0
    while remaining > TOLERANCE:
        width = _fit(posteriors, shapes, x, min(2.0 * width, posteriors.smooth_span(x)), tangents)
        if width == 0:
            break
        while True:
            _cover(posteriors, shapes, tangents, below, x, width, hazards, scratch, masses, gains)
            left, gained = 1.0, 0.0
            for arm in range(arms):
                left *= below[arm] - masses[arm]
                gained += gains[arm]
            # The chance that the largest draw lies in this piece is known twice over.
            if abs(remaining - left - gained) <= TOLERANCE + 4e-16 * arms or x - width / 4 == x:
                break
            width = x - (x - width / 2)
        for arm in range(arms):
            below[arm] -= masses[arm]
            result[arm] += gains[arm]
        x, remaining = x - width, left
    total = 0.0
    for arm in range(arms):
        total += result[arm]
    for arm in range(arms):
        result[arm] /= total
    return result


@kernel
def _top(posteriors: Posteriors, shapes: Floats) -> tuple[float, float]:
    """A point above all the mass, and the spread of the arm that reaches it."""
    top, width = -math.inf, 0.0
    for arm in range(len(shapes)):
        mode, weight, spread = shapes[arm, 0], shapes[arm, 1], math.exp(-shapes[arm, 2])
        reach = max(top - mode, 0.0)
        while weight * posteriors.divergence(mode, reach) < NEGLIGIBLE:
            reach += 0.5 * min(spread, posteriors.smooth_span(reach))
            top, width = mode + reach, spread
    return top, width


@kernel
def _fit(posteriors: Posteriors, shapes: Floats, x: float, width: float, tangents: Floats) -> float:
    """How far below `x`, up to `width`, all densities are tame, or 0 if one has run out.

    `tangents` gets each log-density and its slope at `x`; the former is -inf if it can be ignored.
    """
    bend = posteriors.divergence(x, -width)
    for arm in range(len(shapes)):
        mode, weight = shapes[arm, 0], shapes[arm, 1]
        fall = weight * posteriors.divergence(mode, x - mode)
        if x < mode and fall > NEGLIGIBLE:
            return 0.0
        slope = -weight * posteriors.rise(mode, x - mode)
        tangents[arm, 0], tangents[arm, 1] = shapes[arm, 2] - fall, slope
        while True:
            if x - width > mode and fall + slope * width + weight * bend > NEGLIGIBLE:
                tangents[arm, 0] = -math.inf
                break
            if weight * bend <= MOST_BEND and abs(slope) * width <= MOST_TILT:
                break
            width *= 0.75
            bend = posteriors.divergence(x, -width)
    return x - (x - width)


@kernel
def _cover(
    posteriors: Posteriors,
    shapes: Floats,
    tangents: Floats,
    below: Floats,
    x: float,
    width: float,
    hazards: Floats,
    scratch: Floats,
    masses: Floats,
    gains: Floats,
) -> None:
    """For the piece under `x`: each arm's mass in it, and its chance of winning from there."""
    bends, product, densities, levels = scratch[0], scratch[1], scratch[2], scratch[3]
    for node in range(POINTS):
        bends[node], product[node] = posteriors.divergence(x, -width * NODES[node]), WEIGHTS[node]
    for arm in range(len(below)):
        height, slope, weight = tangents[arm, 0], tangents[arm, 1], shapes[arm, 1]
        masses[arm] = gains[arm] = 0.0
        if height == -math.inf:
            continue
        for node in range(POINTS):
            exponent = height - slope * width * NODES[node] - weight * bends[node]
            densities[node], levels[node] = width * exp(exponent), below[arm]
        for source in range(POINTS):
            density = densities[source]
            masses[arm] += WEIGHTS[source] * density
            for node in range(POINTS):
                levels[node] -= PARTIAL_WEIGHTS[source, node] * density
        for node in range(POINTS):
            level = max(levels[node], 1e-30)
            product[node] *= level
            hazards[arm, node] = densities[node] / level
    for arm in range(len(below)):
        if tangents[arm, 0] > -math.inf:
            for node in range(POINTS):
                gains[arm] += hazards[arm, node] * product[node]

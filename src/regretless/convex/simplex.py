"""The regularized leader on the simplex, for the entropy and Tsallis regularizers.

Full-information learners and bandits share these, alone or in lanes. Coordinates where
`allowed` is 0 get no weight.
"""

import math

from regretless.base.arrays import Floats
from regretless.kernel import any_of, entry, exp, fma, kernel, maximum, minimum, sqrt, where

REACH = 2e-3  # the share of z within which its series is good to 1e-12
MOST_STEPS = 100


@kernel
def lowest(losses: Floats, allowed: Floats | None = None) -> float:
    least = math.inf
    for i in range(len(losses)):
        least = where(entry(allowed, i, 1.0) > 0, minimum(losses[i], least), least)
    return least


@kernel
def softmax(losses: Floats, rate: float, weights: Floats, allowed: Floats | None = None) -> float:
    """Fill `weights` with the distribution proportional to exp(-rate * losses).

    Returns the sum of exp(-rate * (losses - lowest loss)), by which they were divided.
    """
    least, total = lowest(losses, allowed), 0.0
    for i in range(len(losses)):
        weights[i] = where(entry(allowed, i, 1.0) > 0, exp(rate * (least - losses[i])), 0.0)
        total += weights[i]
    share = 1.0 / total
    for i in range(len(losses)):
        weights[i] *= share
    return total


@kernel
def tsallis(
    losses: Floats, rate: float, weights: Floats, start: float, allowed: Floats | None = None
) -> float:
    """Fill `weights` with the minimizer of rate * p.losses - 4 sum sqrt(p).

    That is p_i = 1 / (rate (L_i - min L) / 2 + z)^2, for the z >= 1 at which they sum to 1.
    Returns z, which makes a good `start` next time; the first time, pass 1.
    """
    least, total = lowest(losses, allowed), 0.0
    level = tsallis_level(losses, rate, least, start, weights, allowed)[0]
    for i in range(len(losses)):
        root = 1.0 / fma(0.5 * rate, losses[i] - least, level)
        weights[i] = where(entry(allowed, i, 1.0) > 0, root * root, 0.0)
        total += weights[i]
    share = 1.0 / total
    for i in range(len(losses)):
        weights[i] *= share
    return level


@kernel
def tsallis_level(
    losses: Floats, rate: float, least: float, start: float, sums: Floats, allowed: Floats | None
) -> tuple[float, float, float]:
    """The z of `tsallis`, at which the weights sum to 1 within 1e-12. `least` is min L.

    From a `start` within 0.2% of z, it takes one pass over the losses. Returns z, the trial value
    of the last pass, and the sum of p^1.5 there. `sums` gets that pass's running sums of p.
    """
    trial = start
    for _ in range(MOST_STEPS):
        total = third = fourth = fifth = sixth = 0.0  # sums of powers of sqrt(p)
        for i in range(len(losses)):
            root = 1.0 / fma(0.5 * rate, losses[i] - least, trial)
            root = where(entry(allowed, i, 1.0) > 0, root, 0.0)
            square = root * root
            cube = square * root
            total, third = total + square, third + cube
            fourth, fifth = fma(square, square, fourth), fma(square, cube, fifth)
            sixth = fma(cube, cube, sixth)
            sums[i] = total
        inverse = 1.0 / third
        step = 0.5 * (total - 1.0) * inverse
        near = abs(step) <= REACH * trial
        if not any_of(where(near, False, True)):  # NaN is never near
            # The total's Taylor series in z, reverted to the fourth power of Newton's step.
            a, b, c = 1.5 * fourth * inverse, 2.0 * fifth * inverse, 2.5 * sixth * inverse
            series = fma(fma(5.0 * a, fma(a, a, -b), c), step, fma(2.0 * a, a, -b))
            return (
                maximum(fma(fma(fma(series, step, a), step, 1.0), step, trial), 1.0),
                trial,
                third,
            )
        # Newton's step on total**-0.5, which is concave in z and nearly linear.
        trial = where(near, trial, maximum(trial + total * (sqrt(total) - 1.0) * inverse, 1.0))
    raise ArithmeticError("The Tsallis normalizer did not converge.")

"""The regularized leader on the simplex, for the entropy and Tsallis regularizers.

Full-information learners and bandits share these, alone or in lanes. Coordinates where
`allowed` is 0 get no weight.
"""

import math

from regretless.base.arrays import Floats
from regretless.kernel import any_of, entry, exp, fma, kernel, maximum, minimum, sqrt, where

TOLERANCE = 1e-12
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
    least, level = lowest(losses, allowed), start
    for _ in range(MOST_STEPS):
        total = slope = 0.0
        for i in range(len(losses)):
            root = 1.0 / fma(0.5 * rate, losses[i] - least, level)
            root = where(entry(allowed, i, 1.0) > 0, root, 0.0)
            weights[i] = root * root
            total += weights[i]
            slope = fma(weights[i], root, slope)
        settled = abs(total - 1.0) <= TOLERANCE
        if not any_of(where(settled, False, True)):  # NaN never settles
            share = 1.0 / total
            for i in range(len(losses)):
                weights[i] *= share
            return level
        # Newton's step on total**-0.5, which is concave in z and nearly linear.
        level = where(settled, level, maximum(level + total * (sqrt(total) - 1.0) / slope, 1.0))
    raise ArithmeticError("The Tsallis normalizer did not converge.")

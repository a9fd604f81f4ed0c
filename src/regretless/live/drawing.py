"""Forced exploration, and the draw itself."""

import math

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Floats
from regretless.kernel import compiled, uniform


@compiled
def mix_and_draw(
    chances: Floats, allowed: NDArray[np.uint8], explore: float, key: int, round: int
) -> int:
    """Mix forced exploration into `chances`, in place, and draw an arm from the result.

    The result is -1 if `chances` is no distribution on the allowed arms.
    """
    total, count = 0.0, 0
    for arm in range(len(chances)):
        if allowed[arm]:
            total += chances[arm] if chances[arm] >= 0 else math.nan
            count += 1
    if not 0 < total < math.inf:
        return -1
    drawn, left = -1, uniform(key, round)
    for arm in range(len(chances)):
        mixed = (1 - explore) * (chances[arm] / total) + explore / count
        chances[arm] = min(mixed, 1.0) if allowed[arm] else 0.0
        if left > 0 and chances[arm] > 0:
            drawn = arm
            left -= chances[arm]
    return drawn

"""Two tables that are read and written together, at each run's own row.

Short tables are visited row by row under a mask. Here both share the one pass, and the masks.
"""

from regretless.base.arrays import Floats
from regretless.kernel.inlining import kernel
from regretless.kernel.primitives import where

FEW_ROWS = 12


@kernel
def pair_at(firsts: Floats, seconds: Floats, index: int) -> tuple[float, float]:
    if len(firsts) > FEW_ROWS:
        return firsts[index], seconds[index]
    first, second = firsts[0], seconds[0]
    for row in range(1, len(firsts)):
        first = where(index == row, firsts[row], first)
        second = where(index == row, seconds[row], second)
    return first, second


@kernel
def put_pair(firsts: Floats, seconds: Floats, index: int, first: float, second: float) -> None:
    if len(firsts) > FEW_ROWS:
        firsts[index], seconds[index] = first, second
        return
    for row in range(len(firsts)):
        firsts[row] = where(index == row, first, firsts[row])
        seconds[row] = where(index == row, second, seconds[row])

"""Drawing by weight, from running sums that a pass over the arms has left behind."""

from regretless.base.arrays import Floats
from regretless.kernel import kernel, minimum, where

MOST_SCANNED = 16  # up to so many sums, reading all is quicker than halving


@kernel
def search(sums: Floats, share: float) -> int:
    """The first index at which the running `sums` reach `share` of their total."""
    last, stride, index = len(sums) - 1, 1, 0
    target = share * sums[last]
    while stride * MOST_SCANNED <= last:
        stride *= 2
    for i in range(stride - 1, last, stride):
        index += where(sums[i] < target, stride, 0)
    while stride > 1:
        stride //= 2
        index += where(sums[minimum(index + (stride - 1), last)] < target, stride, 0)
    return index

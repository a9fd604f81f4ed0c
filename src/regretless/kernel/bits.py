"""Sets of up to 63 small numbers, as the bits of an integer."""

from regretless.kernel.inlining import kernel
from regretless.kernel.lanes import INTEGER, intrinsic
from regretless.kernel.primitives import alike, primitive, where

MOST_BITS = 63


@primitive(alike(INTEGER), intrinsic("ctpop"))
def count_bits(bits: int) -> int:
    return int(bits).bit_count()


@kernel
def nth_bit(bits: int, n: int, width: int) -> int:
    """The place of the set bit that has `n` set bits below it. All lie below the place `width`."""
    place = 0
    for halving in range(6):
        if 32 >> halving < width:
            further = place + (32 >> halving)
            place = where(count_bits(bits & ((-1 << further) ^ -1)) <= n, further, place)
    return place

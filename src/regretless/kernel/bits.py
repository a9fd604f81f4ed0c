"""Sets of up to 63 small numbers, as the bits of an integer."""

from regretless.kernel.inlining import kernel
from regretless.kernel.lanes import INTEGER, intrinsic
from regretless.kernel.primitives import alike, primitive, where

MOST_BITS = 63


@primitive(alike(INTEGER), intrinsic("ctpop"))
def count_bits(bits: int) -> int:
    return int(bits).bit_count()


@kernel
def lowest_bit(bits: int) -> int:
    """The place of the lowest set bit."""
    return count_bits((bits - 1) & (bits ^ -1))


@kernel
def nth_bit(bits: int, n: int) -> int:
    """The place of the set bit that has `n` set bits below it."""
    place = 0
    for halving in range(6):
        further = place + (32 >> halving)
        place = where(count_bits(bits & ((-1 << further) ^ -1)) <= n, further, place)
    return place

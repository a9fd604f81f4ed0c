"""exp and log from arithmetic alone, so that they run in lanes, good to about 3e-16."""

import math

from regretless.kernel.inlining import kernel
from regretless.kernel.primitives import fma, from_bits, maximum, to_bits, where

LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first multiplies exactly
LOG2_E = 1 / math.log(2)
ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a biased exponent in the low bits
UNDERFLOW = -708.0
ROOT_HALF_BITS = to_bits(math.sqrt(0.5))


@kernel
def exp(x: float) -> float:
    """e**x for x up to 709; 0 from -708 down."""
    shifted = fma(maximum(x, UNDERFLOW), LOG2_E, ROUNDER)
    twos = shifted - ROUNDER
    r = fma(twos, -LN2_LOW, fma(twos, -LN2_HIGH, maximum(x, UNDERFLOW)))
    # Taylor's series to r**12, by Estrin's scheme, which shortens the chain of steps.
    r2 = r * r
    r4 = r2 * r2
    low = fma(fma(r, 1 / 120, 1 / 24), r2, fma(r, 1 / 6, 1 / 2))
    middle = fma(fma(r, 1 / 362880, 1 / 40320), r2, fma(r, 1 / 5040, 1 / 720))
    high = fma(r2, 1 / 479001600, fma(r, 1 / 39916800, 1 / 3628800))
    tail = fma(fma(high, r4, middle), r4, low)
    power = where(x > UNDERFLOW, from_bits(to_bits(shifted) << 52), 0.0)
    return fma(fma(tail, r2, r), power, power)


@kernel
def log(x: float) -> float:
    """The natural logarithm of a finite x of at least 2.3e-308."""
    twos = (to_bits(x) - ROOT_HALF_BITS) >> 52
    mantissa = from_bits(to_bits(x) - (twos << 52))  # from sqrt(1/2) to sqrt(2)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    # ln(mantissa) = 2 artanh(s), again in two halves.
    s2 = s * s
    s4 = s2 * s2
    even = fma(fma(fma(fma(s4, 2 / 19, 2 / 15), s4, 2 / 11), s4, 2 / 7), s4, 2 / 3)
    odd = fma(fma(fma(s4, 2 / 17, 2 / 13), s4, 2 / 9), s4, 2 / 5)
    tail = fma(s * s2, fma(odd, s2, even), twos * LN2_LOW)
    return fma(twos, LN2_HIGH, fma(s, 2.0, tail))

"""Random draws as pure functions of a key and a counter.

There is no generator to carry or save, and a draw cannot depend on lanes, threads or workers.
"""

import hashlib
import math

from regretless.kernel.elementary import log
from regretless.kernel.inlining import kernel
from regretless.kernel.primitives import fma, from_bits, shift_right, sqrt, to_bits, wrapping_fma

# SplitMix64 (Steele, Lea and Flood 2014), as signed integers.
GOLDEN = 0x9E3779B97F4A7C15 - 2**64
MIX_1 = 0xBF58476D1CE4E5B9 - 2**64
MIX_2 = 0x94D049BB133111EB - 2**64
ONE_BITS = to_bits(1.0)
SECOND_DRAW = 2**62  # added to a counter, where one result needs two draws


def stream_key(seed: int, purpose: str) -> int:
    """A key that is unrelated to that of any other seed or purpose."""
    digest = hashlib.blake2b(f"{seed}/{purpose}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


@kernel
def random_bits(key: int, counter: int) -> int:
    """Draw number `counter` of the stream `key`, as 64 bits. They can key another stream."""
    z = wrapping_fma(wrapping_fma(counter, GOLDEN, 0), 1, key)
    z = wrapping_fma(z ^ shift_right(z, 30), MIX_1, 0)
    z = wrapping_fma(z ^ shift_right(z, 27), MIX_2, 0)
    return z ^ shift_right(z, 31)


@kernel
def uniform(key: int, counter: int) -> float:
    """The same draw as a number strictly between 0 and 1."""
    return from_bits(shift_right(random_bits(key, counter), 12) | ONE_BITS) - (1.0 - 2.0**-53)


@kernel
def normal(key: int, counter: int) -> float:
    """A standard normal draw, by Box and Muller's method."""
    radius = sqrt(-2.0 * log(uniform(key, counter)))
    return radius * sine(math.pi * (uniform(key, counter + SECOND_DRAW) - 0.5))


@kernel
def sine(x: float) -> float:
    """Taylor's series to x**19, for x within pi/2 of 0."""
    x2 = x * x
    series = fma(x2, -1 / 121645100408832000, 1 / 355687428096000)
    series = fma(fma(fma(series, x2, -1 / 1307674368000), x2, 1 / 6227020800), x2, -1 / 39916800)
    series = fma(fma(fma(fma(series, x2, 1 / 362880), x2, -1 / 5040), x2, 1 / 120), x2, -1 / 6)
    return fma(series * x2, x, x)

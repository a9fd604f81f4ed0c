"""Numbers and feature names in bytes. The text always ends with a line end, which stops a scan.

The hash is part of the stored format: a saved model's weights lie where it put them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Ints
from regretless.kernel import compiled, kernel
from regretless.kernel.primitives import shift_right, wrapping_fma
from regretless.sequential.training.examples import Slots

Bytes = NDArray[np.uint8]

SPACE, BAR, COLON, POINT, PLUS, MINUS, ZERO, LOWER_E = b" |:.+-0e"
MULTIPLIER = 0x5851F42D4C957F2D
FULL_MANTISSA = 10**17
MAX_EXPONENT = 300
POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(MAX_EXPONENT + 1)])


@kernel
def byte_at(text: Bytes, at: int) -> int:
    return int(np.int64(text[np.uint64(at)]))


@kernel
def ends_word(byte: int) -> bool:
    return (byte <= SPACE) | (byte == BAR)


@kernel
def is_digit(byte: int) -> bool:
    return (byte >= ZERO) & (byte <= ZERO + 9)


@kernel
def read_digits(text: Bytes, at: int, number: int) -> tuple[int, int, int]:
    """Append digits to `number`. Also gives where they end, and how many found no room."""
    while is_digit(byte_at(text, at)) and number < FULL_MANTISSA:
        number = 10 * number + (byte_at(text, at) - ZERO)
        at += 1
    full = at
    while is_digit(byte_at(text, at)):
        at += 1
    return number, at, at - full


@kernel
def read_sign(text: Bytes, at: int) -> tuple[int, int]:
    byte = byte_at(text, at)
    return 1 - 2 * (byte == MINUS), at + ((byte == MINUS) | (byte == PLUS))


@kernel
def read_number(text: Bytes, start: int) -> tuple[float, int]:
    """The number that the word at `start` spells, or NaN, and where the reading stopped."""
    sign, first = read_sign(text, start)
    mantissa, at, exponent = read_digits(text, first, 0)
    digits = at - first
    if byte_at(text, at) == POINT:
        first = at + 1
        mantissa, at, dropped = read_digits(text, first, mantissa)
        digits += at - first
        exponent -= at - first - dropped
    if byte_at(text, at) | SPACE == LOWER_E:  # in either case
        direction, first = read_sign(text, at + 1)
        power, at, _ = read_digits(text, first, 0)
        exponent += direction * power
        digits *= at > first
    is_number = (digits > 0) & ends_word(byte_at(text, at))
    return _scaled(sign * mantissa, exponent) if is_number else math.nan, at


@kernel
def _scaled(mantissa: int, exponent: int) -> float:
    if exponent < -MAX_EXPONENT:
        return 0.0
    scale = float(POWERS_OF_TEN[min(abs(exponent), MAX_EXPONENT)])
    return mantissa / scale if exponent < 0 else mantissa * scale


@kernel
def hash_bytes(text: Bytes, start: int, end: int, seed: int) -> int:
    code = seed + 1
    for at in range(start, end):
        code = wrapping_fma(code, MULTIPLIER, byte_at(text, at))
    return mixed(code)


@kernel
def mixed(code: int) -> int:
    code = wrapping_fma(code ^ shift_right(code, 32), MULTIPLIER, 0)
    code = wrapping_fma(code ^ shift_right(code, 29), MULTIPLIER, 0)
    return shift_right(code, 24)


@kernel
def name_end(text: Bytes, at: int) -> int:
    while not (ends_word(byte_at(text, at)) | (byte_at(text, at) == COLON)):
        at += 1
    return at


@kernel
def read_name(text: Bytes, start: int, namespace: int, mask: int) -> tuple[int, int, bool]:
    """A feature's slot, where its name ends, and whether it is a whole number.

    Whole numbers that fit the table lie side by side, and so never collide with each other.
    """
    number, at, dropped = read_digits(text, start, 0)
    end = name_end(text, at)
    if end > at or dropped:
        return hash_bytes(text, start, end, namespace) & mask, end, end == at
    code = namespace + number
    return (code if number <= mask else mixed(code)) & mask, end, True


def hash_names(names: list[str], mask: int) -> Slots:
    """The slot of each name, as a word outside any namespace would have."""
    encoded = [name.encode(errors="surrogatepass") for name in names]
    ends = np.cumsum([0, *map(len, encoded)])
    slots = np.empty(len(names), np.uint32)
    _hash_names(np.frombuffer(b"".join(encoded), np.uint8), ends, mask, slots)
    return slots


@compiled
def _hash_names(text: Bytes, ends: Ints, mask: int, slots: Slots) -> None:
    for at in range(len(slots)):
        slots[at] = hash_bytes(text, ends[at], ends[at + 1], 0) & mask

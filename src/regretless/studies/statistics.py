"""Exact figures over any number of runs, in the memory of one block of them."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats

CONFIDENCE = 0.95
DIGIT_BITS = 16
SIGN = np.uint64(1 << 63)


class Estimate(NamedTuple):
    """A mean over runs. One run gives no standard error, and no interval."""

    mean: float
    standard_error: float | None
    runs: int

    @property
    def margin(self) -> float | None:
        """Half the width of Student's 95% interval."""
        error = self.standard_error
        return None if error is None else error * _student(self.runs)

    def to_dict(self) -> dict[str, float | None]:
        mean, margin = self.mean, self.margin
        low, high = (None, None) if margin is None else (mean - margin, mean + margin)
        return {"mean": mean, "standard_error": self.standard_error, "low": low, "high": high}


@functools.cache
def _student(runs: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(runs - 1, (1 + CONFIDENCE) / 2))


class Moments:
    """The mean and spread of each row, over blocks of columns (Chan, Golub and LeVeque 1983)."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, block: Floats) -> None:
        count = block.shape[1]
        mean, offsets = block.sum(axis=1) / count, block - block[:, :1]
        offsets -= offsets.sum(axis=1, keepdims=True) / count
        squares = (offsets * offsets).sum(axis=1)
        if self._count:
            shift, share = mean - self._mean, count / (self._count + count)
            mean = self._mean + shift * share
            squares += self._squares + shift**2 * self._count * share
        self._mean: Floats = mean
        self._squares: Floats = squares
        self._count += count

    def estimates(self) -> list[Estimate]:
        runs = self._count
        return [
            Estimate(
                mean, math.sqrt(squares / (runs - 1)) / math.sqrt(runs) if runs > 1 else None, runs
            )
            for mean, squares in zip(self._mean.tolist(), self._squares.tolist(), strict=True)
        ]


def ranked(blocks: Callable[[], Iterable[Floats]], ranks: list[int]) -> list[float]:
    """The values that would stand at `ranks` if all the blocks were sorted together.

    Each pass over the blocks counts values by their next few bits, and so fixes those bits.

    >>> ranked(lambda: [np.array([3.5, -1.0]), np.array([0.25, -7.0])], [0, 2, 3])
    [-7.0, 0.25, 3.5]
    """
    prefixes, ranks = [0] * len(ranks), list(ranks)
    for shift in range(64 - DIGIT_BITS, -1, -DIGIT_BITS):
        counts = {prefix: np.zeros(2**DIGIT_BITS, np.int64) for prefix in prefixes}
        for block in blocks():
            bits = np.ascontiguousarray(block).view(np.uint64)
            leading = np.where(bits & SIGN, ~bits, bits | SIGN) >> np.uint64(shift)  # in order
            for prefix, tally in counts.items():
                digits = leading[leading >> DIGIT_BITS == prefix] % 2**DIGIT_BITS
                np.add.at(tally, digits.astype(np.intp), 1)
        for at, prefix in enumerate(prefixes):
            digit = int(np.searchsorted(counts[prefix].cumsum(), ranks[at], side="right"))
            ranks[at] -= int(counts[prefix][:digit].sum())
            prefixes[at] = prefix << DIGIT_BITS | digit
    found = np.array(prefixes, np.uint64)
    values: list[float] = np.where(found & SIGN, found ^ SIGN, ~found).view(np.float64).tolist()
    return values

"""Counting pulls by arm, in a way that costs the fastest algorithms little."""

from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Ints
from regretless.kernel import add_at

BITS = 4


class Tally(NamedTuple):
    counts: Ints

    def add(self, round: int, arm: int) -> None:
        add_at(self.counts, arm, 1)

    def settle(self) -> None:
        pass


class PackedTally(NamedTuple):
    """Keeps the last few rounds' counts of all arms in one number, a few bits for each."""

    counts: Ints
    recent: Ints

    def add(self, round: int, arm: int) -> None:
        self.recent[0] += 1 << BITS * arm
        if round % (2**BITS - 1) == 0:
            self.settle()

    def settle(self) -> None:
        recent = self.recent[0]
        for arm in range(len(self.counts)):
            self.counts[arm] += recent >> BITS * arm & (2**BITS - 1)
        self.recent[0] = 0


def tally(arms: int) -> Tally | PackedTally:
    counts = np.zeros(arms, np.int64)
    return PackedTally(counts, np.zeros(1, np.int64)) if BITS * arms < 64 else Tally(counts)

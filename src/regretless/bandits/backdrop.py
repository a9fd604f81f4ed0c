"""What `Adaptive` compares arms against: how widely losses spread, and who was played when."""

import math
from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, fma, kernel, maximum, minimum

MOST_VARIANCE = 0.25  # of a loss in [0, 1]
PRIOR_LOSSES = 8.0  # the spread starts with so many losses of that variance
ERAS_IN_A_DOUBLING = 4
ERAS_KEPT = 16


class Spread(NamedTuple):
    sums: Floats  # of weight, of weight * residual, and of weight * residual²

    def add(self, weight: float, residual: float) -> None:
        self.sums[0] += weight
        self.sums[1] += weight * residual
        self.sums[2] += weight * residual * residual

    def variance(self, unit: float) -> float:
        """The residuals' variance, where a whole loss has the weight `unit`."""
        prior = PRIOR_LOSSES * unit
        share = 1.0 / (self.sums[0] + prior)
        mean, squares = self.sums[1] * share, self.sums[2] + prior * MOST_VARIANCE
        return minimum(fma(squares, share, -mean * mean), MOST_VARIANCE)


def first_spread() -> Spread:
    return Spread(np.zeros(3))


class Eras(NamedTuple):
    """The latest stretches of rounds, each a fifth longer than the one before, in a ring.

    Its runs all learn the same rounds, so they agree on every `any_of` here.
    """

    latest: Floats
    numbers: Floats  # by place in the ring: the era that it holds
    counts: Floats  # its losses
    plays: Floats  # their weight, by arm

    def add(self, round: int, arm: int, weight: float) -> None:
        era = era_of(round)
        place = era % ERAS_KEPT
        if any_of(self.numbers[place] > era):
            return
        if any_of(self.numbers[place] < era):
            self.latest[0] = maximum(self.latest[0], era)
            self.numbers[place], self.counts[place] = era, 0.0
            for i in range(self.plays.shape[1]):
                self.plays[place, i] = 0.0
        self.counts[place] += 1.0
        self.plays[place, arm] += weight

    def recalls(self, round: int) -> bool:
        """Whether `round`'s era is over, and still kept."""
        era = era_of(round)
        return any_of((self.numbers[era % ERAS_KEPT] == era) & (self.latest[0] > era))

    def raise_base(self, round: int, change: float, totals: Floats) -> None:
        """Take from `totals` what a `change` in one loss adds to the base rate of its era."""
        place = era_of(round) % ERAS_KEPT
        rise = change / self.counts[place]
        for i in range(len(totals)):
            totals[i] -= rise * self.plays[place, i]

    def inherit(self, old: "Eras", kept: Ints) -> None:
        self.latest[:], self.numbers[:], self.counts[:] = old.latest, old.numbers, old.counts
        self.plays[:, : len(kept)] = old.plays[:, kept]


def first_eras(arms: int) -> Eras:
    return Eras(np.zeros(1), np.zeros(ERAS_KEPT), np.zeros(ERAS_KEPT), np.zeros((ERAS_KEPT, arms)))


@kernel
def era_of(round: int) -> int:
    return int(ERAS_IN_A_DOUBLING * math.log2(round))

"""Running means with bounds that hold at all times, under adaptive assignment and drift.

Each decision gives a series a guess made beforehand, and a surprise x whose conditional mean is
the truth less that guess. For a stake s, the product of (1 + s x) exp(-s E[x]) is a
supermartingale, so by Ville's inequality it is unlikely ever to grow large. A union over the
stakes and both signs gives the bounds.
"""

import math

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.saving import Saveable

STAKES = 0.5 ** np.arange(1, 17)
SIGNED_STAKES = np.concatenate([STAKES, -STAKES])


class RunningMeans(Saveable):
    def __init__(self, series: int, alpha: float) -> None:
        self.alpha = alpha
        self.counts, self.guesses, self.surprises, self.worst = np.zeros((4, series))
        self.log_wealth = np.zeros((series, len(SIGNED_STAKES)))

    def observe(self, guesses: Floats, reach: Floats, series: Ints, surprises: Floats) -> None:
        """Count decisions, each of which surprises one of the `series` and no other.

        `reach` has a row for each decision and a column for each series: the largest size that a
        surprise could have had, or NaN where the decision does not count.
        """
        counted, width = ~np.isnan(reach), reach.shape[1]
        self.counts[:width] += counted.sum(axis=0)
        self.guesses[:width] += guesses @ counted
        self.worst[:width] = np.fmax(self.worst[:width], np.fmax.reduce(reach, axis=0))
        # A stake that could lose everything is out for good, so clipping it changes nothing.
        gains = np.log1p(np.maximum(surprises[:, None] * SIGNED_STAKES, math.ulp(1) - 1))
        chosen = (series == np.arange(width)[:, None]).astype(float)
        self.surprises[:width] += chosen @ surprises
        self.log_wealth[:width] += chosen @ gains

    def bounds(self, low: float, high: float) -> Floats:
        """A row of (estimate, lower, upper) for each series, from `low` to `high`, or of NaN."""
        counts = np.where(self.counts > 0, self.counts, np.nan)
        shown = (self.log_wealth - math.log(len(SIGNED_STAKES) / self.alpha)) / abs(SIGNED_STAKES)
        shown[self.worst[:, None] * abs(SIGNED_STAKES) >= 1] = -np.inf
        above, below = (half.max(axis=1) for half in np.hsplit(shown, 2))
        sums = self.guesses + np.array([self.surprises, above, -below])
        clipped: Floats = np.clip(sums / counts, low, high).T
        return clipped

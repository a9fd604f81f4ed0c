"""The largest of many posterior draws, exactly, without making most of them.

A threshold lies a little under recent winning draws. The few *contenders*, which often pass it,
are drawn in full. Above it, any other arm's density lies under an exponential tail of mass q < 1.
That arm proposes a draw from the tail with probability q, and keeps it with the ratio of the two
densities, so it passes exactly when, and as, a full draw would. The arms that propose are those
hit by a Poisson process along a line on which each takes the length -ln(1 - q). In the rare
round in which nothing passes, all arms are drawn again, under the threshold.

The threshold decides only the speed: with any value, each arm wins with the right probability.
"""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.posteriors import Posteriors, log1p
from regretless.bandits.sum_tree import SumTree, weight_store
from regretless.bandits.variates import DRAWS_FOR_A_VARIATE
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, exp, log, maximum, minimum, uniform, where

LARGEST_TAIL = 0.7  # an arm with more is a contender
SHORTEST_LENGTH = 1e-30  # since a length of 0 marks a contender
MARGIN = 0.33  # under the lowest recent winner, as a share of its distance from their mean
FIRST_PERIOD, SHORTEST_FULL_PERIOD = 16, 256
DRAWS_FOR_A_PASS = 2**32  # over all arms
THRESHOLD, LOWEST, TOTAL, SEEN, PERIOD = range(5)


class Screen(NamedTuple):
    tuning: Floats  # the threshold; then the winners since it was set, and when it is next due
    tree: SumTree
    lengths: Floats  # what `tree` is loaded from
    slopes: Floats  # of each tail
    contenders: Ints
    size: Ints  # how many of those there are

    def winner(self, posteriors: Posteriors, key: int) -> int:
        top, winner, place = -math.inf, 0, 0
        while any_of(place < self.size[0]):
            arm = self.contenders[place]
            draw = posteriors.draw(arm, key, place * DRAWS_FOR_A_VARIATE)
            leads = (place < self.size[0]) & (draw > top)
            top, winner, place = where(leads, draw, top), where(leads, arm, winner), place + 1
        top, winner = self.challenge(posteriors, key, top, winner)
        if any_of(top <= self.tuning[THRESHOLD]):
            top, winner = self.redraw(posteriors, key, top, winner)
        self.note(posteriors, top)
        return winner

    def challenge(
        self, posteriors: Posteriors, key: int, top: float, winner: int
    ) -> tuple[float, int]:
        """Let the other arms propose. One that is hit twice proposes the same draw again."""
        threshold, total, number = self.tuning[THRESHOLD], self.tree.total[0], -1
        point = -log(uniform(key, number))
        while any_of(point < total):
            found, length = self.tree.find(point)
            arm = minimum(found, len(self.slopes) - 1)
            first = DRAWS_FOR_A_PASS + 2 * arm
            step = -log(uniform(key, first)) / self.slopes[arm]
            leads = (point < total) & (length > 0) & (threshold + step > top)
            if any_of(leads):
                fall = posteriors.weight(arm) * posteriors.divergence(threshold, step)
                leads &= uniform(key, first + 1) < exp(-maximum(fall, 0.0))
                top, winner = where(leads, threshold + step, top), where(leads, arm, winner)
            number -= 1
            point -= log(uniform(key, number))
        return top, winner

    def redraw(
        self, posteriors: Posteriors, key: int, top: float, winner: int
    ) -> tuple[float, int]:
        """In the runs where no arm passed the threshold, draw every arm given that."""
        threshold = self.tuning[THRESHOLD]
        failed = top <= threshold
        top = where(failed, -math.inf, top)
        for arm in range(len(self.slopes)):
            wanted, first = failed, 2 * DRAWS_FOR_A_PASS + arm * DRAWS_FOR_A_VARIATE
            while any_of(wanted):
                draw = posteriors.draw(arm, key, first)
                leads = wanted & (draw <= threshold) & (draw > top)
                top, winner = where(leads, draw, top), where(leads, arm, winner)
                wanted, first = wanted & (draw > threshold), first + DRAWS_FOR_A_PASS
        return top, winner

    def note(self, posteriors: Posteriors, top: float) -> None:
        """Keep track of the winning draws, and now and then move the threshold to suit them."""
        tuning = self.tuning
        tuning[LOWEST] = minimum(top, tuning[LOWEST])
        tuning[TOTAL] += top
        tuning[SEEN] += 1.0
        if any_of(tuning[SEEN] >= tuning[PERIOD]):
            lowest, mean = tuning[LOWEST], tuning[TOTAL] / tuning[SEEN]
            # The last term matters only where rounding has left the draws no spread.
            tuning[THRESHOLD] = lowest - MARGIN * (mean - lowest) - 1e-12 * abs(lowest)
            tuning[LOWEST], tuning[TOTAL], tuning[SEEN] = math.inf, 0.0, 0.0
            longest = max(len(self.slopes) / 6, SHORTEST_FULL_PERIOD)
            tuning[PERIOD] = minimum(2.0 * tuning[PERIOD], longest)
            self.size[0] = 0
            for arm in range(len(self.slopes)):
                self.lengths[arm] = self.measure(posteriors, arm)
                self.enlist(arm, self.lengths[arm] == 0)
            self.tree.load(self.lengths, True)

    def update(self, posteriors: Posteriors, arm: int) -> None:
        """Follow a change in `arm`'s posterior. A contender stays one until the threshold moves."""
        old = self.tree.weight(arm)
        if any_of(old > 0):
            new = self.measure(posteriors, arm)
            self.tree.scale(arm, new / maximum(old, SHORTEST_LENGTH))
            self.enlist(arm, (old > 0) & (new == 0))

    def measure(self, posteriors: Posteriors, arm: int) -> float:
        """Set the slope of `arm`'s tail, and return its length on the line."""
        mode, weight, peak = posteriors.shape(arm)
        reach = self.tuning[THRESHOLD] - mode
        slope = self.slopes[arm] = maximum(weight * posteriors.rise(mode, reach), 1e-100)
        tail = exp(peak - maximum(weight * posteriors.divergence(mode, reach), 0.0)) / slope
        length = maximum(-log1p(-minimum(tail, LARGEST_TAIL)), SHORTEST_LENGTH)
        return where((reach > 0) & (tail < LARGEST_TAIL), length, 0.0)

    def enlist(self, arm: int, now: bool) -> None:
        if any_of(now):
            place = self.size[0]
            self.contenders[place] = where(now, arm, self.contenders[place])
            self.size[0] = place + where(now, 1, 0)


def blank_screen(arms: int) -> Screen:
    """Until its threshold is first set, nothing passes, and every arm is drawn."""
    tree = weight_store(arms)
    assert isinstance(tree, SumTree)
    tuning = np.array([math.inf, math.inf, 0.0, 0.0, FIRST_PERIOD])
    contenders = np.zeros(arms + 1, np.int64), np.zeros(1, np.int64)
    return Screen(tuning, tree, np.zeros(arms), np.ones(arms), *contenders)

"""Finding the highest of many lines, as the level at which they are read rises.

Each arm's score is `offset + slope * level`, with a slope of at least 0. A board finds exactly the
arm that `leader` would find among those scores; it only looks at fewer of them. It has:

`draw(arm, offset, slope)`
    Replace one arm's line.
`highest(turn, level) -> (Lead, rest)`
    The leader among all arms, and a score that no arm below the top exceeds.
`forget()`
    Call it after writing to `lines` directly, or before the level falls.
"""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Turn
from regretless.bandits.leaders import Lead, lead_of, tie_break
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, fma, kernel, maximum, minimum, octet, octets, truncate, where
from regretless.kernel.bits import MOST_BITS, count_bits, nth_bit
from regretless.kernel.pairs import put_pair

MOST_ARMS_SCANNED = MOST_BITS
LOWEST = -1e300  # below every finite score, and safe to compute with
ROUNDING = 1e-14  # covers the few roundings in a ceiling, as a share of its size


class Lines(NamedTuple):
    offsets: Floats
    slopes: Floats

    def at(self, row: int, level: float) -> float:
        return fma(self.slopes[row], level, self.offsets[row])

    def slope(self, row: int) -> float:
        return float(self.slopes[row])

    def put(self, row: int, offset: float, slope: float) -> None:
        self.offsets[row], self.slopes[row] = offset, slope


class OctetLines(NamedTuple):
    """Lines in rows of eight, of which each run can read its own at once."""

    offsets: Floats
    slopes: Floats

    def at(self, arm: int, level: float) -> float:
        return fma(self.slope(arm), level, self.offsets[arm >> 3, arm & 7])

    def slope(self, arm: int) -> float:
        return float(self.slopes[arm >> 3, arm & 7])

    def put(self, arm: int, offset: float, slope: float) -> None:
        self.offsets[arm >> 3, arm & 7], self.slopes[arm >> 3, arm & 7] = offset, slope


@kernel
def _top_two(top: float, second: float, score: float) -> tuple[float, float]:
    """The two highest different scores, once `score` is counted."""
    return maximum(score, top), where(score == top, second, maximum(second, minimum(score, top)))


class Scan(NamedTuple):
    """For few arms: one pass over them all."""

    lines: Lines

    def draw(self, arm: int, offset: float, slope: float) -> None:
        put_pair(self.lines.offsets, self.lines.slopes, arm, offset, slope)

    def forget(self) -> None:
        pass

    def highest(self, turn: Turn, level: float) -> tuple[Lead, float]:
        top, second, arm, reached = -math.inf, LOWEST, 0, 0
        for i in range(len(self.lines.offsets)):
            score = self.lines.at(i, level)
            arm = where(score > top, i, arm)
            reached = where(score >= top, reached | (1 << i), reached)
            top, second = _top_two(top, second, score)
        # From the first leader on, only its equals have reached the top.
        tied, ties = reached >> arm, 1
        if any_of(tied > 1):
            ties = count_bits(tied)
            arm += nth_bit(tied, tie_break(turn, ties), len(self.lines.offsets))
        return lead_of(turn, arm, ties, top), second


class Blocks(NamedTuple):
    """For many arms: a pass over blocks of them, each summed up in two lines.

    A block's *winner* is the line that was its highest when it was last surveyed, and its
    *members* are the arms that tied with it. Its *ceiling* stays above all its other lines at
    every later level: it starts at the highest of them, and rises with the steepest. So a block
    whose ceiling is below the best winner hides no leader. Any other block is surveyed afresh.
    """

    lines: OctetLines
    size: int
    winners: Lines
    members: Ints
    ceilings: Lines
    level: Floats  # at the last search

    def draw(self, arm: int, offset: float, slope: float) -> None:
        self.lines.put(arm, offset, slope)
        self._survey(truncate((arm + 0.5) * (1 / self.size)), self.level[0])

    def forget(self) -> None:
        self.level[0] = 0.0
        for block in range(len(self.members)):
            self.winners.put(block, -math.inf, 0.0)
            self.ceilings.put(block, math.inf, 0.0)

    def highest(self, turn: Turn, level: float) -> tuple[Lead, float]:
        self.level[0] = level
        top, ties, second, ceiling = self._compare(level)
        if any_of(ceiling >= top):
            for block in range(len(self.members)):
                if any_of(self.ceilings.at(block, level) >= top):
                    self._survey(block, self.level[0])
            top, ties, second, ceiling = self._compare(level)
        left, found, among = tie_break(turn, ties), 0, 0
        for block in range(len(self.members)):
            found, among = where(left >= 0, block, found), where(left >= 0, left, among)
            left -= where(self.winners.at(block, level) == top, count_bits(self.members[block]), 0)
        arm = found * self.size + nth_bit(self.members[found], among, self.size)
        return lead_of(turn, arm, ties, top), maximum(second, ceiling)

    def _compare(self, level: float) -> tuple[float, int, float, float]:
        """The best winner's score, its number of arms, the next best, and the highest ceiling."""
        top, second, ties, ceiling = -math.inf, LOWEST, 0, LOWEST
        for block in range(len(self.members)):
            score = self.winners.at(block, level)
            ties = where(score > top, 0, ties)
            ties += where(score >= top, count_bits(self.members[block]), 0)
            top, second = _top_two(top, second, score)
            ceiling = maximum(self.ceilings.at(block, level), ceiling)
        return top, ties, second, ceiling

    def _survey(self, block: int, level: float) -> None:
        top, offset, slope = -math.inf, -math.inf, 0.0
        members, second, steepest = 0, LOWEST, 0.0
        for part in range(self.size >> 3):
            row, before = block * (self.size >> 3) + part, top
            offsets, slopes = octet(self.lines.offsets, row), octet(self.lines.slopes, row)
            for i in range(8):
                score = fma(slopes[i], level, offsets[i])
                offset = where(score > top, offsets[i], offset)
                slope = where(score > top, slopes[i], slope)
                top = maximum(score, top)
            members = where(top == before, members, 0)
            second = where(top == before, second, maximum(before, second))
            for i in range(8):
                score = fma(slopes[i], level, offsets[i])
                members = where(score == top, members | (1 << 8 * part + i), members)
                # Another line that ties here is a member for now, but goes under the ceiling too.
                is_winner = (offsets[i] == offset) & (slopes[i] == slope)
                second = where(is_winner, second, maximum(score, second))
                steepest = maximum(slopes[i], steepest)
        rise = steepest * level
        self.winners.put(block, offset, slope)
        self.members[block] = members
        self.ceilings.put(block, second - rise + ROUNDING * (abs(second) + 2 * rise), steepest)


def blank_board(arms: int, score: float = math.inf) -> Scan | Blocks:
    """A board on which every arm has the same `score`."""
    if arms <= MOST_ARMS_SCANNED:
        return Scan(_flat(arms, score))
    # Near the square root, a survey and the pass over blocks cost about the same.
    size = 8 * min(math.ceil(math.sqrt(arms) / 12), MOST_BITS // 8)
    blocks = math.ceil(arms / size)
    lines = OctetLines(octets(blocks * size // 8), octets(blocks * size // 8))
    lines.offsets.flat[:arms], lines.offsets.flat[arms:] = score, -math.inf
    winners, ceilings = _flat(blocks, -math.inf), _flat(blocks, math.inf)  # none is surveyed yet
    return Blocks(lines, size, winners, np.zeros(blocks, np.int64), ceilings, np.zeros(1))


def _flat(rows: int, height: float) -> Lines:
    return Lines(np.full(rows, height), np.zeros(rows))

"""What index rules share: each arm has a score, and the highest is played.

A *rule* is a `NamedTuple` with two compiled methods. `line(pulls, mean_loss)` gives an arm's score
as an offset and a slope, and `level(round)` the point at which every line is read. Only the played
arm's line changes in a round, and the level never falls, so a board can find the leader quickly.
Scores leave out the 1 in reward = 1 - loss.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.boards import Blocks, Scan, blank_board
from regretless.bandits.contract import Decision, Turn
from regretless.bandits.leaders import best
from regretless.bandits.tally import Tally, blank_tally
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, fma, kernel, where

BATCH_BITS = 4
LEVELS_AT_ONCE = 2**BATCH_BITS
FRESH, INHERITED = -1, -2  # in place of a batch's number


@kernel
def is_plain(turn: Turn) -> bool:
    """Whether the board alone can settle the turn. Otherwise every arm is scored."""
    return not (turn.restricted or turn.waiting or turn.reporting)


class IndexState(NamedTuple):
    rule: Any
    tally: Tally
    board: Scan | Blocks
    scores: Floats
    levels: Floats  # for a batch of rounds
    batch: Ints

    def choose(self, turn: Turn) -> Decision:
        # Levels take logarithms, which are several times cheaper side by side than one a round.
        batch, place = turn.round >> BATCH_BITS, turn.round & (LEVELS_AT_ONCE - 1)
        if any_of(self.batch[0] != batch):
            if any_of(self.batch[0] == INHERITED):  # a rule may depend on the number of arms
                self.redraw()
            self.batch[0] = batch
            for i in range(LEVELS_AT_ONCE):
                self.levels[i] = self.rule.level(max(batch * LEVELS_AT_ONCE + i, 1))
        return self.choose_at(turn, self.levels[place], 1.0)

    def choose_at(self, turn: Turn, level: float, weight: float) -> Decision:
        """Choose at `level`, where an open decision counts as `weight` pulls."""
        if is_plain(turn):
            lead, _ = self.board.highest(turn, level)
            return turn.decide(lead.arm, 1.0 / lead.ties)
        self.score_all(turn, level, weight)
        return best(turn, self.scores)

    def score_all(self, turn: Turn, level: float, weight: float) -> None:
        tally, typical = self.tally, self.tally.typical(turn)
        for arm in range(len(self.scores)):
            self.scores[arm] = self.board.lines.at(arm, level)
            if any_of(turn.unanswered(arm) > 0):
                tries = tally.pulls[arm] + weight * turn.unanswered(arm)
                offset, slope = self._line(tries, tally.mean(arm, typical))
                self.scores[arm] = fma(slope, level, offset)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self.add(decision.arm, 1.0, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.add(decision.arm, 0.0, loss - old_loss)

    def inherit(self, old: "IndexState", kept: Ints, round: int) -> None:
        self.tally.inherit(old.tally, kept)
        for new, before in zip(self.board.lines, old.board.lines, strict=True):
            new.flat[: len(kept)] = before.flat[kept]
        self.batch[0] = INHERITED

    def add(self, arm: int, pulls: float, loss: float) -> None:
        pulls, mean = self.tally.add(arm, pulls, loss)
        offset, slope = self._line(pulls, mean)
        self.board.draw(arm, offset, slope)

    def redraw(self) -> None:
        """Draw every line again, after a change to the rule or to the whole tally."""
        for arm in range(len(self.scores)):
            offset, slope = self._line(self.tally.pulls[arm], self.tally.mean(arm, 0.0))
            self.board.lines.put(arm, offset, slope)
        self.board.forget()

    def _line(self, pulls: float, mean: float) -> tuple[float, float]:
        """An untried arm comes before all others."""
        offset, slope = self.rule.line(where(pulls > 0, pulls, 1.0), mean)
        return where(pulls > 0, offset, math.inf), where(pulls > 0, slope, 0.0)


def index_state(rule: Any, arms: int) -> IndexState:
    levels, batch = np.zeros(LEVELS_AT_ONCE), np.full(1, FRESH)
    return IndexState(rule, blank_tally(arms), blank_board(arms), np.zeros(arms), levels, batch)

"""When and what a simulated algorithm gets to learn. Each kind is a compiled state.

`open` counts unanswered decisions by arm, and `deliver` ends a round.
"""

from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contract import Decision, Problem, Turn, plain_turn
from regretless.base.arrays import Floats, Ints
from regretless.kernel import kernel


class Prompt(NamedTuple):
    """The played arm's loss, at once."""

    open: None = None

    def deliver(
        self, learner: Any, world: Any, turn: Turn, moment: Turn, decision: Decision, loss: float
    ) -> None:
        learner.learn(turn, decision, loss)


class Full(NamedTuple):
    """Every arm's loss, at once."""

    losses: Floats
    open: None = None

    def deliver(
        self, learner: Any, world: Any, turn: Turn, moment: Turn, decision: Decision, loss: float
    ) -> None:
        for arm in range(len(self.losses)):
            self.losses[arm] = world.pull(moment, arm)[0]
        learner.learn(turn, decision, self.losses)


class Late(NamedTuple):
    """The played arm's loss, `delay` rounds on, and only at the end of each `batch` of rounds."""

    delay: int
    batch: int
    open: Floats
    arms: Ints  # these four are rings, by round
    probabilities: Floats
    notes: Floats
    losses: Floats

    def deliver(
        self, learner: Any, world: Any, turn: Turn, moment: Turn, decision: Decision, loss: float
    ) -> None:
        slot = turn.round % len(self.arms)
        self.arms[slot], self.probabilities[slot], self.notes[slot] = decision
        self.losses[slot] = loss
        self.open[decision.arm] += 1.0
        if turn.round % self.batch:
            return
        due = turn.round - self.delay
        for round in range(max(due - self.batch, 0) + 1, due + 1):
            slot = round % len(self.arms)
            self.open[self.arms[slot]] -= 1.0
            then = _context_of(world, plain_turn(round, moment.key), turn.context)
            past = Turn(round, turn.key, False, None, True, self.open, False, None, then)
            record = Decision(self.arms[slot], self.probabilities[slot], self.notes[slot])
            learner.learn(past, record, self.losses[slot])


@kernel
def _context_of(world: Any, moment: Turn, context: Any) -> Any:
    """A past round's context, which is cheaper to draw again than to keep."""
    if context is None:
        return None
    return world.begin(moment)


def late(problem: Problem, delay: int, batch: int) -> Late:
    ring = delay + batch
    rings = np.zeros(ring, np.int64), np.zeros(ring), np.zeros(ring), np.zeros(ring)
    return Late(delay, batch, np.zeros(problem.arms), *rings)

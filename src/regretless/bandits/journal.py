"""A learner's recent steps, from which any past decision's distribution can be worked out.

Keeping each distribution would cost every decision a pass over all arms, and Thompson sampling an
integral. Instead a stand-in replays the steps since the last snapshot, when someone asks.
"""

import copy
import threading
from typing import Any

from regretless.bandits.learner import Learner, Situation
from regretless.base.arrays import Floats

FEWEST_STEPS = 512
WORDS_FOR_A_STEP = 8  # a snapshot is spread over so many steps that each pays for this much

Step = tuple[str, Situation | None, tuple[Any, ...]]  # a `Learner` method and its arguments


class StandIn:
    """A spare learner, which all the journals of one set of arms share."""

    def __init__(self, original: Learner) -> None:
        self._original = original
        self._learner: Learner | None = None
        self._steps: list[Step] | None = None
        self._position = 0
        self._lock = threading.Lock()

    def distribution(self, journal: "Journal", position: int) -> Floats:
        """The distribution of the choice at `position`. Reading in order replays each step once."""
        with self._lock:
            learner = self._learner = self._learner or copy.copy(self._original)
            if self._steps is not journal.steps or self._position > position:
                learner.packed.body[:] = journal.snapshot
                self._steps, self._position = journal.steps, 0
            replay(learner, journal.steps[self._position : position])
            self._position = position
            _, situation, (round, *_) = journal.steps[position]
            learner.situate(situation)
            return learner.distribution(round)


class Journal:
    def __init__(self, learner: Learner, stand_in: StandIn) -> None:
        self.stand_in = stand_in
        self.snapshot = learner.packed.body.copy()
        self.capacity = max(FEWEST_STEPS, len(self.snapshot) // WORDS_FOR_A_STEP)
        self.steps: list[Step] = []

    def restore(self, learner: Learner) -> None:
        """Undo whatever a step that failed has left in `learner`."""
        learner.packed.body[:] = self.snapshot
        replay(learner, self.steps)


def replay(learner: Learner, steps: list[Step]) -> None:
    for method, situation, arguments in steps:
        learner.situate(situation)
        getattr(learner, method)(*arguments)
    learner.situate(None)

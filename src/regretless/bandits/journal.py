"""A learner's recent steps, from which any past decision's distribution can be worked out.

Keeping each distribution would cost every decision a pass over all arms, and Thompson sampling an
integral. Instead a stand-in replays the steps since the last snapshot, when someone asks.
"""

import copy
import math
import threading
from typing import Any

from regretless.bandits.learner import Learner, Situation
from regretless.base.arrays import Floats

FEWEST_CHOICES = 128  # few enough that their steps rarely wake the garbage collector
WORDS_FOR_A_CHOICE = 16  # a snapshot serves so many choices that each pays for this much

# A choice is its round, and a lesson is the arguments of `Learner.learn`. Either may follow its
# situation, in a pair. Most steps have none, and this form makes those the cheapest to note.
Lesson = tuple[int, int, float, float, float]
Step = int | Lesson | tuple[Situation, int | Lesson]


class StandIn:
    """A spare learner, which all the journals of one learner share."""

    def __init__(self, original: Learner) -> None:
        self._original = original
        self._learner: Learner | None = None
        self._steps: list[Step] | None = None
        self._position = self._round = 0
        self._lock = threading.Lock()

    def distribution(self, journal: "Journal", round: int) -> Floats:
        """The distribution of the choice in `round`. Reading in order replays each step once."""
        with self._lock:
            learner = self._learner = self._learner or copy.copy(self._original)
            steps, self._steps = self._steps, None  # until the replay is whole
            if steps is not journal.steps or self._round > round:
                learner.packed.body[:] = journal.snapshot
                self._position = 0
            while (step := _parts(journal.steps[self._position]))[1] != round:
                _take(learner, *step)
                self._position += 1
            self._steps, self._round = journal.steps, round
            learner.situate(step[0])
            return learner.distribution(round)


class Journal:
    """The steps since a snapshot, for up to `capacity` choices."""

    __slots__ = ("capacity", "snapshot", "stand_in", "steps")

    def __init__(self, learner: Learner, stand_in: StandIn) -> None:
        self.stand_in = stand_in
        self.snapshot = learner.packed.body.copy()
        words = WORDS_FOR_A_CHOICE + math.prod(learner.problem.context or [0])
        self.capacity = max(FEWEST_CHOICES, len(self.snapshot) // words)
        self.steps: list[Step] = []

    def restore(self, learner: Learner) -> None:
        """Undo whatever a step that failed has left in `learner`'s arrays."""
        learner.packed.body[:] = self.snapshot
        for step in self.steps:
            _take(learner, *_parts(step))
        learner.situate(None)


def _take(learner: Learner, situation: Situation | None, step: int | Lesson) -> None:
    learner.situate(situation)
    if isinstance(step, int):
        learner.choose(step, False, -1)
    else:
        learner.learn(*step)


def _parts(step: Any) -> Any:
    return step if type(step) is tuple and len(step) == 2 else (None, step)

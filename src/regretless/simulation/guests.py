"""Users' own environments, held to their word: a slip in one would give wrong regret unnoticed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contexts import LARGEST_FEATURE
from regretless.bandits.contract import Turn
from regretless.bandits.naming import arm_names
from regretless.bandits.rewards import LARGEST_UNBOUNDED
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, kernel, where
from regretless.kernel.frozen import is_our_code
from regretless.kernel.packing import is_ours
from regretless.simulation.environment import Environment
from regretless.simulation.features import Frame, frame, shown
from regretless.simulation.match import begin_round, show_choice

ROUNDING = 1e-9  # by which a computed loss may pass the ends of its range


def is_guest(state: Any) -> bool:
    """Whether any of `state`'s code is a user's. It may then be any object."""
    return not (is_our_code(type(state)) and is_ours(state))


def check_environment(environment: Environment) -> None:
    if is_our_code(type(environment)):
        return
    arms, means = getattr(environment, "arms", None), environment.means
    if not isinstance(arms, Sequence | np.ndarray):
        raise ValueError(f"{environment.name} must list its arms, as in arms = ('a', 'b').")
    count = len(arm_names(arms))
    if means is not None and not (isinstance(means, np.ndarray) and means.shape == (count,)):
        raise ValueError(f"The means of {environment.name} must be an array, with one an arm.")


def hosted(environment: Environment, world: Any, remembered: int) -> Any:
    """`world`, or if it is a user's, a checked one that recalls the last `remembered` contexts."""
    if not is_guest(world):
        return world
    name, shape = environment.name, environment.context
    for method in ("pull", "begin") if shape else ("pull",):
        if not hasattr(world, method):
            raise ValueError(f"The state that {name} starts with needs a {method} method.")
    if hasattr(world, "observe") and not environment.reacts:
        raise ValueError(f"{name} observes the plays, which most bounds forbid. Set reacts = True.")
    memory = None
    if shape:
        contexts = np.zeros((remembered, *(1, *shape)[-2:]))
        memory = Memory(frame(shape), contexts, np.zeros(1, np.int64))
    middle, reach = (0.5, 0.5 + ROUNDING) if environment.bounded else (0.0, LARGEST_UNBOUNDED)
    begins, observes = hasattr(world, "begin") or None, hasattr(world, "observe") or None
    return Guest(world, begins, observes, memory, middle, reach)


class Memory(NamedTuple):
    """A past round's context is asked for again, and a user's `begin` may move its world on."""

    frame: Frame
    contexts: Floats  # a ring, by round
    latest: Ints

    def context(self, world: Any, moment: Turn) -> Floats:
        slots, rows, columns = self.contexts.shape
        slot = moment.round % slots
        if any_of(self.latest[0] < moment.round):  # all runs agree
            self.latest[0] = moment.round
            self.frame.take(world.begin(moment))
            for row in range(rows):
                for column in range(columns):
                    value = self.contexts[slot, row, column] = self.frame.get(row, column)
                    if any_of(where(abs(value) <= LARGEST_FEATURE, False, True)):
                        raise ValueError("The environment gave a context that is NaN or huge.")
        return shown(self.frame, self.contexts, slot)


class Guest(NamedTuple):
    world: Any
    begins: bool | None
    observes: bool | None
    memory: Memory | None
    middle: float  # of the losses that it may give
    reach: float

    def begin(self, moment: Turn) -> Any:
        return _context(self.memory, self.begins, self.world, moment)

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        loss, mean = self.world.pull(moment, arm)
        fits = (abs(loss - self.middle) <= self.reach) & (abs(mean - self.middle) <= self.reach)
        if any_of(where(fits, False, True)):
            raise ValueError(
                "The environment gave a loss or a mean that is NaN or outside [0, 1]. If its "
                "losses have no range, set bounded = False."
            )
        return loss, mean

    def observe(self, moment: Turn, arm: int) -> None:
        show_choice(self.observes, self.world, moment, arm)


@kernel
def _context(memory: Memory | None, begins: bool | None, world: Any, moment: Turn) -> Any:
    if memory is None:
        begin_round(begins, world, moment)
        return None
    return memory.context(world, moment)

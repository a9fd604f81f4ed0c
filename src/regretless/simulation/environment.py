"""What an environment provides.

Like an algorithm, it has a description, which derives from `Environment`, and a state: a
`NamedTuple` that `Environment.start` returns, with these compiled methods.

`pull(moment, arm) -> (loss, mean loss)`
    What `arm` gives in this round. It changes nothing, and may be asked about any arm.
`begin(moment)` (optional)
    Called before each choice. It returns the round's context, or None.
`observe(moment, arm)` (optional)
    Called after each choice, for a world that reacts to it.

A moment is a `Turn`. Its draws are the environment's own, and the same for every algorithm.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any

from regretless.bandits.naming import arm_names
from regretless.base.arrays import Floats
from regretless.base.settings import command_name


class Environment(ABC):
    """A world to simulate. A subclass sets `arms`, and whichever other attributes apply.

    Attributes:
        arms: their names.
        means: each arm's mean reward (1 - its mean loss), if all rounds and runs share it.
        bounded: whether losses lie in [0, 1].
        scale: the user's units of reward in one unit of loss. Regret is reported in the former.
        offset: the user's reward for a loss of 1.
        sigma: the standard deviation of unbounded rewards. Bounds on regret need it.
        weight_norm: if mean rewards are linear in features of length at most 1, the length of all
            the weights together.
        length: how many rounds it has, if they are limited.
        context: the shape of each round's context, if there is one.
        stochastic: whether it has mean rewards, apart from those that it pays.
        reacts: whether its losses depend on past plays.
        interpreted: whether it is meant to run as plain Python.
        remarks: what the user should be told about it.
    """

    arms: tuple[Hashable, ...]
    means: Floats | None = None
    bounded: bool = True
    scale: float = 1.0
    offset: float = 0.0
    sigma: float | None = None
    weight_norm: float | None = None
    length: int | None = None
    context: tuple[int, ...] | None = None
    stochastic: bool = True
    reacts: bool = False
    interpreted: bool = False
    remarks: tuple[str, ...] = ()

    @abstractmethod
    def start(self, rounds: int) -> Any:
        """The state before the first of `rounds` rounds."""

    def gaps(self, rounds: int) -> Floats | None:
        """For steady arms, how far each mean falls below the best, in units of loss."""
        return None if self.means is None else self.means.max() - self.means

    def best_mean_loss(self, rounds: int) -> float:
        """For steady arms, the mean loss that gaps are measured from."""
        return 0.0 if self.means is None else float(1 - self.means.max())

    @property
    def name(self) -> str:
        return command_name(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.arms):,} arms)"


def named_arms(names: Iterable[Hashable] | None, count: int) -> tuple[Hashable, ...]:
    arms = arm_names(count if names is None else names)
    if len(arms) != count:
        raise ValueError(f"There are {count:,} arms, but {len(arms):,} names for them.")
    return arms

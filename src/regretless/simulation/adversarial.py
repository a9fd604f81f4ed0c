"""Environments with no statistical model: a fixed table, and an opponent who watches."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless.bandits.contract import Turn
from regretless.bandits.naming import arm_names
from regretless.bandits.rewards import RewardRange
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import finite_array, whole
from regretless.kernel import shared
from regretless.simulation.environment import Environment, named_arms
from regretless.simulation.features import Frame, frame, read_contexts, shown
from regretless.simulation.steady import Names

MOST_PLAYS = 10**8


class _Payoffs(Environment):
    """Given either as rewards or as losses, in a declared range."""

    stochastic = False

    def _declare(self, rewards: Any, losses: Any, reward_range: Any) -> Any:
        if (rewards is None) == (losses is None):
            raise ValueError("Give exactly one of rewards= and losses=.")
        self._kind = "losses" if rewards is None else "rewards"
        better = "lower" if rewards is None else "higher"
        self.remarks = (f"The values are read as {self._kind}: {better} is better.",)
        self._range = RewardRange(reward_range)
        self.bounded, self.scale = self._range.bounded, self._range.width
        self.offset = self._range.offset
        return losses if rewards is None else rewards

    def _unit_losses(self, values: Floats, name: str) -> Floats:
        scale = self._range
        if (outside := np.argwhere((values < scale.low) | (values > scale.high))).size:
            place = outside[0].tolist()
            scale.checked(values[tuple(place)], f"{name}{place} =")
        if self._kind == "rewards":
            return (scale.top - values) / scale.width
        return (values - scale.offset) / scale.width


class Table(_Payoffs):
    """An oblivious adversary: every arm's payoff in every round is fixed in advance.

    Args:
        rewards: a row for each round and a column for each arm, or a dict of columns by arm.
        losses: the same, where lower is better. Give one of the two.
        arms: names for the arms. A data frame's columns name them already.
        reward_range: the lowest and highest possible value, or None for no range.
        contexts: what is known before each round. Either columns of numbers and categories, in a
            data frame or a dict, or one context for each row, in any form that `Bandit` takes.
    """

    length: int

    def __init__(
        self,
        *,
        rewards: ArrayLike | Mapping[Any, ArrayLike] | None = None,
        losses: ArrayLike | Mapping[Any, ArrayLike] | None = None,
        arms: Names = None,
        reward_range: tuple[float, float] | None = (0, 1),
        contexts: Any = None,
    ) -> None:
        given = self._declare(rewards, losses, reward_range)
        names: Names
        if isinstance(given, Mapping):
            names, values = given, finite_array(list(given.values()), self._kind, (None, None)).T
        else:
            names = getattr(given, "columns", None)
            values = finite_array(given, self._kind, (None, None))
        self.length = whole(len(values), "The number of rows")
        self.arms = named_arms(names if arms is None else arms, values.shape[1])
        self._losses = self._unit_losses(values, self._kind)
        self._contexts = None if contexts is None else read_contexts(contexts, self.arms)
        if self._contexts is not None:
            self.context = self._contexts.shape[1:]
            if len(self._contexts) != self.length:
                raise ValueError(
                    f"There are {self.length:,} rows of {self._kind}, but {len(self._contexts):,} "
                    "contexts."
                )

    def start(self, rounds: int) -> "Rows | FeaturedRows":
        rows = Rows(shared(self._losses))
        if self._contexts is None:
            return rows
        contexts = self._contexts.reshape(self.length, -1, self._contexts.shape[-1])
        return FeaturedRows(rows, shared(contexts), frame(self._contexts.shape[1:]))


class Rows(NamedTuple):
    losses: Floats

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        loss = self.losses[moment.round - 1, arm]
        return loss, loss


class FeaturedRows(NamedTuple):
    rows: Rows
    contexts: Floats
    frame: Frame

    def begin(self, moment: Turn) -> Floats:
        return shown(self.frame, self.contexts, moment.round - 1)

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        return self.rows.pull(moment, arm)


class Adversary(_Payoffs):
    """An opponent who sets each round's payoffs after seeing all earlier plays.

    The function is ordinary Python and is called once a round, so this runs at Python's speed.

    Args:
        arms: their names or their number.
        rewards: a function from the array of arm numbers played so far to every arm's reward.
        losses: the same for losses. Give one of the two.
        reward_range: the lowest and highest possible value, or None for no range.
    """

    reacts = interpreted = True

    def __init__(
        self,
        arms: int | Iterable[Hashable],
        *,
        rewards: Callable[[Ints], ArrayLike] | None = None,
        losses: Callable[[Ints], ArrayLike] | None = None,
        reward_range: tuple[float, float] | None = (0, 1),
    ) -> None:
        self.arms = arm_names(arms)
        self._function = self._declare(rewards, losses, reward_range)
        if not callable(self._function):
            raise ValueError(f"{self._kind} must be a function of past plays. For data, use Table.")

    def start(self, rounds: int) -> "Opponent":
        whole(rounds, "rounds, for an adversary that is shown every play,", high=MOST_PLAYS)
        return Opponent(self._respond, np.zeros(rounds, np.int64), np.zeros(len(self.arms)))

    def _respond(self, plays: Ints) -> Floats:
        name = f"In round {len(plays) + 1:,}, the adversary's {self._kind}"
        values = finite_array(self._function(shared(plays, np.int64)), name, (len(self.arms),))
        return self._unit_losses(values, name)


class Opponent(NamedTuple):
    respond: Callable[[Ints], Floats]
    plays: Ints
    losses: Floats

    def begin(self, moment: Turn) -> None:
        self.losses[:] = self.respond(self.plays[: moment.round - 1])

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        return self.losses[arm], self.losses[arm]

    def observe(self, moment: Turn, arm: int) -> None:
        self.plays[moment.round - 1] = arm

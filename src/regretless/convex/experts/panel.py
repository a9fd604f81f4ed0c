"""What `Experts` and `Combiner` share: named experts who sleep, join and are saved."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import unknown, whole
from regretless.base.saving import Saveable
from regretless.base.settings import parse
from regretless.convex.experts.contract import MOST_EXPERTS, Contest, ExpertAlgorithm, Round
from regretless.kernel import Mode, Packed, maximum
from regretless.kernel.packing import leaves


class Scratch(NamedTuple):
    awake: Floats
    weights: Floats
    losses: Floats


class Panel(NamedTuple):
    """An algorithm's state, and who has taken part. One who never woke changes nothing."""

    rule: Any
    rounds: Ints
    present: Floats
    scratch: Scratch

    @staticmethod
    def of(algorithm: ExpertAlgorithm, contest: Contest) -> "Panel":
        experts = contest.experts
        scratch = Scratch(np.ones(experts), np.zeros(experts), np.zeros(experts))
        return Panel(algorithm.start(contest), np.zeros(1, np.int64), np.zeros(experts), scratch)

    def weigh(self) -> None:
        """Fill the scratch weights, for those awake."""
        awake = self.scratch.awake
        self.rule.weigh(
            Round(self.rounds[0] + 1, self.headcount(), awake, None), self.scratch.weights
        )

    def learn(self, own: float) -> None:
        """Take the scratch losses of those awake."""
        awake, losses = self.scratch.awake, self.scratch.losses
        for i in range(len(awake)):
            self.present[i] = maximum(self.present[i], awake[i])
            losses[i] = losses[i] if awake[i] > 0 else own
        self.rounds[0] += 1
        self.rule.learn(Round(self.rounds[0], self.headcount(), awake, self.present), losses, own)

    def headcount(self) -> int:
        count = 0
        for i in range(len(self.present)):
            count += self.present[i] + self.scratch.awake[i] > 0
        return count


class PanelLearner(Saveable, ABC):
    """A learner whose compiled state holds a `panel`. Its public attributes are its settings."""

    def __init__(self, experts: int | Iterable[Hashable], algorithm: ExpertAlgorithm | str) -> None:
        self.experts = _names(experts)
        self.algorithm = as_expert_algorithm(algorithm)
        self._seat({})

    @abstractmethod
    def _start(self) -> Any:
        """The state before the first round."""

    @abstractmethod
    def _bind(self, packed: Packed[Any]) -> None:
        """Get ready to step the state, which has moved."""

    def add_expert(self, name: Hashable) -> None:
        """Add an expert, as one who has slept so far. It comes last in the order."""
        self.add_experts([name])

    def add_experts(self, names: Iterable[Hashable]) -> None:
        """`add_expert`, for several at once."""
        if isinstance(names, str):
            raise ValueError(f"Give a list of names, or use add_expert({names!r}).")
        known = len(self.experts)
        self.experts = _names([*self.experts, *names])
        self._seat(dict(_kept(self._state)), known)

    def _position(self, name: Hashable) -> int:
        if name not in self._positions:
            raise unknown("expert", name, self.experts)
        return self._positions[name]

    def _fill(self, row: Floats, values: Any, name: str) -> None:
        """Copy in a number for each expert, given in order or by name. NaN stands for none."""
        is_plain = type(values) is np.ndarray or type(values) is list
        if not is_plain and hasattr(values, "items"):
            named, values = values, [np.nan] * len(row)
            for expert, value in named.items():
                values[self._position(expert)] = value
        try:
            row[:] = values
            if len(values) == len(row) and not isinstance(values, str):  # NumPy repeats one value
                return
        except (TypeError, ValueError, OverflowError):
            pass
        raise ValueError(
            f"{name} must be {len(row)} numbers, one for each expert, not {reprlib.repr(values)}."
        )

    def _seat(self, arrays: dict[str, Any], known: int | None = None) -> None:
        """Start afresh and fill in `arrays`, which may cover only the first `known` experts."""
        state = self._start()
        for name, fresh in _kept(state) if arrays else ():
            if known is None and arrays[name].shape != fresh.shape:
                raise ValueError(f"The saved {name} does not fit {len(self.experts)} experts.")
            fresh[tuple(map(slice, arrays[name].shape))] = arrays[name]
        if known is not None and hasattr(state.panel.rule, "admit"):
            state.panel.rule.admit(known)
        packed = Packed(state, Mode.SINGLE)
        self._state = packed.state
        self._positions = {name: position for position, name in enumerate(self.experts)}
        self._bind(packed)

    def __getstate__(self) -> dict[str, Any]:
        settings = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        return {**settings, "arrays": {name: array.copy() for name, array in _kept(self._state)}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({key: value for key, value in state.items() if key != "arrays"})
        self.experts = _names(self.experts)
        self._seat(state["arrays"])


def as_expert_algorithm(algorithm: object) -> ExpertAlgorithm:
    """`algorithm`, which may be spelled as on the command line."""
    if isinstance(algorithm, str):
        return parse(algorithm, ExpertAlgorithm)  # type: ignore[type-abstract]
    if not isinstance(algorithm, ExpertAlgorithm):
        raise ValueError(
            f"The algorithm must be one for experts, such as MlPoly(), not {algorithm!r}."
        )
    return algorithm


def _kept(state: Any) -> Iterator[tuple[str, Any]]:
    for name, leaf in leaves(state):
        if isinstance(leaf, np.ndarray) and leaf.flags.writeable and "scratch" not in name:
            yield name, leaf


def _names(experts: int | Iterable[Hashable]) -> tuple[Hashable, ...]:
    if isinstance(experts, Real | str) or not isinstance(experts, Iterable):
        return tuple(range(whole(experts, "experts", high=MOST_EXPERTS)))
    names: dict[Hashable, None] = {}
    for name in experts:
        if not isinstance(name, Hashable) or name in names:
            raise ValueError(f"Each expert needs a name of its own, and {name!r} is not one.")
        names[name] = None
    whole(len(names), "The number of experts", high=MOST_EXPERTS)
    return tuple(names)

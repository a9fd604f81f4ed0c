"""One run of an algorithm, stepped from Python, in its own terms: arm numbers and losses.

`Bandit` adds names, rewards and checks. Nothing is checked here but the algorithm's answers.
"""

import copy
import dataclasses
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contexts import Features
from regretless.bandits.contract import (
    FALSE_PROBABILITY,
    Algorithm,
    Decision,
    Problem,
    Turn,
    started,
)
from regretless.bandits.modes import fastest
from regretless.base.arrays import Floats, Ints
from regretless.base.saving import Saveable
from regretless.kernel import Mode, Packed
from regretless.kernel.packing import is_constant, is_flat, leaves, rebuild

Record = tuple[int, float, float]  # a decision's arm, probability and note
SAVED_OF_A_PROBLEM = ("arms", "horizon", "bounded", "scale", "offset", "context")
OF_THE_MOMENT = ("distribution", "context")  # set before each use, and so never saved


class Situation(NamedTuple):
    """What set one decision apart. Where there is nothing, None stands for it."""

    allowed: Floats | None  # 1 or 0 for each arm
    context: Floats | None

    def with_arms(self, kept: list[int], added: int, algorithm: Algorithm) -> "Situation":
        """The same for the arms numbered `kept`, and `added` new ones that it did not offer."""
        allowed, context = self
        if allowed is not None:
            allowed = np.append(allowed[kept], np.zeros(added))
        if context is not None and context.ndim == 2:
            by_arm = context.swapaxes(0, axis := _arm_axis(algorithm))
            context = np.pad(by_arm[kept], ((0, added), (0, 0))).swapaxes(0, axis)
        return Situation(allowed, context)


def _arm_axis(algorithm: Algorithm) -> int:
    return getattr(algorithm, "arm_axis", 0)


class Desk(NamedTuple):
    """An algorithm's state, with the arrays that its turns are made from."""

    state: Any
    key: int
    open: Floats
    open_count: Ints
    allowed: Floats
    restricted: Ints
    distribution: Floats
    context: Floats | None

    def turn(self, round: int, reporting: bool) -> Turn:
        restricted, waiting = self.restricted[0] > 0, self.open_count[0] > 0
        return Turn(
            round,
            self.key,
            restricted,
            self.allowed,
            waiting,
            self.open,
            reporting,
            self.distribution,
            self.context,
        )

    def count_open(self, arm: int, change: int) -> None:
        self.open[arm] += change
        self.open_count[0] += change


def _choose(desk: Desk, round: int, reporting: bool, imposed: int) -> Record:
    arm, probability, note = desk.state.choose(desk.turn(round, reporting))
    if not 0 <= arm < len(desk.open) or desk.allowed[arm] == 0:
        raise ValueError("The algorithm chose an arm that does not exist or is not allowed.")
    if probability <= 0 or probability > 1:
        raise ValueError(FALSE_PROBABILITY)
    desk.count_open(arm if imposed < 0 else imposed, 1)
    return arm, probability, note


def _learn(desk: Desk, round: int, arm: int, probability: float, note: float, loss: float) -> None:
    desk.count_open(arm, -1)
    desk.state.learn(desk.turn(round, False), Decision(arm, probability, note), loss)


def _revise(
    desk: Desk, round: int, arm: int, probability: float, note: float, old_loss: float, loss: float
) -> None:
    desk.state.revise(desk.turn(round, False), Decision(arm, probability, note), old_loss, loss)


def _bind_steps(packed: Packed[Desk]) -> tuple[Any, Any]:
    return packed.bind(_choose, 1, False, 0), packed.bind(_learn, 1, 0, 1.0, 0.0, 0.0)


class Learner(Saveable):
    """The caller numbers the rounds from 1, and keeps each decision's record until it is learned.

    Attributes:
        choose: `(round, reporting, imposed) -> (arm, probability, note)`. With `imposed` at -1,
            the arm returned becomes an open decision; otherwise the arm `imposed` does.
        learn: `(round, arm, probability, note, loss)`, which closes that decision.
        is_flat: whether all its state lies in `packed.body`.
    """

    def __init__(self, algorithm: Algorithm, problem: Problem, key: int) -> None:
        self.algorithm, self.problem = algorithm, problem
        arms = problem.arms
        desk = Desk(
            state=started(algorithm, problem),
            key=key,
            open=np.zeros(arms),
            open_count=np.zeros(1, np.int64),
            allowed=np.ones(arms),
            restricted=np.zeros(1, np.int64),
            distribution=np.zeros(arms),
            context=None if problem.context is None else np.zeros(problem.context),
        )
        self._seat(desk)

    def _seat(self, desk: Desk) -> None:
        self.packed = fastest(desk, Mode.SINGLE, _bind_steps, self.algorithm.name)
        self.desk, self.is_flat = self.packed.state, is_flat(desk)
        self.choose, self.learn = _bind_steps(self.packed)

    @functools.cached_property
    def revise(self) -> Any:
        """`(round, arm, probability, note, old_loss, loss)`."""
        self.require("revise", "revise a reward")
        return self.packed.bind(_revise, 1, 0, 1.0, 0.0, 0.0, 0.0)

    def require(self, method: str, purpose: str) -> None:
        if not hasattr(self.desk.state, method):
            raise ValueError(f"{self.algorithm.name} cannot {purpose}: it has no {method} method.")

    def situate(self, situation: Situation | None) -> None:
        """Set the allowed arms and the context for the calls that follow.

        A context from before features or arms were added has 0 for those.
        """
        desk = self.desk
        allowed, context = situation or (None, None)
        if allowed is not None or desk.restricted[0]:
            desk.allowed[:] = 1.0 if allowed is None else allowed
            desk.restricted[0] = allowed is not None
        if context is None or desk.context is None:
            return
        if context.shape == desk.context.shape:
            desk.context[...] = context
        else:
            desk.context[...] = 0.0
            desk.context[tuple(map(slice, context.shape))] = context

    def distribution(self, round: int) -> Floats:
        """Every arm's probability if `round` were chosen now. Nothing changes."""
        if self.algorithm.integrates:
            return self._integrated(round)
        if not self.is_flat:
            return copy.copy(self).choose_openly(round)[1]
        before = self.packed.body.copy()
        try:
            return self.choose_openly(round)[1]
        finally:
            self.packed.body[:] = before

    def choose_openly(self, round: int) -> tuple[Record, Floats]:
        """Choose, and give every arm's probability too."""
        if self.algorithm.integrates:
            distribution = self._integrated(round)
            return self.choose(round, False, -1), distribution
        self.desk.distribution[:] = 0.0
        record = self.choose(round, True, -1)
        return record, self._reported(round, *record[:2])

    def _integrated(self, round: int) -> Floats:
        return self.algorithm.integrate(self.desk.state, self.desk.turn(round, False))

    def _reported(self, round: int, arm: int, probability: float) -> Floats:
        reported = self.desk.distribution.copy()
        if not reported.any():
            if probability != 1:
                return self._integrated(round)
            reported[arm] = 1.0
        is_distribution = reported.min() >= 0 and abs(reported.sum() - 1) < 1e-9
        if not is_distribution or not math.isclose(reported[arm], probability, rel_tol=1e-6):
            raise ValueError(
                f"{self.algorithm.name} chose arm {arm} with probability {probability:g}, but "
                f"reported {reported[arm]:g} for it and {reported.sum():g} for all arms together."
            )
        return reported

    def with_arms(self, kept: Ints, added: int, round: int) -> "Learner":
        """A learner for the arms numbered `kept` and `added` new ones, about to play `round`."""
        self.require("inherit", "add or remove arms")
        arms, context = len(kept) + added, self.problem.context
        if context is not None and len(context) == 2:
            context = (context[0], arms) if _arm_axis(self.algorithm) else (arms, context[1])
        heir = self._fresh(arms=arms, context=context, resumed=True)
        heir.desk.state.inherit(self.desk.state, kept, round)
        heir.desk.open[: len(kept)] = self.desk.open[kept]
        heir.desk.open_count[0] = heir.desk.open.sum()
        return heir

    @property
    def grows(self) -> bool:
        """Whether its contexts can gain columns."""
        return hasattr(self.desk.state, "widen")

    def fitted(self, shape: tuple[int, ...], known: Features, features: Features) -> "Learner":
        """The learner for a context of `shape`, which took the `known` features to `features`.

        It is this one, unless that context is the first or brings more columns.
        """
        if shape == self.problem.context:
            return self
        if not known.axes:
            return self._fresh(context=shape)
        if features.width <= known.width:
            raise ValueError(f"context must have shape {self.problem.context}, not {shape}.")
        self.require("widen", "take new features")
        heir = self._fresh(context=shape)
        heir.desk.state.widen(self.desk.state)
        heir.desk.open[:], heir.desk.open_count[:] = self.desk.open, self.desk.open_count
        return heir

    def _fresh(self, **changes: Any) -> "Learner":
        return Learner(self.algorithm, dataclasses.replace(self.problem, **changes), self.desk.key)

    def __copy__(self) -> "Learner":
        twin = object.__new__(Learner)
        twin.algorithm, twin.problem = self.algorithm, self.problem
        twin._seat(self.desk)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        problem = {name: getattr(self.problem, name) for name in SAVED_OF_A_PROBLEM}
        fields = {
            name: copy.deepcopy(leaf) for name, leaf in leaves(self.desk) if not is_constant(leaf)
        }
        fields = {name: field for name, field in fields.items() if name not in OF_THE_MOMENT}
        return {"algorithm": self.algorithm, "problem": problem, "key": self.desk.key, **fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        problem = Problem(**state["problem"], resumed=True)
        Learner.__init__(self, state["algorithm"], problem, state["key"])
        restored = []
        for name, fresh in leaves(self.desk):
            saved = fresh if is_constant(fresh) or name in OF_THE_MOMENT else state[name]
            is_array = isinstance(fresh, np.ndarray)
            if is_array and (saved.shape, saved.dtype) != (fresh.shape, fresh.dtype):
                raise ValueError(f"The saved {name} does not fit {self.algorithm.name}.")
            restored.append(saved)
        fields = iter(restored)
        self._seat(rebuild(self.desk, lambda _: next(fields)))

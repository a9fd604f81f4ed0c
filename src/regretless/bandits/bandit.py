"""A bandit that makes one decision at a time."""

import logging
import secrets
import threading
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from regretless.bandits.choice import Choice
from regretless.bandits.contract import MOST_ROUNDS, Algorithm, Problem
from regretless.bandits.default import default_algorithm
from regretless.bandits.journal import Journal, StandIn
from regretless.bandits.learner import Learner, Record, Situation
from regretless.bandits.naming import arm_names, as_algorithm
from regretless.bandits.rewards import RewardRange
from regretless.base.arrays import Floats
from regretless.base.checks import unknown, whole
from regretless.base.saving import Saveable
from regretless.kernel import stream_key

MOST_OPEN = 1_000_000
REMOVED = -1  # the arm number of an open decision whose arm has gone


class Bandit(Saveable):
    """Choose an arm, learn its reward, and repeat.

    >>> bandit = Bandit(["red", "blue"], seed=1)
    >>> choice = bandit.choose()
    >>> choice.probability
    0.5
    >>> bandit.learn(choice, reward=1.0)

    Rewards may come late and in any order; up to a million decisions may wait for theirs. Threads
    may share a bandit. `dumps`, `pickle` and `deepcopy` keep all of it, open decisions included.

    Args:
        arms: their names, or their number for the arms 0, 1, 2 and so on.
        algorithm: its settings or its name.
        horizon: the number of decisions, if known. Some algorithms tune to it, and some need it.
            Deciding may go on past it, without the bound.
        reward_range: the lowest and highest reward, or None for an algorithm that needs none.
        seed: makes the choices repeatable.
    """

    def __init__(
        self,
        arms: int | Iterable[Hashable],
        algorithm: Algorithm | str | None = None,
        *,
        horizon: int | None = None,
        reward_range: tuple[float, float] | None = (0, 1),
        seed: int | None = None,
    ) -> None:
        names, self._range = arm_names(arms), RewardRange(reward_range)
        algorithm = default_algorithm() if algorithm is None else as_algorithm(algorithm)
        if algorithm.sees_all_losses:
            raise ValueError(f"{algorithm.name} needs every arm's loss, and a bandit sees one.")
        problem = Problem(
            arms=len(names),
            horizon=None if horizon is None else whole(horizon, "horizon", high=MOST_ROUNDS),
            bounded=self._range.bounded,
            scale=self._range.width,
        )
        seed = secrets.randbits(64) if seed is None else whole(seed, "seed", low=0)
        self._round = 0
        self._open: dict[int, tuple[Record, Situation | None]] = {}
        self._lock = threading.RLock()
        self._install(Learner(algorithm, problem, stream_key(seed, "bandit")), names)
        for note in algorithm.notes(problem):
            logging.getLogger("regretless").warning(note)

    def _install(self, learner: Learner, names: tuple[Hashable, ...]) -> None:
        self._learner, self._arms = learner, names
        self._numbers = {name: number for number, name in enumerate(names)}
        self._journal = Journal(learner, StandIn(learner))

    @property
    def arms(self) -> list[Hashable]:
        return list(self._arms)

    @property
    def algorithm(self) -> Algorithm:
        return self._learner.algorithm

    @property
    def open_decisions(self) -> list[int]:
        """The ids of the decisions that still wait for a reward."""
        return list(self._open)

    def choose(self, context: Any = None, allowed: Iterable[Hashable] | None = None) -> Choice:
        """Draw an arm, from among `allowed` if that is given."""
        with self._lock:
            if len(self._open) >= MOST_OPEN:
                raise ValueError(
                    f"{MOST_OPEN:,} decisions wait for a reward, which is the most. Learn a reward "
                    "for each decision, also when it is 0, or let an Experiment close them."
                )
            situation = (
                None if allowed is None and context is None else self._situate(context, allowed)
            )
            journal, round = self._journal, self._round + 1
            if len(journal.steps) > journal.capacity:
                journal = self._journal = Journal(self._learner, journal.stand_in)
            choice = Choice()
            choice._journal, choice._position = journal, len(journal.steps)
            record = choice._record = self._step("choose", situation, (round, False, -1))
            self._round = choice.id = round
            self._open[round] = record, situation
            choice.arm = self._arms[record[0]]
            return choice

    def learn(
        self, choice: Choice | int, *, reward: float | None = None, loss: float | None = None
    ) -> None:
        """Give a decision, or its id, either its `reward` or its `loss`, once.

        A loss lies in `reward_range` too, with the low end best. Feedback for an arm that has
        since been removed only closes its decision.
        """
        if (reward is None) is (loss is None):
            raise ValueError("Give exactly one of reward= and loss=.")
        scale = self._range
        loss = scale.loss_of_reward(reward) if loss is None else scale.loss_of_loss(loss)
        with self._lock:
            waiting = self._open.get(choice.id) if type(choice) is Choice else None
            if waiting and waiting[0] is choice._record:  # type: ignore[union-attr]
                round = choice.id  # type: ignore[union-attr]
            else:
                round = self._open_round(choice)
                waiting = self._open[round]
            (arm, probability, note), situation = waiting
            if arm != REMOVED:
                self._step("learn", situation, (round, arm, probability, note, loss))
            del self._open[round]

    def probabilities(
        self, context: Any = None, allowed: Iterable[Hashable] | None = None
    ) -> Floats:
        """Each arm's probability at the next decision, in arm order. Asking changes nothing."""
        with self._lock:
            self._learner.situate(self._situate(context, allowed))
            try:
                return self._learner.distribution(self._round + 1)
            finally:
                self._learner.situate(None)

    def add_arm(self, arm: Hashable) -> None:
        """Add an arm at the end. It starts untried, or with an even share of the probability."""
        with self._lock:
            self._change_arms(list(range(len(self._arms))), arm_names([*self._arms, arm]))

    def remove_arm(self, arm: Hashable) -> None:
        with self._lock:
            gone = self._number(arm)
            if len(self._arms) == 1:
                raise ValueError(f"{arm!r} is the last arm. Add another before removing it.")
            kept = [number for number in range(len(self._arms)) if number != gone]
            self._change_arms(kept, tuple(self._arms[number] for number in kept))

    def _step(self, method: str, situation: Situation | None, arguments: tuple[Any, ...]) -> Any:
        """Call the learner, and journal the call; if it fails, undo it."""
        learner = self._learner
        try:
            if situation is None:
                result = getattr(learner, method)(*arguments)
            else:
                learner.situate(situation)
                result = getattr(learner, method)(*arguments)
                learner.situate(None)
        except BaseException:
            self._journal.restore(learner)
            raise
        self._journal.steps.append((method, situation, arguments))
        return result

    def _number(self, arm: Hashable) -> int:
        if not isinstance(arm, Hashable) or arm not in self._numbers:
            raise unknown("arm", arm, self._arms)
        return self._numbers[arm]

    def _situate(self, context: Any, allowed: Iterable[Hashable] | None) -> Situation | None:
        if allowed is None:
            return None
        if isinstance(allowed, str) or not isinstance(allowed, Iterable):
            raise ValueError(f"allowed must be a list of arms, such as [{allowed!r}].")
        mask = np.zeros(len(self._arms))
        mask[[self._number(arm) for arm in allowed]] = 1.0
        if not mask.any():
            raise ValueError("allowed is empty. Allow at least one arm.")
        return Situation(mask, None)

    def _open_round(self, choice: Choice | int) -> int:
        round = choice.id if isinstance(choice, Choice) else whole(choice, "A decision's id", 0)
        if not 1 <= round <= self._round:
            raise ValueError(f"This bandit has made no decision with the id {round}.")
        if round not in self._open:
            raise ValueError(f"Decision {round} already has its reward, which counts once.")
        if isinstance(choice, Choice):
            arm, *rest = self._open[round][0]
            same_arm = arm == REMOVED or self._arms[arm] == choice.arm
            if not same_arm or not np.array_equal(rest, choice._record[1:], equal_nan=True):
                raise ValueError(f"Decision {round} came from another bandit.")
        return round

    def _change_arms(self, kept: list[int], names: tuple[Hashable, ...]) -> None:
        added = len(names) - len(kept)
        heir = self._learner.with_arms(np.array(kept), added, self._round + 1)
        numbers = {old: new for new, old in enumerate(kept)}
        for round, ((arm, probability, note), situation) in self._open.items():
            record = numbers.get(arm, REMOVED), probability, note
            self._open[round] = record, situation and situation.with_arms(kept, added)
        self._install(heir, names)

    def __repr__(self) -> str:
        return f"Bandit({len(self._arms):,} arms, {self.algorithm.name}, {self._round:,} decisions)"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {
                "arms": list(self._arms),
                "reward_range": self._range.ends,
                "round": self._round,
                "learner": self._learner.__getstate__(),
                "open": [
                    [round, *record, situation and list(situation)]
                    for round, (record, situation) in self._open.items()
                ],
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        learner = object.__new__(Learner)
        learner.__setstate__(state["learner"])
        self._range, self._round = RewardRange(state["reward_range"]), int(state["round"])
        self._lock = threading.RLock()
        self._install(learner, tuple(state["arms"]))
        self._open = {
            round: ((arm, probability, note), situation and Situation(*situation))
            for round, arm, probability, note, situation in state["open"]
        }
        arms = learner.problem.arms
        if len(self._arms) != arms or any(
            not REMOVED <= record[0] < arms for record, _ in self._open.values()
        ):
            raise ValueError("This saved bandit is damaged: its arms do not match its state.")

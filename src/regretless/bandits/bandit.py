"""A bandit that makes one decision at a time."""

import logging
import secrets
import threading
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from regretless.bandits.choice import Choice
from regretless.bandits.contexts import Features, uses_context
from regretless.bandits.contract import MOST_ROUNDS, Algorithm, Problem
from regretless.bandits.default import default_algorithm
from regretless.bandits.journal import Journal, StandIn
from regretless.bandits.learner import Learner, Record, Situation
from regretless.bandits.naming import arm_names, as_algorithm
from regretless.bandits.rewards import RewardRange
from regretless.bandits.waiting import REMOVED, Waiting
from regretless.base.arrays import Floats
from regretless.base.checks import unknown, whole
from regretless.base.saving import Saveable
from regretless.kernel import stream_key

MOST_OPEN = 1_000_000


class Bandit(Saveable):
    """Choose an arm, learn its reward, and repeat.

    >>> bandit = Bandit(["red", "blue"], seed=1)
    >>> choice = bandit.choose()
    >>> choice.probability
    0.5
    >>> bandit.learn(choice, reward=1.0)

    Algorithms such as `LinUcb` take a context with each choice; see `choose`.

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
        # The first context settles their shape. Until then, an example stands in for it.
        example = None
        if uses_context(algorithm):
            example = algorithm.example_context(len(names), np.random.default_rng(0))
        problem = Problem(
            arms=len(names),
            horizon=None if horizon is None else whole(horizon, "horizon", high=MOST_ROUNDS),
            bounded=self._range.bounded,
            scale=self._range.width,
            offset=self._range.offset,
            context=None if example is None else np.shape(example),
        )
        seed = secrets.randbits(64) if seed is None else whole(seed, "seed", low=0)
        self._round = 0
        self._waiting = Waiting()
        self._lock = threading.RLock()
        learner = Learner(algorithm, problem, stream_key(seed, "bandit"))
        self._features = None if example is None else Features(learner.grows)
        self._install(learner, names)
        for note in algorithm.notes(problem):
            logging.getLogger("regretless").warning(note)

    def _install(self, learner: Learner, names: tuple[Hashable, ...]) -> None:
        self._learner, self._arms = learner, names
        self._numbers = {name: number for number, name in enumerate(names)}
        self._journal = Journal(learner, StandIn(learner))
        self._next_upkeep = 0  # a round
        self._is_plain = learner.is_flat and self._features is None

    @property
    def arms(self) -> list[Hashable]:
        return list(self._arms)

    @property
    def algorithm(self) -> Algorithm:
        return self._learner.algorithm

    @property
    def features(self) -> Features | None:
        """The parts of a context that it knows, or None if its algorithm takes no context."""
        return self._features

    @property
    def open_decisions(self) -> list[int]:
        """The ids of the decisions that still wait for a reward."""
        with self._lock:
            return list(self._waiting.filed())

    def choose(self, context: Any = None, allowed: Iterable[Hashable] | None = None) -> Choice:
        """Draw an arm.

        Args:
            context: what is known before choosing, as a list of numbers or as a dict of numbers
                and categories; or one of those for each arm, in a list or a dict by arm. An
                algorithm that uses no context ignores it.
            allowed: the arms to choose among. By default, all.
        """
        if context is not None and type(context) is list and context and type(context[0]) is str:
            raise ValueError(
                f"A context is a list of numbers or a dict, not {context!r:.60}. "
                "For a list of arms, write allowed=."
            )
        # Here and in `learn`, the usual case is written out: a call or a `with` costs a tenth more.
        self._lock.acquire()
        try:
            choice, round, waiting = Choice(), self._round + 1, self._waiting
            if round >= self._next_upkeep:
                self._keep_up(round)
            if waiting.latest is not None:
                waiting.filed()
            if allowed is None and self._is_plain:
                journal = choice._journal = self._journal
                draw = self._learner.choose
                try:
                    record = choice._record = draw(round, False, -1)
                except BaseException:
                    journal.restore(self._learner)
                    raise
                journal.steps.append(round)
                waiting.latest = choice
            else:
                record = choice._record = self._choose_in(context, allowed, round, choice)
            self._round = choice.id = round
            choice.arm = self._arms[record[0]]
            return choice
        finally:
            self._lock.release()

    def learn(
        self, choice: Choice | int, *, reward: float | None = None, loss: float | None = None
    ) -> None:
        """Give a decision, or its id, either its `reward` or its `loss`, once.

        A loss lies in `reward_range` too, with the low end best. Feedback for an arm that has
        since been removed only closes its decision.
        """
        scale = self._range
        if loss is None and type(reward) is float and scale.low <= reward <= scale.high:
            loss = (scale.top - reward) / scale.width
        elif (reward is None) is (loss is None):
            raise ValueError("Give exactly one of reward= and loss=.")
        else:
            loss = scale.loss_of_reward(reward) if loss is None else scale.loss_of_loss(loss)
        self._lock.acquire()
        try:
            waiting = self._waiting
            if choice is waiting.latest and choice is not None:
                arm, probability, note = choice._record
                lesson = choice.id, arm, probability, note, loss
                try:
                    self._learner.learn(*lesson)
                except BaseException:
                    self._journal.restore(self._learner)
                    raise
                self._journal.steps.append(lesson)
                waiting.latest = None
            else:
                self._learn_filed(waiting.find(choice, self._round, self._arms), loss)
        finally:
            self._lock.release()

    def probabilities(
        self, context: Any = None, allowed: Iterable[Hashable] | None = None
    ) -> Floats:
        """Each arm's probability at the next decision, in arm order. Asking changes nothing."""
        with self._lock:
            _, learner, situation = self._situate(context, allowed)
            learner.situate(situation)
            try:
                return learner.distribution(self._round + 1)
            finally:
                learner.situate(None)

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

    def _keep_up(self, round: int) -> None:
        """Start a new journal, and work out how many choices can follow with no further check."""
        if (room := MOST_OPEN - len(self._waiting.filed())) <= 0:
            raise ValueError(
                f"{MOST_OPEN:,} decisions wait for a reward, which is the most. Learn a reward "
                "for each decision, also when it is 0, or let an Experiment close them."
            )
        if self._journal.steps:
            self._journal = Journal(self._learner, self._journal.stand_in)
        self._next_upkeep = round + min(room, self._journal.capacity)

    def _journal_for(self, learner: Learner) -> Journal:
        """A learner that is not flat cannot be replayed, so each of its steps has its own."""
        if learner is self._learner and learner.is_flat:
            return self._journal
        return Journal(learner, StandIn(learner))

    def _choose_in(self, context: Any, allowed: Any, round: int, choice: Choice) -> Record:
        features, learner, situation = self._situate(context, allowed)
        journal = self._journal_for(learner)
        try:
            learner.situate(situation)
            if learner.is_flat:
                record: Record = learner.choose(round, False, -1)
                choice._journal = journal
            else:
                (record, choice._distribution), choice._journal = learner.choose_openly(round), None
            if allowed is not None:
                learner.situate(None)
        except BaseException:
            journal.restore(learner)
            raise
        journal.steps.append((situation, round))
        self._features, self._learner, self._journal = features, learner, journal
        self._waiting.filed()[round], self._waiting.situations[round] = record, situation
        return record

    def _learn_filed(self, round: int, loss: float) -> None:
        records, situations = self._waiting.filed(), self._waiting.situations
        (arm, probability, note), situation = records[round], situations.get(round)
        if arm != REMOVED:
            lesson = round, arm, probability, note, loss
            learner, journal = self._learner, self._journal_for(self._learner)
            try:
                if situation:
                    learner.situate(situation)
                learner.learn(*lesson)
                if situation and situation.allowed is not None:
                    learner.situate(None)
            except BaseException:
                journal.restore(learner)
                raise
            journal.steps.append((situation, lesson) if situation else lesson)
        del records[round]
        situations.pop(round, None)

    def _number(self, arm: Hashable) -> int:
        if not isinstance(arm, Hashable) or arm not in self._numbers:
            raise unknown("arm", arm, self._arms)
        number = self._numbers[arm]
        if isinstance(arm, bool | np.bool_) and not isinstance(self._arms[number], bool):
            raise ValueError(f"{arm} is not an arm. Name the arms themselves; do not give a mask.")
        return number

    def _situate(self, context: Any, allowed: Any) -> tuple[Features | None, Learner, Situation]:
        """The features and the learner that a decision needs, if they change, and its situation."""
        known, learner = self._features, self._learner
        mask = None if allowed is None else self._mask(allowed)
        if known is None:
            return None, learner, Situation(mask, None)
        if context is None:
            raise ValueError(f"{self.algorithm.name} needs a context. Give one with context=.")
        features, values = known.read(context, self._arms)
        return features, learner.fitted(values.shape, known, features), Situation(mask, values)

    def _mask(self, allowed: Any) -> Floats:
        if isinstance(allowed, str) or not isinstance(allowed, Iterable):
            raise ValueError(f"allowed must be a list of arms, such as [{allowed!r}].")
        mask = np.zeros(len(self._arms))
        mask[[self._number(arm) for arm in allowed]] = 1.0
        if not mask.any():
            raise ValueError("allowed is empty. Allow at least one arm.")
        return mask

    def _change_arms(self, kept: list[int], names: tuple[Hashable, ...]) -> None:
        added = len(names) - len(kept)
        heir = self._learner.with_arms(np.array(kept), added, self._round + 1)
        self._waiting.change_arms(kept, added, self.algorithm)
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
                "features": self._features,
                "open": [[round, *record] for round, record in self._waiting.filed().items()],
                "situations": [[round, *each] for round, each in self._waiting.situations.items()],
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        learner = object.__new__(Learner)
        learner.__setstate__(state["learner"])
        self._range, self._round = RewardRange(state["reward_range"]), int(state["round"])
        self._lock = threading.RLock()
        self._features = state["features"]
        self._install(learner, tuple(state["arms"]))
        self._waiting, arms = Waiting(), learner.problem.arms
        records = self._waiting.filed()
        records |= {round: (arm, chance, note) for round, arm, chance, note in state["open"]}
        self._waiting.situations = {round: Situation(*each) for round, *each in state["situations"]}
        if len(self._arms) != arms or any(
            not REMOVED <= arm < arms for arm, *_ in records.values()
        ):
            raise ValueError("This saved bandit is damaged: its arms do not match its state.")

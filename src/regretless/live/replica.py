"""An experiment's state after some step of its log."""

import json
from typing import Any

import numpy as np

from regretless.bandits.contexts import Features, uses_context
from regretless.bandits.learner import Learner, Situation
from regretless.base.checks import unknown
from regretless.base.saving import Saveable
from regretless.live import events
from regretless.live.errors import NotFoundError
from regretless.live.events import Event
from regretless.live.history import ThinnedHistory
from regretless.live.plan import Arm, ExperimentPlan

ACTIVE, PAUSED, RETIRED = "active", "paused", "retired"
STATUS_AFTER = {events.PAUSE: PAUSED, events.RESUME: ACTIVE, events.RETIRE: RETIRED}


class ArmTally(Saveable):
    """One arm's counts over all its decisions, open ones included."""

    def __init__(self, name: Arm) -> None:
        self.name, self.status = name, ACTIVE
        self.decisions = self.rewards = self.late_rewards = 0
        self.reward_sum = 0.0  # of the rewards that were sent in time


class Replica(Saveable):
    """The same events give the same replica, bit for bit, in any process.

    The learner is told the default reward at the moment of each decision, and revises it when a
    reward comes. Were it to wait, successes would arrive long before failures, and the arm shown
    most would look best.
    """

    def __init__(self, plan: ExperimentPlan) -> None:
        self.plan = plan
        self.step = self.token = self.decisions = 0
        self.time = 0.0
        self.last_to_score = 0  # the step of the last event that the verdict needs
        self.is_moved = False
        self.arms = [ArmTally(name) for name in plan.arms]
        self.active = b"\1" * len(self.arms)
        self.traffic = ThinnedHistory()
        self.decided_at = 0.0
        self.learner = plan.new_learner()
        self.features = Features(self.learner.grows) if uses_context(plan.algorithm) else None

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._list_active()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "active"}

    @property
    def retired(self) -> list[Arm]:
        return [tally.name for tally in self.arms if tally.status == RETIRED]

    def number(self, arm: object) -> int:
        """The position of the arm named `arm`."""
        text = str(arm)
        for number, tally in enumerate(self.arms):
            if str(tally.name) == text:
                return number
        raise NotFoundError(*unknown("arm", arm, (tally.name for tally in self.arms)).args)

    def situated(self, allowed: bytes, context: str | None) -> tuple[Features | None, Learner]:
        """The features and the learner for a decision: successors, if its context is of a new form.

        An arm that was added after the decision counts as not allowed at it.
        """
        features, learner, values, mask = self.features, self.learner, None, None
        if sum(allowed) < len(self.arms):
            mask = np.frombuffer(allowed.ljust(len(self.arms), b"\0"), np.uint8).astype(float)
        if known := self.features:
            if context is None:
                raise ValueError(f"{learner.algorithm.name} needs a context with each decision.")
            features, values = known.read(json.loads(context), self.spellings(len(allowed)))
            if len(allowed) == len(self.arms):
                learner = learner.fitted(values.shape, known, features)
        learner.situate(Situation(mask, values))
        return features, learner

    def spellings(self, count: int) -> list[str]:
        """The first `count` arms' names, as JSON spells a key."""
        return [str(tally.name) for tally in self.arms[:count]]

    def traffic_point(self) -> dict[str, Any]:
        counts = [tally.decisions for tally in self.arms]
        return {"decisions": self.decisions, "time": self.decided_at, "counts": counts}

    def apply(self, event: Event) -> float:
        """Take the next step. For a decision, return the algorithm's note on it."""
        self.step, self.token, self.time = event.step, event.token, event.time
        match event.kind:
            case events.DECISION:
                return self._decide(event)
            case events.REWARD:
                self._reward(event)
            case events.LATE:
                self.arms[event.arm].late_rewards += 1
            case events.ADD:
                self._add(json.loads(event.name or ""))
            case events.PAUSE | events.RESUME | events.RETIRE:
                self.arms[event.arm].status = STATUS_AFTER[event.kind]
                self.last_to_score = event.step
                self._list_active()
            case events.MOVED:
                self.is_moved = True
        return 0.0

    def _decide(self, event: Event) -> float:
        learner, round, arm = self._situated(event), event.round, event.arm
        note: float = learner.choose(round, False, arm)[2]
        learner.learn(round, arm, event.probability, note, self._loss(None))
        self.decisions, self.decided_at, self.last_to_score = round, event.time, event.step
        self.arms[arm].decisions += 1
        if round % self.traffic.stride == 0:
            self.traffic.points.append(self.traffic_point())
            self.traffic.make_room(round)
        return note

    def _reward(self, event: Event) -> None:
        old, new = self._loss(event.replaces), self._loss(event.reward)
        if new != old:
            record = event.round, event.arm, event.probability, event.note
            self._situated(event).revise(*record, old, new)
        tally = self.arms[event.arm]
        tally.rewards += event.replaces is None
        tally.reward_sum += (event.reward or 0.0) - (event.replaces or 0.0)

    def _add(self, name: Arm) -> None:
        self.learner = self.learner.with_arms(np.arange(len(self.arms)), 1, self.decisions + 1)
        self.arms.append(ArmTally(name))
        self.last_to_score = self.step
        self._list_active()

    def _situated(self, event: Event) -> Learner:
        self.features, self.learner = self.situated(event.allowed, event.context)
        return self.learner

    def _loss(self, reward: float | None) -> float:
        low, high = self.plan.reward_range
        return (high - (self.plan.default_reward if reward is None else reward)) / (high - low)

    def _list_active(self) -> None:
        self.active = bytes(tally.status == ACTIVE for tally in self.arms)

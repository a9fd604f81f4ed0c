"""An experiment's state after some step of its log."""

import json
from typing import Any

import numpy as np

from regretless.bandits.learner import Learner, Situation
from regretless.base.arrays import Floats
from regretless.base.checks import unknown
from regretless.base.saving import Saveable
from regretless.kernel import stream_key
from regretless.live import events
from regretless.live.contexts import Layout, read_context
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
        # Both wait for the first decision, which shows what a context looks like.
        self.layout: Layout | None = None
        self.learner: Learner | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.layout = state["layout"] and Layout(*state["layout"])
        self._list_active()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "active"}

    def number(self, arm: object) -> int:
        """The position of the arm named `arm`."""
        text = str(arm)
        for number, tally in enumerate(self.arms):
            if str(tally.name) == text:
                return number
        raise NotFoundError(*unknown("arm", arm, (tally.name for tally in self.arms)).args)

    def new_learner(self, layout: Layout) -> Learner:
        problem = self.plan.problem(len(self.arms), layout.shape)
        return Learner(self.plan.algorithm, problem, stream_key(self.plan.seed, "bandit"))

    def situation(self, allowed: bytes, context: Floats | None) -> Situation | None:
        """An arm that was added after a decision counts as not allowed at it."""
        arms = len(self.arms)
        if sum(allowed) == arms:
            return None if context is None else Situation(None, context)
        return Situation(np.frombuffer(allowed.ljust(arms, b"\0"), np.uint8) * 1.0, context)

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
        if self.learner:
            self.learner = self.learner.with_arms(np.arange(len(self.arms)), 1, self.decisions + 1)
        self.arms.append(ArmTally(name))
        self.last_to_score = self.step
        self._list_active()

    def _situated(self, event: Event) -> Learner:
        given = event.context and json.loads(event.context)
        if self.learner is None:
            self.layout = read_context(given)[0]
            self.learner = self.new_learner(self.layout)
        values = list(given.values()) if isinstance(given, dict) else given
        self.learner.situate(self.situation(event.allowed, values and np.array(values)))
        return self.learner

    def _loss(self, reward: float | None) -> float:
        low, high = self.plan.reward_range
        return (high - (self.plan.default_reward if reward is None else reward)) / (high - low)

    def _list_active(self) -> None:
        self.active = bytes(tally.status == ACTIVE for tally in self.arms)

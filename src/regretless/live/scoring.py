"""The verdict and the estimates, from decisions whose window has closed, in the order made."""

import itertools
import json
import math
from typing import Any

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.saving import Saveable
from regretless.inference.referee import Referee
from regretless.live import events
from regretless.live.bounds import RunningMeans
from regretless.live.history import ThinnedHistory
from regretless.live.plan import Arm, ExperimentPlan
from regretless.live.store import Session

Estimate = dict[str, float] | None


class Scoreboard(Saveable):
    """A function of the log up to `step` alone, so any process may move it on."""

    def __init__(self, plan: ExperimentPlan) -> None:
        self.step, self.time = 0, 0.0
        self.default_reward = plan.default_reward
        self.referee = Referee(plan.arms, plan.alpha, plan.reward_range, plan.max_arms)
        self.unit_reward_sum = 0.0
        self.rewards = RunningMeans(plan.max_arms, plan.alpha)
        self.gain = RunningMeans(1, plan.alpha)
        self.history = ThinnedHistory()

    def advance(self, session: Session, last: int) -> None:
        rows = session.to_score(self.step + 1, last)
        for kind, run in itertools.groupby(rows, key=lambda row: row[0]):
            _, times, arms, names, allowed, distributions, rewards = zip(*run, strict=True)
            if kind == events.DECISION:
                shape = len(arms), len(self.referee.arms)
                earned = np.array(rewards, np.float64)
                self._observe(
                    times,
                    np.array(arms),
                    np.where(np.isnan(earned), self.default_reward, earned),
                    np.frombuffer(b"".join(distributions), "<f8").reshape(shape).copy(),
                    np.frombuffer(b"".join(allowed), np.uint8).reshape(shape) * 1.0,
                )
                continue
            for arm, name in zip(arms, names, strict=True):
                if kind == events.ADD:
                    self.referee.add_arm(json.loads(name))
                else:
                    self.referee.retire(self.referee.arms[arm])
        self.step = last

    def align(self, arms: list[Arm], retired: list[Arm]) -> None:
        """Take in changes of arms that lie ahead of `step`. It cannot advance after this."""
        for arm in arms[len(self.referee.arms) :]:
            self.referee.add_arm(arm)
        for arm in retired:
            self.referee.retire(arm)

    def mean_rewards(self) -> list[Estimate]:
        """What each arm would have earned at the decisions that allowed it."""
        low, high = self.referee.reward_range
        bounds = self.rewards.bounds(0, 1)[: len(self.referee.arms)]
        return [_estimate(row) for row in low + (high - low) * bounds]

    def mean_gain(self) -> Estimate:
        """How much more a decision earned than an even split of its allowed arms would have."""
        if math.isinf(self.gain.worst[0]):
            return None
        low, high = self.referee.reward_range
        return _estimate((high - low) * self.gain.bounds(-1, 1)[0])

    def point(self) -> dict[str, Any]:
        decisions = self.referee.decisions
        return {"decisions": decisions, "time": self.time, "rewards": self.mean_rewards()}

    def _observe(self, times: Any, *columns: Any) -> None:
        """Feed a run of decisions, stopping wherever the history is due a point."""
        before, count = self.referee.decisions, len(times)
        self.history.make_room(before + count)
        stride = self.history.stride
        cuts = [0, *range(stride - before % stride, count, stride), count]
        for start, end in itertools.pairwise(cuts):
            self._count(*(column[start:end] for column in columns))
            self.time = times[end - 1]
            if self.referee.decisions % stride == 0:
                self.history.points.append(self.point())

    def _count(self, played: Ints, rewards: Floats, chances: Floats, allowed: Floats) -> None:
        low, high = self.referee.reward_range
        unit, rows = (rewards - low) / (high - low), np.arange(len(played))
        earlier_sum = self.unit_reward_sum + np.cumsum(unit) - unit
        guess = (0.5 + earlier_sum) / (1 + self.referee.decisions + rows)
        surprise, reach = unit - guess, np.maximum(guess, 1 - guess)[:, None]
        self.unit_reward_sum += float(unit.sum())
        self.referee.observe_many(played, rewards, chances)

        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            weights = np.where(chances > 0, 1 / chances, np.nan)
            edge = np.where(allowed, 1 - 1 / (allowed.sum(axis=1, keepdims=True) * chances), 0)
        self.rewards.observe(guess, reach * weights, played, surprise * weights[rows, played])
        largest = abs(edge).max(axis=1, keepdims=True)
        self.gain.observe(0 * guess, reach * largest, 0 * rows, surprise * edge[rows, played])


def _estimate(row: Floats) -> Estimate:
    value, low, high = row.tolist()
    return None if math.isnan(value) else {"value": value, "low": low, "high": high}

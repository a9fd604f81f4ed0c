"""Expert algorithms beside the bandits: they play one arm, but see every arm's loss."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.selection import sample
from regretless.base.arrays import Floats
from regretless.convex.experts.contract import Contest, ExpertAlgorithm, Round
from regretless.kernel import fma


class FullFeedback(Algorithm):
    """An expert algorithm as `simulate` runs it, drawing an arm from its weights."""

    algorithm: ExpertAlgorithm

    sees_all_losses = True
    accepts_unbounded = True
    bound_covers: ClassVar[frozenset[str]] = frozenset({"reactions", "switches"})

    @property
    def name(self) -> str:
        return self.algorithm.name

    def start(self, problem: Problem) -> "Drawing":
        return Drawing(self.algorithm.start(_contest(problem)), np.zeros(problem.arms))

    def bound(self, problem: Problem, rounds: int) -> float | None:
        if not problem.bounded or (problem.switches and not self.algorithm.bounds_switches):
            return None
        return self.algorithm.bound(_contest(problem), rounds)

    def notes(self, problem: Problem) -> list[str]:
        return [f"{self.name} sees every arm's reward each round, which no bandit does."]


def _contest(problem: Problem) -> Contest:
    return Contest(problem.arms, problem.horizon, problem.switches)


class Drawing(NamedTuple):
    rule: Any
    weights: Floats

    def choose(self, turn: Turn) -> Decision:
        self.rule.weigh(Round(turn.round, len(self.weights), None, None), self.weights)
        return sample(turn, self.weights)

    def learn(self, turn: Turn, decision: Decision, losses: Floats) -> None:
        own = 0.0
        for arm in range(len(losses)):
            own = fma(self.weights[arm], losses[arm] - losses[0], own)  # 0 if all are equal
        self.rule.learn(Round(turn.round, len(losses), None, None), losses, own + losses[0])

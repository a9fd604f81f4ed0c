"""Epsilon-greedy: follow the leader, and now and then explore."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.selection import sample
from regretless.bandits.tally import Tally, blank_tally
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import within
from regretless.kernel import maximum, where


class EpsilonGreedy(Algorithm):
    """Play the arm with the best mean, but with probability `epsilon` any arm at random."""

    epsilon: float = 0.1

    accepts_unbounded = True

    def __post_init__(self) -> None:
        within(self.epsilon, "epsilon", 0, 1)

    def start(self, problem: Problem) -> "GreedyState":
        return GreedyState(float(self.epsilon), blank_tally(problem.arms), np.zeros(problem.arms))


class GreedyState(NamedTuple):
    epsilon: float
    tally: Tally
    weights: Floats

    def choose(self, turn: Turn) -> Decision:
        weights, typical = self.weights, self.tally.typical(turn)
        top, leaders, allowed = -math.inf, 0.0, 0.0
        for arm in range(len(weights)):
            tried = self.tally.tries(turn, arm) > 0
            weights[arm] = where(tried, -self.tally.mean(arm, typical), math.inf)
            top = where(turn.allows(arm), maximum(top, weights[arm]), top)
        for arm in range(len(weights)):
            leaders += where(turn.allows(arm) & (weights[arm] == top), 1.0, 0.0)
            allowed += where(turn.allows(arm), 1.0, 0.0)
        for arm in range(len(weights)):
            greedy = where(weights[arm] == top, (1 - self.epsilon) / leaders, 0.0)
            weights[arm] = greedy + self.epsilon / allowed
        return sample(turn, weights)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self.tally.add(decision.arm, 1.0, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.tally.add(decision.arm, 0.0, loss - old_loss)

    def inherit(self, old: "GreedyState", kept: Ints, round: int) -> None:
        self.tally.inherit(old.tally, kept)

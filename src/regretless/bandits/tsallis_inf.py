"""Tsallis-INF."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.estimates import charge
from regretless.bandits.selection import sample
from regretless.base.arrays import Floats
from regretless.convex.simplex import tsallis


class TsallisInf(Algorithm):
    """Tsallis-INF (Zimmert and Seldin 2021), with importance-weighted estimates."""

    def start(self, problem: Problem) -> "TsallisState":
        return TsallisState(np.zeros(problem.arms), np.zeros(problem.arms), np.ones(1))

    def bound(self, problem: Problem, rounds: int) -> float:
        return 4 * math.sqrt(problem.arms * rounds) + 1


class TsallisState(NamedTuple):
    losses: Floats
    weights: Floats
    level: Floats

    def choose(self, turn: Turn) -> Decision:
        rate = 2 / math.sqrt(turn.round)
        self.level[0] = tsallis(self.losses, rate, self.weights, self.level[0], turn.allowed)
        return sample(turn, self.weights)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        charge(self.losses, turn, decision, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.learn(turn, decision, loss - old_loss)

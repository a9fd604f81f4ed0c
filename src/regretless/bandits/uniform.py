"""An even split."""

from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.selection import sample
from regretless.base.arrays import Floats, Ints
from regretless.kernel import shared, truncate


class Uniform(Algorithm):
    """Play every allowed arm equally often, and learn nothing: the classic A/B test.

    Its regret grows in proportion to the rounds, so it is the yardstick for the others.
    """

    accepts_unbounded = True

    def start(self, problem: Problem) -> "EvenSplit":
        return EvenSplit(shared(np.ones(problem.arms)))


class EvenSplit(NamedTuple):
    weights: Floats

    def choose(self, turn: Turn) -> Decision:
        if turn.restricted or turn.reporting:
            return sample(turn, self.weights)
        arms = len(self.weights)
        return turn.decide(truncate(turn.uniform(0) * arms), 1.0 / arms)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        pass

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        pass

    def inherit(self, old: Any, kept: Ints, round: int) -> None:
        pass

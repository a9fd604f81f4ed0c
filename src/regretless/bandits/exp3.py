"""EXP3: exponential weights on importance-weighted losses."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.estimates import charge
from regretless.bandits.selection import sample
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import positive
from regretless.convex.simplex import softmax


class Exp3(Algorithm):
    """EXP3 in loss form (Auer, Cesa-Bianchi, Freund and Schapire 2002)."""

    rate: float | None = None

    def __post_init__(self) -> None:
        if self.rate is not None:
            positive(self.rate, "rate")

    def start(self, problem: Problem) -> "Exp3State":
        arms = problem.arms
        rate = self._fixed_rate(problem)
        first = math.sqrt(math.log(arms) / arms) if rate is None else rate
        return Exp3State(first, rate is None, np.zeros(arms), np.zeros(arms))

    def bound(self, problem: Problem, rounds: int) -> float:
        arms, rate = problem.arms, self._fixed_rate(problem)
        if not rate:
            return 2 * math.sqrt(arms * rounds * math.log(arms))
        return math.log(arms) / rate + rate * arms * rounds / 2

    def _fixed_rate(self, problem: Problem) -> float | None:
        if self.rate is not None:
            return float(self.rate)
        if problem.horizon is None:
            return None
        return math.sqrt(2 * math.log(problem.arms) / (problem.arms * problem.horizon))


class Exp3State(NamedTuple):
    first_rate: float
    decays: bool
    losses: Floats
    weights: Floats

    def rate(self, round: int) -> float:
        return self.first_rate / math.sqrt(round) if self.decays else self.first_rate

    def choose(self, turn: Turn) -> Decision:
        softmax(self.losses, self.rate(turn.round), self.weights, turn.allowed)
        return sample(turn, self.weights)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        charge(self.losses, turn, decision, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.learn(turn, decision, loss - old_loss)

    def inherit(self, old: "Exp3State", kept: Ints, round: int) -> None:
        losses, rate = old.losses[kept], self.rate(round)
        self.losses[: len(kept)] = losses
        if len(self.losses) > len(kept):
            total = softmax(losses, rate, np.empty(len(kept)))
            self.losses[len(kept) :] = losses.min() - math.log(total / len(kept)) / rate

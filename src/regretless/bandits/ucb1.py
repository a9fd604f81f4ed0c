"""UCB1: optimism in the face of uncertainty."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.leaders import best
from regretless.bandits.tally import Tally, blank_tally
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import positive
from regretless.kernel import log, maximum, sqrt, where


class Ucb1(Algorithm):
    """Play each arm once, and then the one with the highest upper confidence bound."""

    sigma: float | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        if self.sigma is not None:
            positive(self.sigma, "sigma")

    def start(self, problem: Problem) -> "UcbState":
        arms = problem.arms
        return UcbState(8 * problem.noise(self.sigma) ** 2, blank_tally(arms), np.zeros(arms))

    def bound(self, problem: Problem, rounds: int) -> float | None:
        sigma = problem.noise(self.sigma)
        if problem.gaps is None or sigma < problem.noise():
            return None
        gaps = problem.gaps[problem.gaps > 0]
        return float(np.sum(32 * sigma**2 * math.log(rounds) / gaps + (1 + math.pi**2 / 3) * gaps))


class UcbState(NamedTuple):
    spread: float
    tally: Tally
    scores: Floats

    def choose(self, turn: Turn) -> Decision:
        typical, level = self.tally.typical(turn), self.spread * log(float(turn.round))
        for arm in range(len(self.scores)):
            tries = self.tally.tries(turn, arm)
            index = sqrt(level / maximum(tries, 1.0)) - self.tally.mean(arm, typical)
            self.scores[arm] = where(tries > 0, index, math.inf)
        return best(turn, self.scores)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self.tally.add(decision.arm, 1.0, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.tally.add(decision.arm, 0.0, loss - old_loss)

    def inherit(self, old: "UcbState", kept: Ints, round: int) -> None:
        self.tally.inherit(old.tally, kept)

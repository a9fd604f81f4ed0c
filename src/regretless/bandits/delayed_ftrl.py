"""Tsallis-INF for late feedback: entropy joins the regularizer as decisions go unanswered."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.estimates import charge
from regretless.bandits.selection import sample
from regretless.base.arrays import Floats, Ints
from regretless.convex.simplex import MOST_STEPS, lowest
from regretless.kernel import any_of, entry, fma, log, maximum, sqrt, where

TOLERANCE = 1e-12
LAST_STEP = 1e-7  # Newton's method squares the error, so this step leaves about 1e-14


class DelayedFtrl(Algorithm):
    """The best worst case when feedback is late, with no need to know the delays or the horizon.

    Rule: p minimizes p·L - 2√t Σ√p_i + c Σ p_i ln p_i, where L sums the importance-weighted
    losses that have arrived, c = √(2 D / ln n), and D sums, over the rounds so far, the decisions
    that were then unanswered. With no delay it is `TsallisInf(estimator="iw")`. A decision that
    is never answered raises D for ever, so close each one.

    Guarantee: for n arms, T rounds, any losses in [0, 1] and any delays that sum to D, regret is
    at most 4√(nT) + √(8 D ln n).

    Reference: Zimmert and Seldin 2020, "An optimal algorithm for adversarial bandits with
    arbitrary delays", Theorem 1.
    """

    bound_covers = frozenset({"delay"})

    def start(self, problem: Problem) -> "DelayedState":
        arms = problem.arms
        return DelayedState(
            stiffness=2 / math.log(max(arms, 2)),
            waited=np.zeros(1),
            losses=np.zeros(arms),
            level=np.ones(1),
            heights=np.ones(arms),
            weights=np.zeros(arms),
        )

    def bound(self, problem: Problem, rounds: int) -> float:
        waited = problem.delay * rounds
        return 4 * math.sqrt(problem.arms * rounds) + math.sqrt(8 * waited * math.log(problem.arms))


class DelayedState(NamedTuple):
    """An arm's probability is 1 / h², where h + bend ln h = (L - min L) / √t + level."""

    stiffness: float  # c² / D
    waited: Floats
    losses: Floats
    level: Floats  # this and the heights are kept to start the next search from
    heights: Floats
    weights: Floats

    def choose(self, turn: Turn) -> Decision:
        if turn.waiting:
            for arm in range(len(self.losses)):
                self.waited[0] += turn.unanswered(arm)
        self.solve(turn.round, 1.0, turn.allowed)
        return sample(turn, self.weights)

    def bend(self, round: int) -> float:
        return 2.0 * sqrt(self.stiffness * self.waited[0] / round)

    def solve(self, round: int, mass: float, allowed: Floats | None) -> None:
        """Find the level at which the allowed arms' weights sum to `mass`."""
        least, bend = lowest(self.losses, allowed), self.bend(round)
        rate, level = 1.0 / math.sqrt(round), self.level[0]
        for _ in range(MOST_STEPS):
            total = slope = 0.0
            for i in range(len(self.losses)):
                counts = entry(allowed, i, 1.0) > 0
                target = where(counts, fma(rate, self.losses[i] - least, level), level)
                root = 1.0 / self.height(i, target, bend)
                self.weights[i] = where(counts, root * root, 0.0)
                total += self.weights[i]
                slope += self.weights[i] * root / fma(bend, root, 1.0)
            settled = abs(total - mass) <= TOLERANCE
            if not any_of(where(settled, False, True)):  # NaN never settles
                self.level[0] = level
                return
            # The total is convex and falling, so past the first step these rise to the answer.
            level = where(settled, level, maximum(level + 0.5 * (total - mass) / slope, 1.0))
        raise ArithmeticError("The delayed FTRL normalizer did not converge.")

    def height(self, arm: int, target: float, bend: float) -> float:
        """The h ≥ 1 with h + bend ln h = target. Asking again gives the same bits."""
        height = self.heights[arm]
        for _ in range(MOST_STEPS):
            better = maximum(fma(bend, 1.0 - log(height), target) / (1.0 + bend / height), 1.0)
            moves = abs(better - height) > LAST_STEP * height
            if not any_of(moves):
                break
            height = where(moves, better, height)
        self.heights[arm] = height
        return better

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        charge(self.losses, turn, decision, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.learn(turn, decision, loss - old_loss)

    def inherit(self, old: "DelayedState", kept: Ints, round: int) -> None:
        arms, stayers = len(self.losses), np.arange(len(self.losses)) < len(kept)
        self.waited[:], self.losses[stayers] = old.waited, old.losses[kept]
        self.solve(round, len(kept) / arms, stayers.astype(float))
        target = math.sqrt(arms) + self.bend(round) * math.log(arms) / 2  # a share of 1 / arms
        self.losses[~stayers] = old.losses[kept].min() + (target - self.level[0]) * math.sqrt(round)

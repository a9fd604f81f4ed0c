"""The kinds of regret, as compiled states: what a run is charged, and whom it is held against.

A rival has `watch(world, moment)`, called each round, and `loss()`, its total so far. All totals
are taken above a `floor`, which keeps them small and so exact over very long runs.
"""

import math
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from regretless.bandits.contract import Problem, Turn
from regretless.bandits.exp4 import check_advice
from regretless.base.arrays import Floats
from regretless.convex.simplex import lowest
from regretless.kernel import fma, kernel, minimum, where

Kind = Literal["pseudo", "realized", "expected", "realized-vs-mean", "dynamic", "experts"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MEANINGS = {
    "pseudo": "the mean rewards of the arms played, against the best fixed arm's",
    "realized": "the rewards received, against the best arm's in hindsight",
    "expected": "each round's rewards weighted by the probabilities, against the best arm's",
    "realized-vs-mean": "the rewards received, against the best fixed arm's mean",
    "dynamic": "the mean rewards of the arms played, against each round's best",
    "experts": "the mean rewards of the arms played, against the best expert's advice",
}


class Measure(NamedTuple):
    """Which of an arm's two numbers counts: the loss that it paid, or its mean."""

    by_mean: bool
    floor: float

    def of(self, pulled: tuple[float, float]) -> float:
        return where(self.by_mean, pulled[1], pulled[0]) - self.floor


class Floor(NamedTuple):
    """The best of steady arms, whose mean loss is the floor."""

    chance_gap: float

    def watch(self, world: Any, moment: Turn) -> None:
        pass

    def loss(self) -> float:
        return 0.0

    def chance(self, rounds: int) -> float:
        """What playing at random would have lost."""
        return self.chance_gap * rounds


class BestArm(NamedTuple):
    measure: Measure
    totals: Floats

    def watch(self, world: Any, moment: Turn) -> None:
        for arm in range(len(self.totals)):
            self.totals[arm] += self.measure.of(world.pull(moment, arm))

    def loss(self) -> float:
        return lowest(self.totals)

    def chance(self, rounds: int) -> float:
        total = 0.0
        for arm in range(len(self.totals)):
            total += self.totals[arm]
        return total / len(self.totals)


class BestSequence(NamedTuple):
    """The best sequence of arms with few enough switches, by dynamic programming."""

    fixed: BestArm
    totals: Floats  # by switches allowed less one, and by the last arm
    leaders: Floats  # by switches allowed: the lowest total

    def watch(self, world: Any, moment: Turn) -> None:
        levels, arms = self.totals.shape
        for level in range(levels, 0, -1):
            leader = math.inf
            for arm in range(arms):
                before = minimum(self.totals[level - 1, arm], self.leaders[level - 1])
                self.totals[level - 1, arm] = before + self.fixed.measure.of(
                    world.pull(moment, arm)
                )
                leader = minimum(self.totals[level - 1, arm], leader)
            self.leaders[level] = leader
        self.fixed.watch(world, moment)
        self.leaders[0] = self.fixed.loss()

    def loss(self) -> float:
        return float(self.leaders[len(self.leaders) - 1])

    def chance(self, rounds: int) -> float:
        return self.fixed.chance(rounds)


class BestEachRound(NamedTuple):
    measure: Measure
    arms: int
    totals: Floats  # of the best arm, and of all arms

    def watch(self, world: Any, moment: Turn) -> None:
        least, total = math.inf, 0.0
        for arm in range(self.arms):
            loss = self.measure.of(world.pull(moment, arm))
            least, total = minimum(loss, least), total + loss
        self.totals[0] += least
        self.totals[1] += total

    def loss(self) -> float:
        return float(self.totals[0])

    def chance(self, rounds: int) -> float:
        return float(self.totals[1]) / self.arms


class BestExpert(NamedTuple):
    """The best row of the context, where each is an expert's distribution over the arms."""

    fixed: BestArm
    totals: Floats

    def watch(self, world: Any, moment: Turn) -> None:
        advice = world.begin(moment)
        check_advice(advice)
        for arm in range(len(self.fixed.totals)):
            loss = self.fixed.measure.of(world.pull(moment, arm))
            self.fixed.totals[arm] += loss
            for expert in range(len(self.totals)):
                self.totals[expert] += advice[expert, arm] * loss

    def loss(self) -> float:
        return lowest(self.totals)

    def chance(self, rounds: int) -> float:
        return self.fixed.chance(rounds)


@kernel
def charged(
    measure: Measure, pulled: tuple[float, float], world: Any, moment: Turn, weights: Floats | None
) -> float:
    """This round's loss: the played arm's, or all arms' if there are `weights` for them."""
    if weights is None:
        return measure.of(pulled)
    total = 0.0
    for arm in range(len(weights)):
        total = fma(weights[arm], measure.of(world.pull(moment, arm)), total)
        weights[arm] = 0.0  # the next report may leave arms out
    return total


def rival(kind: Kind, problem: Problem, floor: float) -> Any:
    """Whom a run is held against."""
    arms, switches, gaps = problem.arms, problem.switches, problem.gaps
    measure = Measure(kind not in ("realized", "expected"), floor)
    fixed = BestArm(measure, np.zeros(arms))
    if kind == "experts":
        experts, *columns = problem.context or [0]
        if columns != [arms] or switches:
            raise ValueError(
                "Regret against experts needs their advice as the context, with a row for each "
                "expert and a column for each arm, and takes no switches."
            )
        return BestExpert(fixed, np.zeros(experts))
    if measure.by_mean and gaps is not None:
        return Floor(float(gaps.mean()))
    if kind == "dynamic":
        return BestEachRound(measure, arms, np.zeros(2))
    if not switches:
        return fixed
    return BestSequence(fixed, np.zeros((switches, arms)), np.zeros(switches + 1))

"""EXP3.S: exponential weights that can follow a changing best arm."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.selection import sample
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import whole
from regretless.convex.experts.fixed_share import sequence_cost
from regretless.kernel import exp, fma, where


class Exp3S(Algorithm):
    """Fixed Share on EXP3's estimates, for worlds in which the best arm changes.

    Rule: multiply the played arm's weight by exp(-η loss / probability), normalize, and then
    spread the share a = m/(T - 1) of all weight evenly, so that no arm is ever written off.

    Guarantee, against the best sequence with m switches among n arms: regret ≤ C/η + ηnT/2, where
    C = (m + 1) ln n - m ln a - (T - 1 - m) ln(1 - a). The rate η makes that sqrt(2nTC).

    Reference: Auer, Cesa-Bianchi, Freund and Schapire 2002; Herbster and Warmuth 1998.

    Args:
        switches: m, how often the best arm may change. By default it is the number that a
            simulation measures regret against, or else 1.
    """

    switches: int | None = None

    bound_covers = frozenset({"switches"})

    def __post_init__(self) -> None:
        if self.switches is not None:
            whole(self.switches, "switches")

    def start(self, problem: Problem) -> "SharedWeights":
        share, _, rate = self._tuning(problem)
        return SharedWeights(rate, share, np.full(problem.arms, 1 / problem.arms))

    def bound(self, problem: Problem, rounds: int) -> float | None:
        _, cost, rate = self._tuning(problem)
        if problem.switches > self._switches(problem):
            return None
        return cost / rate + rate * problem.arms * rounds / 2

    def _switches(self, problem: Problem) -> int:
        return int(self.switches or problem.switches or 1)

    def _tuning(self, problem: Problem) -> tuple[float, float, float]:
        """The share a, the cost C and the rate η."""
        switches = self._switches(problem)
        horizon = max(problem.required_horizon(self), 2 * switches + 1)  # keeps a within 1/2
        share = switches / (horizon - 1)
        cost = sequence_cost(problem.arms, horizon, switches, share)
        return share, cost, math.sqrt(2 * cost / (problem.arms * horizon))


class SharedWeights(NamedTuple):
    rate: float
    share: float
    weights: Floats  # sharing keeps each above share / arms, so none can underflow

    def choose(self, turn: Turn) -> Decision:
        return sample(turn, self.weights)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        played, absent = exp(-self.rate * loss / decision.probability), 1.0
        if turn.restricted:
            absent = exp(-self.rate * loss)
        total = 1e-300  # a late loss can be large enough to empty a lone weight
        for arm in range(len(self.weights)):
            factor = where(arm == decision.arm, played, where(turn.allows(arm), 1.0, absent))
            self.weights[arm] *= factor
            total += self.weights[arm]
        kept, even = (1 - self.share) / total, self.share / len(self.weights)
        for arm in range(len(self.weights)):
            self.weights[arm] = fma(self.weights[arm], kept, even)

    def inherit(self, old: "SharedWeights", kept: Ints, round: int) -> None:
        weights = old.weights[kept]
        self.weights[: len(kept)] = weights / weights.sum() * len(kept) / len(self.weights)

"""EXP3-IX: EXP3 with implicit exploration."""

import math

from regretless.bandits.contract import Algorithm, Problem
from regretless.bandits.exp3 import tuned_rate
from regretless.bandits.exponential import Incremental, incremental


class Exp3Ix(Algorithm):
    """EXP3 whose bound holds for single runs, even against an opponent who reacts.

    Rule: as `Exp3` at the rate η tuned to the horizon, but each loss is divided by its
    probability plus η/2, which keeps the estimates from growing huge.

    Guarantee, for n arms and T rounds: with probability 1 - δ, realized regret is at most
    2 sqrt(2nT ln n) + (sqrt(2nT/ln n) + 1) ln(2/δ). Integrating over δ puts 1 + ln 2 in the place
    of ln(2/δ), and that is the bound on the mean that `simulate` reports.

    Reference: Neu 2015.
    """

    bound_covers = frozenset({"reactions"})

    def start(self, problem: Problem) -> Incremental:
        rate = tuned_rate(problem.arms, problem.required_horizon(self))
        return incremental(problem.arms, rate, offset=rate / 2)

    def bound(self, problem: Problem, rounds: int) -> float:
        # Stopping early is a game whose other rounds have no losses, so the same bound holds.
        size, choices = 2 * problem.arms * problem.required_horizon(self), math.log(problem.arms)
        if problem.arms == 1:
            return 0.0
        return 2 * math.sqrt(size * choices) + (math.sqrt(size / choices) + 1) * (1 + math.log(2))

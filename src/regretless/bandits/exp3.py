"""EXP3: exponential weights on importance-weighted losses."""

import math

import numpy as np

from regretless.bandits.contract import Algorithm, Problem
from regretless.bandits.exponential import Incremental, Recomputed, incremental
from regretless.base.checks import positive, within


class Exp3(Algorithm):
    """EXP3 in loss form: safe against any sequence of rewards that is fixed in advance.

    Rule: draw arm i with probability proportional to exp(-η L_i), where η is `rate` and L_i sums
    the arm's losses, each divided by the probability with which it was played.

    Guarantee, for n arms and T rounds: regret ≤ ln(n)/η + ηnT/2, which is sqrt(2nT ln n) at the
    tuned rate. The anytime rate gives 2 sqrt(nT ln n). Mixing adds `mixing` times T.

    Reference: Auer, Cesa-Bianchi, Freund and Schapire 2002.

    Args:
        rate: by default sqrt(2 ln(n)/(nT)) if the horizon T is known, and otherwise anytime.
        anytime: use sqrt(ln(n)/(nt)) in round t even though the horizon is known.
        mixing: the share of each round's probability that is spread evenly over the arms.
    """

    rate: float | None = None
    anytime: bool = False
    mixing: float = 0.0

    def __post_init__(self) -> None:
        within(self.mixing, "mixing", 0, 1)
        if self.rate is not None:
            positive(self.rate, "rate")
            if self.anytime:
                raise ValueError("Give a rate, or ask for the anytime rate, but not both.")

    def start(self, problem: Problem) -> Incremental | Recomputed:
        arms, rate = problem.arms, self._fixed_rate(problem)
        if rate is not None and not self.mixing:
            return incremental(arms, rate)
        first = math.sqrt(math.log(arms) / arms) if rate is None else rate
        return Recomputed(first, rate is None, float(self.mixing), np.zeros(arms), np.zeros(arms))

    def bound(self, problem: Problem, rounds: int) -> float | None:
        arms, rate = problem.arms, self._fixed_rate(problem)
        if rate is None:
            return None if self.mixing else 2 * math.sqrt(arms * rounds * math.log(arms))
        learning = math.log(arms) / rate if arms > 1 else 0.0
        return learning + rate * arms * rounds / 2 + self.mixing * rounds

    def _fixed_rate(self, problem: Problem) -> float | None:
        if self.rate is not None:
            return float(self.rate)
        if self.anytime or problem.horizon is None:
            return None
        return tuned_rate(problem.arms, problem.horizon)


def tuned_rate(arms: int, horizon: int) -> float:
    return math.sqrt(2 * math.log(arms) / (arms * horizon))

"""Tsallis-INF: follow the leader, regularized by the Tsallis entropy, on estimated losses."""

import math
from typing import Literal

import numpy as np

from regretless.bandits.contract import Algorithm, Problem
from regretless.bandits.tsallis_state import TsallisState, first_state
from regretless.base.checks import positive, unknown

FIRST_RATES = {"rv": 4.0, "iw": 2.0}


class TsallisInf(Algorithm):
    """Near the best possible against both steady arms and an adversary, with no horizon.

    Rule: p_i = 4 / (η (L_i - x))², where L_i sums arm i's loss estimates and x makes the
    probabilities sum to 1. With "iw", η = 2/√t and the played arm's estimate is loss / p. With
    "rv", η = 4/√t, and each arm with p ≥ η² is estimated around a baseline of 1/2. Late feedback
    takes its baselines from the latest choice, which keeps the estimates unbiased.

    Guarantee: for n arms, T rounds and any losses in [0, 1], regret is at most
    2√(nT) + 14 n ln T + 16 with "rv", and 4√(nT) + 1 with "iw". On steady arms with a single best
    one, it grows only as the sum of ln T / gap. At a fixed rate, "iw" has the bound of
    `TsallisMirrorDescent`, and "rv" has none.

    Reference: Zimmert and Seldin 2021, "Tsallis-INF", Theorem 1.

    Args:
        estimator: "rv" for reduced variance, or "iw" for plain importance weighting.
        rate: a fixed η, in place of the one that falls.
    """

    estimator: Literal["rv", "iw"] = "rv"
    rate: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, str) or self.estimator not in FIRST_RATES:
            raise unknown("estimator", self.estimator, FIRST_RATES)
        if self.rate is not None:
            positive(self.rate, "rate")

    def start(self, problem: Problem) -> TsallisState:
        rate = FIRST_RATES[self.estimator] if self.rate is None else float(self.rate)
        return first_state(problem.arms, rate, self.rate is None, self.estimator == "rv")

    def bound(self, problem: Problem, rounds: int) -> float | None:
        arms, log = problem.arms, math.log(rounds)
        if self.rate is not None:
            return _fixed_rate_bound(arms, rounds, self.rate) if self.estimator == "iw" else None
        if self.estimator == "iw":
            worst = 4 * math.sqrt(arms * rounds) + 1
            for_each_gap, rest = 4 * log + 12, 4 * log + 8
        else:
            worst = 2 * math.sqrt(arms * rounds) + 14 * arms * log + 16
            for_each_gap, rest = log + 3, 28 * arms * log + 32
        if problem.gaps is None or arms == 1 or np.count_nonzero(problem.gaps) != arms - 1:
            return worst
        hardness = 1 / problem.gaps[problem.gaps > 0]
        steady = for_each_gap * hardness.sum() + 2 * hardness.max() + 1.5 * math.sqrt(arms) + rest
        return min(worst, float(steady))


class TsallisMirrorDescent(Algorithm):
    """Mirror descent with the Tsallis entropy: the best worst case, for a known horizon.

    Rule: that of `TsallisInf(estimator="iw")` at a fixed rate η, where mirror descent and
    following the regularized leader are the same.

    Guarantee: for n arms, T rounds and any losses in [0, 1], regret is at most
    4(√n - 1)/η + η√n T/2, which is below √(8nT) at the default rate.

    Reference: Audibert and Bubeck 2009; Abernethy, Lee and Tewari 2015.

    Args:
        rate: η. By default it is √(8/T), which needs a horizon.
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        if self.rate is not None:
            positive(self.rate, "rate")

    def start(self, problem: Problem) -> TsallisState:
        return first_state(problem.arms, self._rate(problem), decays=False, reduced=False)

    def bound(self, problem: Problem, rounds: int) -> float:
        return _fixed_rate_bound(problem.arms, rounds, self._rate(problem))

    def _rate(self, problem: Problem) -> float:
        return float(self.rate or math.sqrt(8 / problem.required_horizon(self)))


def _fixed_rate_bound(arms: int, rounds: int, rate: float) -> float:
    return 4 * (math.sqrt(arms) - 1) / rate + rate * math.sqrt(arms) * rounds / 2

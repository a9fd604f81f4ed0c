"""MOSS: an upper confidence bound that is optimal in the worst case."""

import math
from typing import NamedTuple

from regretless.bandits.contract import Algorithm, Problem
from regretless.bandits.index import IndexState, index_state
from regretless.bandits.noise import check_sigma, covered_gaps
from regretless.kernel import log, maximum, sqrt


class Moss(Algorithm):
    """UCB with a bonus that ends once an arm has had its even share of the horizon.

    Rule: each arm once, and then the highest mean_i + 2 sigma sqrt(max(ln(T / (n N_i)), 0) / N_i),
    for n arms, N_i pulls and the horizon T, which it must know.

    Guarantee: on steady arms with rewards in [0, 1], regret <= 49 sqrt(nT). For other
    sigma-sub-Gaussian rewards, it is at most 39 sigma sqrt(nT) + sum_i gap_i.

    References: Audibert and Bubeck 2009, Theorem 5; Lattimore and Szepesvari 2020, Theorem 9.1.

    Args:
        sigma: the rewards' sub-Gaussian scale, as for `Ucb1`.
    """

    sigma: float | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        check_sigma(self.sigma)

    def start(self, problem: Problem) -> IndexState:
        share = problem.required_horizon(self) / problem.arms
        return index_state(ShareBonus(2 * problem.noise(self.sigma), share), problem.arms)

    def bound(self, problem: Problem, rounds: int) -> float | None:
        if (gaps := covered_gaps(problem, self.sigma)) is None:
            return None
        sigma = problem.noise(self.sigma)
        root = math.sqrt(problem.arms * problem.required_horizon(self))
        return (
            49 * root if problem.bounded and sigma == 0.5 else float(39 * sigma * root + gaps.sum())
        )


class ShareBonus(NamedTuple):
    width: float
    share: float

    def level(self, round: int) -> float:
        return 0.0

    def line(self, pulls: float, mean_loss: float) -> tuple[float, float]:
        return self.width * sqrt(log(maximum(self.share / pulls, 1.0)) / pulls) - mean_loss, 0.0

"""UCB1: optimism in the face of uncertainty."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Problem
from regretless.bandits.index import IndexState, index_state
from regretless.bandits.noise import check_sigma, covered_gaps
from regretless.kernel import log, minimum, sqrt


class Ucb1(Algorithm):
    """Play each arm once, and then the one with the highest upper confidence bound.

    Rule: in round t, the highest mean_i + 2 sigma sqrt(2 ln(t) / N_i), where N_i counts arm i's
    pulls, open decisions included. Until its first reward comes in, an arm has the average of the
    other arms' means. Ties aside it is deterministic, so its log cannot judge other policies.

    Guarantee: on steady, sigma-sub-Gaussian arms, regret after T rounds is at most
    sum_i 32 sigma^2 ln(T) / gap_i + (1 + pi^2 / 3) gap_i. Rewards in [0, 1] have sigma = 1/2.

    Reference: Auer, Cesa-Bianchi and Fischer 2002, Theorem 1.

    Args:
        sigma: the rewards' sub-Gaussian scale: by default half of their range, or else a simulated
            environment's own, or else 1.
    """

    sigma: float | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        check_sigma(self.sigma)

    def start(self, problem: Problem) -> IndexState:
        return index_state(Bonus(8 * problem.noise(self.sigma) ** 2, math.inf), problem.arms)

    def bound(self, problem: Problem, rounds: int) -> float | None:
        if (gaps := covered_gaps(problem, self.sigma)) is None:
            return None
        exploring = 32 * problem.noise(self.sigma) ** 2 * math.log(rounds) / gaps
        return float(np.sum(exploring + (1 + math.pi**2 / 3) * gaps))


class Bonus(NamedTuple):
    """The mean, plus sqrt(spread * ln(rounds remembered) / pulls)."""

    spread: float
    memory: float  # the most rounds that are remembered

    def level(self, rounds: float) -> float:
        return sqrt(self.spread * log(minimum(float(rounds), self.memory)))

    def line(self, pulls: float, mean_loss: float) -> tuple[float, float]:
        return -mean_loss, sqrt(1.0 / pulls)

"""LinUCB: optimism about rewards that are linear in the context."""

import math

import numpy as np

from regretless.bandits.contexts import Contextual
from regretless.bandits.contract import Decision, Problem, Turn
from regretless.bandits.leaders import best
from regretless.bandits.ridge import RidgeState, blank_ridge, check_ridge
from regretless.base.checks import within
from regretless.kernel import fma, sqrt, where


class LinUcb(Contextual):
    """LinUCB (Li, Chu, Langford and Schapire 2010).

    Rule: play the arm with the highest x.w + alpha sqrt(x' A^-1 x), for its features x, the ridge
    regression's weights w, and A = ridge * I + the sum of xx' over past plays. A context that the
    arms share gets a regression for each arm; one with a row for each arm gets one for all.

    Guarantee (Abbasi-Yadkori, Pál and Szepesvári 2011): let mean rewards be linear in features of
    length at most 1, with d weights of length S in all, and let the noise have the scale sigma. For
    T rounds, put J = d ln(1 + cT / d), where c is 1 / ridge, plus 1 for an intercept. If ridge >= 1
    and alpha >= sigma sqrt(2 ln(T) + J) + S sqrt(ridge), then regret <= alpha sqrt(8TJ) + 2S, which
    is of order d sqrt(T) up to logarithms. A smaller alpha does better in practice, and has no
    bound; on `Linear`, `simulate` says which alpha would have one.

    Ties aside it is deterministic, so its logs cannot judge other policies.

    Args:
        alpha: how much it explores, in units of reward. By default 1, or the width of the range.
        ridge: the pull of the weights towards 0, which suits features of size about 1. Raise it,
            to 10 say, for many categories that differ little. The intercept's pull is at most 1.
        intercept: whether to add a feature that is always 1. Without it, as in the paper, the
            mean reward must be 0 where all features are.
    """

    alpha: float | None = None
    ridge: float = 1.0
    intercept: bool = True

    accepts_unbounded = True
    bound_covers = frozenset({"contexts"})

    def __post_init__(self) -> None:
        if self.alpha is not None:
            within(self.alpha, "alpha", 0, 1e100)
        check_ridge(self.ridge, self.intercept)

    def start(self, problem: Problem) -> "Optimist":
        ridge = blank_ridge(self, problem, self.ridge, self.intercept)
        return Optimist(ridge, self._alpha(problem), np.zeros(problem.arms))

    def bound(self, problem: Problem, rounds: int) -> float | None:
        alpha, norm = self._alpha(problem), problem.weight_norm
        if norm is None or alpha < self._least_alpha(problem):
            return None
        # The confidence sets fail in at most 1 / T of runs, and a round then costs 2S at most.
        return alpha * math.sqrt(8 * rounds * self._information(problem, rounds)) + 2 * norm

    def notes(self, problem: Problem) -> list[str]:
        if not self._alpha(problem) < (least := self._least_alpha(problem)) < math.inf:
            return []
        alpha = math.ceil(100 * least * problem.scale) / 100
        return [f"{self.name} has no bound here: its theorem needs alpha={alpha} or more."]

    def _alpha(self, problem: Problem) -> float:
        return 1.0 if self.alpha is None else self.alpha / problem.scale

    def _least_alpha(self, problem: Problem) -> float:
        """The least that the theorem covers, or infinity if it covers none."""
        norm, horizon = problem.weight_norm, problem.horizon
        if norm is None or not horizon or self.ridge < 1 or not problem.noise_is_within(None):
            return math.inf
        if problem.offset and self.intercept:  # the shift would join the weights
            return math.inf
        surprise = 2 * math.log(horizon) + self._information(problem, horizon)
        return problem.noise() * math.sqrt(surprise) + norm * math.sqrt(self.ridge)

    def _information(self, problem: Problem, rounds: int) -> float:
        """The most that ln(det(A) / ridge^d) can reach."""
        *rows, features = self.context_shape(problem)
        weights = (features + self.intercept) * (1 if rows else problem.arms)
        return weights * math.log1p(rounds * (1 / self.ridge + self.intercept) / weights)


class Optimist(RidgeState):
    def choose(self, turn: Turn) -> Decision:
        ridge = self.ridge
        for arm in range(len(self.scores)):
            if turn.allows(arm):
                variance = ridge.variance(turn.context, arm)
                if turn.waiting:  # or an untried arm would be flooded until its first reward
                    tries = where(ridge.pulls[arm] > 0, 0.0, turn.unanswered(arm))
                    variance /= fma(tries, variance, 1.0)
                mean = ridge.mean(turn.context, arm)
                self.scores[arm] = fma(self.exploration, sqrt(variance), mean)
        return best(turn, self.scores)

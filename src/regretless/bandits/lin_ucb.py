"""LinUCB: optimism about rewards that are linear in the context."""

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

    Guarantee: if mean rewards are linear in the features, regret grows as d sqrt(T), up to
    logarithms, for d features and T rounds (Abbasi-Yadkori, Pál and Szepesvári 2011). That needs
    an alpha that grows with them, and a fixed one does better in practice, so no bound is drawn.

    Ties aside it is deterministic, so its logs cannot judge other policies.

    Args:
        alpha: how much it explores, in units of reward. By default 1, or the width of the range.
        ridge: the pull of the weights towards 0, which suits features of size about 1.
        intercept: whether to add a feature that is always 1. By default that is done only where
            the reward range has to be rescaled, that is, where its width is not 1.
    """

    alpha: float | None = None
    ridge: float = 1.0
    intercept: bool | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        if self.alpha is not None:
            within(self.alpha, "alpha", 0, 1e100)
        check_ridge(self.ridge, self.intercept)

    def start(self, problem: Problem) -> "Optimist":
        alpha = 1.0 if self.alpha is None else self.alpha / problem.scale
        ridge = blank_ridge(self, problem, self.ridge, self.intercept)
        return Optimist(ridge, alpha, np.zeros(problem.arms))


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

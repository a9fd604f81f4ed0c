"""SquareCB: any regressor, and a distribution that falls with each arm's predicted gap."""

import copy
import math
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contexts import Contextual
from regretless.bandits.contract import Decision, Problem, Turn
from regretless.bandits.ridge import RidgeState, blank_ridge, check_ridge
from regretless.bandits.selection import sample
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import finite_array, within
from regretless.kernel import fma, kernel, maximum, where

GROWING = -1.0  # stands for the default gamma


class SquareCb(Contextual):
    """SquareCB (Foster and Rakhlin 2020).

    Rule: a regressor predicts each arm's reward, on a scale from 0 to 1 if there is a range. Among
    n arms, one that trails the best by g is played with probability 1 / (n + gamma g), and the
    best takes the rest. Every arm keeps some probability, so its logs can judge other policies.

    Guarantee: if the regressor can express the true means, and its regret in square loss is Q,
    then regret is at most gamma Q / 4 + 2 n T / gamma. For a linear model of d features
    that is of order sqrt(n d T) at the best gamma. Q is not known, so no bound is drawn.

    Args:
        regressor: anything with `partial_fit(X, y)` and `predict(X)`, as in scikit-learn. It is
            copied: once for each arm if they share their context. It runs at Python's speed, is
            saved by pickle, and cannot revise a reward. By default, a compiled ridge regression.
        gamma: how greedy it is. By default 10 sqrt(t) in round t.
        ridge: for the default regressor, as for `LinUcb`.
        intercept: likewise.
    """

    regressor: Any = None
    gamma: float | None = None
    ridge: float = 1.0
    intercept: bool = True

    accepts_unbounded = True

    def __post_init__(self) -> None:
        if self.gamma is not None:
            within(self.gamma, "gamma", 0, 1e30)
        check_ridge(self.ridge, self.intercept)
        is_regressor = all(hasattr(self.regressor, name) for name in ("partial_fit", "predict"))
        if self.regressor is not None and (not is_regressor or isinstance(self.regressor, type)):
            raise ValueError(
                "regressor must be an object with partial_fit and predict, such as "
                f"scikit-learn's SGDRegressor(); not {self.regressor!r:.80}."
            )

    def start(self, problem: Problem) -> "RidgeGaps | RegressorGaps":
        arms, gamma = problem.arms, GROWING if self.gamma is None else float(self.gamma)
        if self.regressor is None:
            ridge = blank_ridge(self, problem, self.ridge, self.intercept)
            return RidgeGaps(ridge, gamma, np.zeros(arms))
        count = arms if len(self.context_shape(problem)) == 1 else 1
        regressors = [copy.deepcopy(self.regressor) for _ in range(count)]
        # A regressor that was trained beforehand has its say from the first round.
        trained = np.full(count, float(hasattr(self.regressor, "n_features_in_")))
        return RegressorGaps(regressors, trained, gamma)


class RidgeGaps(RidgeState):
    def choose(self, turn: Turn) -> Decision:
        for arm in range(len(self.scores)):
            self.scores[arm] = self.ridge.mean(turn.context, arm)
        return _by_inverse_gaps(turn, self.scores, self.exploration)


class RegressorGaps(NamedTuple):
    regressors: list[Any]
    trained: Floats
    gamma: float

    def choose(self, turn: Turn) -> Decision:
        rows = np.atleast_2d(turn.context)
        predictions = np.zeros((len(self.regressors), len(rows)))
        for model in np.flatnonzero(self.trained):
            predicted = np.ravel(self.regressors[model].predict(rows.copy()))
            predictions[model] = finite_array(predicted, "The regressor's prediction", (len(rows),))
        return _by_inverse_gaps(turn, predictions.ravel(), self.gamma)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        is_shared = turn.context.ndim == 1
        model, row = (decision.arm, turn.context) if is_shared else (0, turn.context[decision.arm])
        self.regressors[model].partial_fit(np.array([row]), np.array([1.0 - loss]))
        self.trained[model] = 1.0

    def inherit(self, old: "RegressorGaps", kept: Ints, round: int) -> None:
        serves_all = len(old.regressors) == len(self.regressors) == 1
        for new, model in enumerate([0] if serves_all else kept):
            self.regressors[new], self.trained[new] = old.regressors[model], old.trained[model]


@kernel
def _by_inverse_gaps(turn: Turn, scores: Floats, gamma: float) -> Decision:
    """Turn predicted rewards into probabilities, in place, and draw. Tied leaders share evenly."""
    greed = 10.0 * math.sqrt(turn.round) if gamma == GROWING else gamma
    top, arms = -math.inf, 0.0
    for arm in range(len(scores)):
        if turn.allows(arm):
            top, arms = maximum(scores[arm], top), arms + 1.0
    rest, leaders = 1.0, 0.0
    for arm in range(len(scores)):
        if turn.allows(arm):
            leads = scores[arm] == top
            scores[arm] = where(leads, 0.0, 1.0 / fma(greed, top - scores[arm], arms))
            rest, leaders = rest - scores[arm], leaders + where(leads, 1.0, 0.0)
            scores[arm] = where(leads, -1.0, scores[arm])
    for arm in range(len(scores)):
        scores[arm] = where(scores[arm] < 0, rest / leaders, scores[arm])
    return sample(turn, scores)

"""Follow the Regularized Leader."""

import math

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.convex.domains import Domain
from regretless.convex.learner import solved, stepped
from regretless.convex.loss_sum import LossSum
from regretless.convex.rates import Rate, rate_at
from regretless.convex.regularized import RegularizedLearner
from regretless.convex.regularizers import Euclidean, Regularizer


class Ftrl(RegularizedLearner):
    """Follow the Regularized Leader: play the point that would have done best, held back by R.

    Rule: x_{t+1} = argmin over `domain` of eta * (f_1 + ... + f_t)(x) + R(x), where R is the
    `regularizer` and eta is the `rate`: a number, a `DecayingRate`, an `AdaptiveRate` (the
    default) or a function of the round. A gradient g given to `update` stands for the linear
    loss g.x. A loss is used whole, unless `linearize` replaces it by its gradient. A `start`
    moves R's minimum to that point.

    Guarantee, on every sequence, if R is s-strongly convex and the rate never rises: the regret
    against u is at most (R(u) - R(x_1))/eta_T + sum of eta_t |g_t|^2/(2s), in R's dual norm.

    >>> from regretless import Box, Euclidean, Quadratic
    >>> learner = Ftrl(Euclidean(), Box(-1, 1), rate=1)
    >>> learner.update([0.5])
    >>> learner.predict().tolist()
    [-0.5]
    >>> learner.update(Quadratic([[3]], [-1.5]))
    >>> learner.predict().round(12).tolist()
    [0.25]
    """

    def __init__(
        self,
        regularizer: Regularizer,
        domain: Domain,
        rate: Rate | None = None,
        *,
        start: ArrayLike | None = None,
        linearize: bool = False,
    ) -> None:
        super().__init__(regularizer, domain, rate, start)
        self._needs_losses = not linearize
        self._rate_now = rate_at(self.rate, 1, 0.0)

    def _learn(
        self, gradient: Floats, size: float, gradients: Floats, losses: LossSum | None
    ) -> Floats:
        rate = rate_at(self.rate, self.rounds + 2, self._squares + size * size)
        if rate == math.inf:
            return self._point
        if losses and self._needs_losses:
            point = self._lead(losses, rate)
        else:
            point = self._mirror(stepped(self._anchor, rate, gradients))
        # Until a gradient is not 0 every rate picks the same point, so the first finite one counts.
        self._record(rate if self._rate_now == math.inf else self._rate_now, size * size)
        self._rate_now = rate
        return point

    def _lead(self, losses: LossSum, rate: float) -> Floats:
        if not losses.is_unchanged(recent=2):
            raise ValueError(
                "A loss given earlier now has another value. Ftrl evaluates past losses again, so "
                "they must not read a variable that changes: bind it, as in `lambda x, row=row:`, "
                "or pass linearize=True."
            )
        if (terms := losses.quadratic()) is None:
            return self._solve(self._anchor, losses, rate)
        matrix, vector = terms
        theta = stepped(self._anchor, rate, vector)
        if matrix is None:
            return self._mirror(theta)
        if type(self.regularizer) is not Euclidean:
            return self._solve(self._anchor, losses, rate)
        curvature = rate * matrix + np.eye(len(theta))
        return solved(self.domain.minimize_quadratic(curvature, -theta, self._point))

    def _bound(self, comparator: Floats) -> float | None:
        return self._bound_by_divergence(comparator, self._anchor)

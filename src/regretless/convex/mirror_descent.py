"""Online mirror descent."""

import math

from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.convex.domains import Domain
from regretless.convex.learner import stepped
from regretless.convex.loss_sum import LossSum
from regretless.convex.rates import Rate, rate_at
from regretless.convex.regularized import RegularizedLearner
from regretless.convex.regularizers import Euclidean, Regularizer


class MirrorDescent(RegularizedLearner):
    """Online mirror descent: step against the latest gradient, staying near the last point.

    Rule: x_{t+1} = argmin over `domain` of eta_t g_t.x + D(x, x_t), where D is the Bregman
    divergence of the `regularizer` R. It takes the arguments of `Ftrl`, but always linearizes.
    At a constant `rate` the two agree until a point meets the domain's boundary.

    Guarantee, on every sequence, if R is s-strongly convex and the rate is constant: the regret
    against u is at most D(u, x_1)/eta + eta * sum of |g_t|^2/(2s), in R's dual norm. With a
    falling rate it holds for `Euclidean` on a bounded domain, with diameter^2/2 in place of D.
    For other falling rates use `Ftrl`, which keeps its guarantee.

    >>> from regretless import Box, Euclidean
    >>> learner = MirrorDescent(Euclidean(), Box(-1, 1), rate=1)
    >>> learner.update([2]); learner.update([-1])
    >>> learner.predict().tolist()
    [0.0]
    """

    def __init__(
        self,
        regularizer: Regularizer,
        domain: Domain,
        rate: Rate | None = None,
        *,
        start: ArrayLike | None = None,
        linearize: bool = True,
    ) -> None:
        if not linearize:
            raise ValueError("Mirror descent uses only gradients. For whole losses, use Ftrl.")
        if isinstance(regularizer, Regularizer) and regularizer.kinks(1):
            raise ValueError(
                f"Mirror descent needs a differentiable regularizer, and {regularizer} is not "
                "one. Use Ftrl."
            )
        super().__init__(regularizer, domain, rate, start)
        self._anchor = self._dual = regularizer.dual(domain, self._anchor, self._first)

    def _learn(
        self, gradient: Floats, size: float, gradients: Floats, losses: LossSum | None
    ) -> Floats:
        rate = rate_at(self.rate, self.rounds + 1, self._squares + size * size)
        if rate == math.inf:
            return self._point
        theta = stepped(self._dual, rate, gradient)
        point = self._mirror(theta)
        self._dual = self.regularizer.dual(self.domain, theta, point)
        self._record(rate, size * size)
        return point

    def _bound(self, comparator: Floats) -> float | None:
        if not self._has_fallen:
            return self._bound_by_divergence(comparator, self._anchor)
        if type(self.regularizer) is Euclidean and (diameter := self.domain.diameter()) < math.inf:
            return self._guarantee(diameter**2 / 2)
        return None

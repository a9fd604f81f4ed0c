"""Beliefs about each arm's mean reward, as compiled states.

Both kinds live on the whole line (Beta on the log-odds), where their log-densities are concave and
of one form. At `mode + step`, the value is `peak - weight * divergence(mode, step)` and the slope
is `-weight * rise(mode, step)`.
"""

import math
from typing import NamedTuple

from regretless.bandits.contract import DRAWS_IN_A_ROUND, Turn
from regretless.bandits.variates import log_odds, odds
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, exp, fma, kernel, log, maximum, minimum, normal, sqrt, where

ROUNDING_DRAW = DRAWS_IN_A_ROUND - 1  # apart from any draw that picks an arm
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
LARGEST_EXPONENT = 700.0
LONG_STEP = 100.0  # only priors far below 1 reach so far


class Betas(NamedTuple):
    successes: Floats  # both include the prior's
    failures: Floats
    prior_successes: float  # for an arm that is added later
    prior_failures: float
    thin: bool  # whether some prior has a parameter below 1

    def arms(self) -> int:
        return len(self.successes)

    def draw(self, arm: int, key: int, first: int) -> float:
        """A draw for `arm`, from the stream `key`, starting at its number `first`."""
        return log_odds(self.successes[arm], self.failures[arm], self.thin, key, first)

    def ranking_draw(self, arm: int, key: int, first: int) -> float:
        """The same on whichever rising scale is cheapest, for comparing with other arms'."""
        if self.thin:
            return self.draw(arm, key, first)
        return odds(self.successes[arm], self.failures[arm], key, first)

    def add(self, turn: Turn, arm: int, loss: float, times: float) -> None:
        """Count a reward r as a success with probability r. With `times` at -1, take it back."""
        failed = where(turn.uniform(ROUNDING_DRAW) < loss, times, 0.0)
        self.successes[arm] += times - failed
        self.failures[arm] += failed

    def inherit(self, old: "Betas", kept: Ints) -> None:
        self.successes[:], self.failures[:] = self.prior_successes, self.prior_failures
        self.successes[: len(kept)] = old.successes[kept]
        self.failures[: len(kept)] = old.failures[kept]

    def shape(self, arm: int) -> tuple[float, float, float]:
        """The mode, the weight, and the log-density at the mode."""
        a, b = self.successes[arm], self.failures[arm]
        correction = _stirling_error(a + b) - _stirling_error(a) - _stirling_error(b)
        return log(a / b), a + b, 0.5 * log(a * b / (a + b)) - LOG_ROOT_TWO_PI + correction

    def weight(self, arm: int) -> float:
        return float(self.successes[arm] + self.failures[arm])

    def rise(self, x: float, step: float) -> float:
        """How much higher the mean reward is at `x + step` than at `x`."""
        side = where(x > 0, -1.0, 1.0)  # small rates keep more digits than those near 1
        return side * (_logistic(side * (x + step)) - _logistic(side * x))

    def divergence(self, x: float, step: float) -> float:
        """How far a log-density of weight 1 falls below its tangent at `x`, over `step`."""
        # Reflected so that the rate is at most a half, which keeps small values accurate.
        x, step = -abs(x), where(x > 0, -step, step)
        rate = _logistic(x)
        climb = log1p(rate * _expm1(minimum(step, LONG_STEP)))
        if any_of(step > LONG_STEP):
            climb = where(step > LONG_STEP, _softplus(x + step) - _softplus(x), climb)
        return climb - rate * step

    def smooth_span(self, x: float) -> float:
        """How far from `x` a polynomial can follow the divergence."""
        return 2.0 + 0.5 * abs(x)


class Normals(NamedTuple):
    precisions: Floats  # both include the prior's
    totals: Floats  # the mean times the precision
    prior_precision: float
    prior_total: float
    reward_precision: float

    def arms(self) -> int:
        return len(self.totals)

    def draw(self, arm: int, key: int, first: int) -> float:
        precision: float = self.precisions[arm]
        return fma(normal(key, first), sqrt(precision), self.totals[arm]) / precision

    def ranking_draw(self, arm: int, key: int, first: int) -> float:
        return self.draw(arm, key, first)

    def add(self, turn: Turn, arm: int, loss: float, times: float) -> None:
        self.precisions[arm] += times * self.reward_precision
        self.totals[arm] += times * self.reward_precision * (1.0 - loss)

    def inherit(self, old: "Normals", kept: Ints) -> None:
        self.precisions[:], self.totals[:] = self.prior_precision, self.prior_total
        self.precisions[: len(kept)] = old.precisions[kept]
        self.totals[: len(kept)] = old.totals[kept]

    def shape(self, arm: int) -> tuple[float, float, float]:
        precision = self.precisions[arm]
        return self.totals[arm] / precision, precision, 0.5 * log(precision) - LOG_ROOT_TWO_PI

    def weight(self, arm: int) -> float:
        return float(self.precisions[arm])

    def rise(self, x: float, step: float) -> float:
        return step

    def divergence(self, x: float, step: float) -> float:
        return 0.5 * step * step

    def smooth_span(self, x: float) -> float:
        return math.inf


Posteriors = Betas | Normals


@kernel
def _logistic(x: float) -> float:
    return 1.0 / (1.0 + exp(minimum(-x, LARGEST_EXPONENT)))


@kernel
def _softplus(x: float) -> float:
    return maximum(x, 0.0) + log1p(exp(-abs(x)))


@kernel
def _expm1(x: float) -> float:
    """e**x - 1 to full precision, by Kahan's trick of dividing out the rounding."""
    power = exp(x)
    plain = (power == 1.0) | (abs(x) > 1.0)
    exponent = log(where(plain, 2.0, power))
    return where(plain, where(power == 1.0, x, power - 1.0), (power - 1.0) * x / exponent)


@kernel
def log1p(x: float) -> float:
    total = 1.0 + x
    return log(total) + (x - (total - 1.0)) / total


@kernel
def _stirling_error(x: float) -> float:
    """ln Gamma(x) less (x - 1/2) ln x - x + ln(2 pi) / 2."""
    small = x < 12.0
    shifted, rising = where(small, x + 12.0, x), 1.0
    for step in range(12):
        rising *= where(small, x + step, 1.0)
    inverse = 1.0 / shifted
    square = inverse * inverse
    series = fma(fma(fma(square, -691 / 360360, 1 / 1188), square, -1 / 1680), square, 1 / 1260)
    series = inverse * fma(fma(series, square, -1 / 360), square, 1 / 12)
    shift = (shifted - 0.5) * log(shifted) - (x - 0.5) * log(x) - 12.0 - log(rising)
    return series + where(small, shift, 0.0)

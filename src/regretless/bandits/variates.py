"""Exact Beta draws that run in lanes."""

import math

from regretless.kernel import any_of, fma, kernel, log, maximum, sqrt, uniform, where
from regretless.kernel.random import sine

DRAWS_FOR_A_VARIATE = 1024  # far more than rejection ever takes


@kernel
def log_odds(a: float, b: float, thin: bool, key: int, first: int) -> float:
    """ln(X / (1 - X)) for X ~ Beta(a, b). Parameters below 1 need `thin`."""
    if not thin:
        return log(odds(a, b, key, first))
    # Gamma(a) is Gamma(a + 1) times U ** (1 / a).
    shrink = log(uniform(key, first)) / a - log(uniform(key, first + 1)) / b
    return log(odds(a + 1.0, b + 1.0, key, first + 2)) + shrink


@kernel
def odds(a: float, b: float, key: int, first: int) -> float:
    """X / (1 - X), as Gamma(a) / Gamma(b) by Marsaglia and Tsang's method, with one joint test.

    Gamma(a) is d (1 + x / 3 sqrt(d))**3, for d = a - 1/3 and a normal x that the test accepts.
    """
    d, e = a - 1 / 3, b - 1 / 3
    scale_x, scale_y = sqrt(9.0 * d), sqrt(9.0 * e)
    ratio, number = 0.0, first
    while True:
        x, y = _normal_pair(key, number)
        test, up, down = uniform(key, number + 2), scale_x + x, scale_y + y
        # A lower bound on the chance of acceptance settles nearly all draws without logarithms.
        accepted = 54.0 * d * e * test > fma(x * x * e, x * x, y * y * d * (y * y))
        accepted &= (up > -x) & (down > -y)
        if any_of(where(accepted, False, ratio == 0)):
            chance = d * _log_chance(x / scale_x) + e * _log_chance(y / scale_y)
            accepted |= (up > 0) & (down > 0) & (log(1.0 - test) < chance)
        proposed = up * up * (up * scale_y) / (down * down * (down * scale_x))
        ratio = where(accepted & (ratio == 0), proposed, ratio)
        if not any_of(ratio == 0):
            return ratio
        number += 3


@kernel
def _log_chance(w: float) -> float:
    return 3.0 * log(maximum(1.0 + w, 1e-300)) - w * fma(w, w - 1.5, 3.0)


@kernel
def _normal_pair(key: int, number: int) -> tuple[float, float]:
    """Two independent standard normals from two draws, by Box and Muller's method."""
    radius = sqrt(-2.0 * log(uniform(key, number)))
    half_angle = math.pi * (uniform(key, number + 1) - 0.5)
    sin, cos = sine(half_angle), sine(0.5 * math.pi - abs(half_angle))
    return radius * 2.0 * sin * cos, radius * fma(-2.0 * sin, sin, 1.0)

"""Exact Beta draws that run in lanes."""

import math

from regretless.kernel import any_of, fma, kernel, log, maximum, minimum, sqrt, uniform, where
from regretless.kernel.random import _sine

DRAWS_FOR_A_VARIATE = 1024  # far more than rejection ever takes


@kernel
def log_odds(a: float, b: float, thin: bool, key: int, first: int) -> float:
    """ln(X / (1 - X)) for X ~ Beta(a, b). Parameters below 1 need `thin`."""
    if not thin:
        return log(_gamma_ratio(a, b, key, first))
    # Gamma(a) is Gamma(a + 1) times U ** (1 / a).
    shrink = log(uniform(key, first)) / a - log(uniform(key, first + 1)) / b
    return log(_gamma_ratio(a + 1.0, b + 1.0, key, first + 2)) + shrink


@kernel
def _gamma_ratio(a: float, b: float, key: int, first: int) -> float:
    """Gamma(a) / Gamma(b), by Marsaglia and Tsang's method, with one test for the pair.

    Gamma(a) is d (1 + w)**3, for d = a - 1/3 and a normal w of variance 1 / 9d, if w is accepted.
    """
    d, e = a - 1 / 3, b - 1 / 3
    spread_d, spread_e = 1.0 / sqrt(9.0 * d), 1.0 / sqrt(9.0 * e)
    root, number = 0.0, first
    while True:
        x, y = _normal_pair(key, number)
        v, w, test = x * spread_d, y * spread_e, uniform(key, number + 2)
        least = minimum(minimum(v, w), 0.0) + 1.0
        # A lower bound on the chance of acceptance settles nearly all draws without logarithms.
        accepted = test * least > 0.75 * fma(d * v * v, v * v, e * w * w * (w * w))
        accepted &= least > 0
        if any_of(where(accepted, False, root == 0)):
            chance = d * _log_chance(v) + e * _log_chance(w)
            accepted |= (least > 0) & (log(1.0 - test) < chance)
        root = where(accepted & (root == 0), (1.0 + v) / (1.0 + w), root)
        if not any_of(root == 0):
            return d / e * root * root * root
        number += 3


@kernel
def _log_chance(w: float) -> float:
    return 3.0 * log(maximum(1.0 + w, 1e-300)) - w * fma(w, w - 1.5, 3.0)


@kernel
def _normal_pair(key: int, number: int) -> tuple[float, float]:
    """Two independent standard normals from two draws, by Box and Muller's method."""
    radius = sqrt(-2.0 * log(uniform(key, number)))
    half_angle = math.pi * (uniform(key, number + 1) - 0.5)
    sine, cosine = _sine(half_angle), _sine(0.5 * math.pi - abs(half_angle))
    return radius * 2.0 * sine * cosine, radius * fma(-2.0 * sine, sine, 1.0)

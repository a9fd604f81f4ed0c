"""FTRL-Proximal: a rate for each coordinate, and exact zeros from an L1 penalty."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import finite_array, whole, within
from regretless.base.saving import Saveable
from regretless.kernel import compiled, kernel, maximum, sqrt

Rule = tuple[float, float, float, float]  # 1 / alpha, beta, l1, l2

# A coordinate's state lies together, since a sparse update waits on memory and not on arithmetic.
PULL, SCALE, PENDING = range(3)  # z; the root of N; room for sparse callers, zero between updates

MAX_DIMENSION = 2**31
MAX_GRADIENT = 1e100  # its square, summed for ever, stays finite
ALPHA_RANGE = (1e-12, 1e12)


class FtrlProximal(Saveable):
    """FTRL-Proximal on `dimension` coordinates, from gradients. `train` uses it on sparse rows.

    Rule, for each coordinate, with z = N = 0 at first:
    w = -sign(z) max(|z| - l1, 0) / ((beta + sqrt(N)) / alpha + l2), and after a gradient g,
    z += g - w (sqrt(N + g^2) - sqrt(N)) / alpha and N += g^2.

    Guarantee: with l1 = l2 = 0, regret against u is at most the sum over coordinates of
    (beta + sqrt(N)) D^2 / (2 alpha) + alpha sqrt(N), where D is the furthest that w was from u.
    Reference: McMahan et al. 2013, "Ad Click Prediction: a View from the Trenches", Algorithm 1.

    >>> learner = FtrlProximal(1, l2=1)
    >>> learner.update([1.0])
    >>> learner.predict().round(6).tolist()
    [-0.047619]
    """

    def __init__(
        self, dimension: int, alpha: float = 0.1, beta: float = 1, l1: float = 0, l2: float = 0
    ) -> None:
        self.alpha = within(alpha, "alpha", *ALPHA_RANGE)
        self.beta = within(beta, "beta", 0)
        self.l1 = within(l1, "l1", 0)
        self.l2 = within(l2, "l2", 0)
        if self.beta / self.alpha + self.l2 < 1 / MAX_GRADIENT:
            raise ValueError("beta must be above 0 when l2 is 0, since the rule divides by it.")
        self.state = np.zeros((whole(dimension, "dimension", 1, MAX_DIMENSION), 3))

    @property
    def rule(self) -> Rule:
        return 1 / self.alpha, self.beta, self.l1, self.l2

    def predict(self) -> Floats:
        """The current weights."""
        return _weights(self.state, self.rule)

    def update(self, gradient: ArrayLike) -> None:
        """Learn from the gradient of the loss at the current weights."""
        values = finite_array(gradient, "gradient", (len(self.state),))
        if abs(values[at := int(np.abs(values).argmax())]) > MAX_GRADIENT:
            raise ValueError(f"gradient[{at}] is {values[at]:g}; the limit is {MAX_GRADIENT:g}.")
        _update(self.state, self.rule, values)

    def count_nonzero(self) -> int:
        """How many weights are not zero."""
        return int(np.count_nonzero(np.abs(self.state[:, PULL]) > self.l1))

    def __getstate__(self) -> dict[str, Any]:
        used = np.flatnonzero(np.logical_or(self.state[:, PULL], self.state[:, SCALE]))
        return {
            "settings": {name: getattr(self, name) for name in ("alpha", "beta", "l1", "l2")},
            "dimension": len(self.state),
            "used": used.astype(np.uint32),
            "sums": self.state[used, :PENDING],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        FtrlProximal.__init__(self, state["dimension"], **state["settings"])
        used: Ints = state["used"]
        self.state[used, :PENDING] = finite_array(state["sums"], "sums", (len(used), PENDING))


@kernel
def weight_at(state: Floats, rule: Rule, at: Any) -> float:
    inverse_alpha, beta, l1, l2 = rule
    pull = state[at, PULL]
    excess = math.copysign(maximum(abs(pull) - l1, 0.0), pull)
    weight: float = (0.0 - excess) / ((beta + state[at, SCALE]) * inverse_alpha + l2)
    return weight


@kernel
def step_at(state: Floats, rule: Rule, at: Any, weight: float, gradient: float) -> None:
    scale = state[at, SCALE]
    grown = sqrt(scale * scale + gradient * gradient)
    state[at, PULL] += gradient - weight * (grown - scale) * rule[0]
    state[at, SCALE] = grown


@compiled
def _weights(state: Floats, rule: Rule) -> Floats:
    weights = np.empty(len(state))
    for at in range(len(state)):
        weights[at] = weight_at(state, rule, at)
    return weights


@compiled
def _update(state: Floats, rule: Rule, gradient: Floats) -> None:
    for at in range(len(state)):
        step_at(state, rule, at, weight_at(state, rule, at), gradient[at])

"""What holding given weights earns, and the fixed weights that would have earned most."""

import math

import numpy as np

from regretless.base.arrays import Floats
from regretless.convex.quadratic import minimize_on_simplex
from regretless.kernel import compiled

NEWTON_STEPS = 200
# The search ends when a step could add no more than this to the logarithm of wealth.
SETTLED = 1e-11


def log_wealth(relatives: Floats, weights: Floats, cost: float) -> tuple[Floats, float]:
    """The logarithm of wealth, from 0 and then after each period; and the total turnover.

    `weights` has a row for each period, or is one row to rebalance to in all of them.
    """
    curve = np.zeros(len(relatives) + 1)
    return curve, _account(relatives, np.atleast_2d(weights), cost, curve)


@compiled
def _account(relatives: Floats, weights: Floats, cost: float, curve: Floats) -> float:
    periods, assets = relatives.shape
    turnover, traded = 0.0, 1.0  # the first purchase is from cash
    for period in range(periods):
        row = min(period, len(weights) - 1)
        growth = 0.0
        for i in range(assets):
            growth += weights[row, i] * relatives[period, i]
        curve[period + 1] = curve[period] + math.log(growth * (1 - cost * traded))
        turnover += traded
        following, shrink = min(period + 1, len(weights) - 1), 1 / growth
        traded = 0.0
        for i in range(assets):
            traded += abs(weights[following, i] - weights[row, i] * relatives[period, i] * shrink)
    return turnover


def best_rebalanced(relatives: Floats, cost: float, start: Floats) -> Floats:
    """The fixed weights that end richest, by Newton's method from `start`.

    Without costs the problem is concave, and this is the best of all. With them it is a local best.
    """

    def earned(weights: Floats) -> float:
        return float(log_wealth(relatives, weights, cost)[0][-1])

    weights, value = start, earned(start)
    excess = np.empty_like(relatives)
    aim = None  # the best weights are sparse, so equal ones would be a slow place to start
    for _ in range(NEWTON_STEPS):
        np.divide(relatives, (relatives @ weights)[:, None], out=excess)
        excess -= 1
        slopes = excess.sum(axis=0) - (_cost_slopes(excess[:-1], weights, cost) if cost else 0.0)
        aim = minimize_on_simplex(excess.T @ excess, -slopes, aim)
        step = aim - weights
        while (promise := slopes @ step) > SETTLED:
            if (reached := earned(weights + step)) >= value + promise / 10:
                break
            step /= 2
        else:
            return weights
        weights, value = np.maximum(weights + step, 0), reached
    if cost:
        return weights
    raise ValueError("The search for the best rebalanced portfolio did not settle.")


def _cost_slopes(excess: Floats, weights: Floats, cost: float) -> Floats:
    """The gradient of the log-wealth lost to trading, where each period trades w.|excess|."""
    sizes = np.abs(excess)
    prices = cost / (1 - cost * (sizes @ weights))
    leans = (np.sign(excess) + sizes) @ weights
    slopes: Floats = prices @ sizes - (prices * leans) @ (1 + excess)
    return slopes

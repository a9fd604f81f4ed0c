"""Empirical-likelihood intervals for a mean of importance-weighted scores.

Each row gives a score, whose mean is wanted, and a control whose mean is known to be 0, such as its
weight less 1. The interval holds each mean that a reweighting of the rows can reach without
becoming too unlikely, while keeping the control's mean at 0. Weight may also move to *corners*: the
most extreme rows that could have occurred, seen or not. That is what keeps it honest when clicks
are rare and weights heavy (Karampatziakis, Langford and Mineiro 2020).

Rows are pooled in one pass into narrow cells, each with its mean and scatter, so the search for
the bounds costs the same for any number of rows.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.kernel import compiled, kernel

# A side of the grid has 4 cells to each doubling from 2**-14 to 2**18, for each sign.
SIDE = 256
SMALLEST_CELL = (1023 - 14) * 4
COUNT, SCORE, CONTROL, SCORE_SQUARED, PRODUCT, CONTROL_SQUARED = range(6)
WILD_CONTROL = 1e4  # with a mean so far from 0, rounding would swamp the bounds
GOLDEN = (math.sqrt(5) - 1) / 2


class Scores:
    """A summary of rows of (score, control) that does not grow with their number."""

    def __init__(self) -> None:
        self._slots = np.zeros(SIDE * SIDE, np.int32)
        self._sums = np.empty((SIDE * SIDE, 6))
        self._used = 0

    def add(self, scores: Floats, controls: Floats) -> None:
        self._used = _pool(self._slots, self._sums, self._used, scores, controls)

    @property
    def mean(self) -> float:
        totals = self._sums[: self._used].sum(axis=0)
        return float(totals[SCORE] / totals[COUNT])

    def misfit(self, least: float, most: float) -> float:
        """The log likelihood ratio against controls from `least` to `most` averaging 0."""
        return _misfit(self._cells(), least, most)

    def interval(self, corners: Floats, confidence: float) -> tuple[float, float]:
        """Bounds on the mean score. `corners` holds a (score, control) in each row."""
        cells = self._cells()
        if abs(cells[:, COUNT] @ cells[:, CONTROL]) > WILD_CONTROL * cells[:, COUNT].sum():
            return -math.inf, math.inf
        misfit = _misfit(cells, corners[:, 1].min(), corners[:, 1].max())
        normal = NormalDist().inv_cdf(0.5 + confidence / 2)
        student = normal + (normal**3 + normal) / (4 * cells[:, COUNT].sum())
        budget = misfit + student**2 / 2
        low = _lower_bound(cells, corners, budget)
        cells[:, [SCORE, PRODUCT]] *= -1
        return low, -_lower_bound(cells, corners * (-1, 1), budget)

    def _cells(self) -> Floats:
        """Each cell's count, means, and sums of squares about those means."""
        cells = self._sums[: self._used].copy()
        count, score, control = cells[:, :3].T
        score /= count
        control /= count
        cells[:, 3:] -= (count * [score * score, score * control, control * control]).T
        return cells


@compiled
def _pool(slots: Any, sums: Floats, used: int, scores: Floats, controls: Floats) -> int:
    score_bits, control_bits = scores.view(np.int64), controls.view(np.int64)
    for row in range(len(scores)):
        cell = _position(score_bits[row]) * SIDE + _position(control_bits[row])
        if slots[cell] == 0:
            for field in range(6):
                sums[used, field] = 0.0
            used += 1
            slots[cell] = used
        slot, score, control = slots[cell] - 1, scores[row], controls[row]
        sums[slot, COUNT] += 1.0
        sums[slot, SCORE] += score
        sums[slot, CONTROL] += control
        sums[slot, SCORE_SQUARED] += score * score
        sums[slot, PRODUCT] += score * control
        sums[slot, CONTROL_SQUARED] += control * control
    return used


@kernel
def _position(bits: int) -> int:
    """A float's sign, exponent and first two binary digits are a logarithmic scale."""
    size = min(max(((bits >> 50) & 0x1FFF) - SMALLEST_CELL, 0), SIDE // 2 - 1)
    return 2 * size + (bits < 0)


@kernel
def _log_wealth(cells: Floats, start: float, on_score: float, on_control: float) -> float:
    """The sum over rows of log(1 + start + on_score * score + on_control * control)."""
    total = 0.0
    for cell in range(len(cells)):
        gain = start + on_score * cells[cell, SCORE] + on_control * cells[cell, CONTROL]
        if gain <= -1.0:
            return -math.inf
        scatter = (
            on_score * on_score * cells[cell, SCORE_SQUARED]
            + 2.0 * on_score * on_control * cells[cell, PRODUCT]
            + on_control * on_control * cells[cell, CONTROL_SQUARED]
        )
        total += cells[cell, COUNT] * math.log1p(gain) - max(scatter, 0.0) / (2 * (1 + gain) ** 2)
    return total


@compiled
def _misfit(cells: Floats, least: float, most: float) -> float:
    low, high = -1.0 / max(most, 1e-9), 1.0 / max(-least, 1e-9)
    return max(_maximum(_control_bet, cells, low, high, 100), 0.0)


@kernel
def _control_bet(stake: float, cells: Floats) -> float:
    return _log_wealth(cells, 0.0, 0.0, stake)


@compiled
def _lower_bound(cells: Floats, corners: Floats, budget: float) -> float:
    """The dual problem, in which every trial point gives a valid bound: seek the best."""
    return _maximum(_bound_for_slope, (cells, corners, budget), -20.0, 20.0, 36)


@kernel
def _bound_for_slope(position: float, problem: tuple[Floats, Floats, float]) -> float:
    """The best bound from the rows' values of score + slope * control."""
    cells, corners, budget = problem
    slope = 1e-3 * math.sinh(position)
    rows, total, lowest, highest = 0.0, 0.0, math.inf, -math.inf
    for cell in range(len(cells)):
        value = cells[cell, SCORE] + slope * cells[cell, CONTROL]
        rows += cells[cell, COUNT]
        total += cells[cell, COUNT] * value
        lowest, highest = min(lowest, value), max(highest, value)
    for corner in range(len(corners)):
        lowest = min(lowest, corners[corner, 0] + slope * corners[corner, 1])
    mean = total / rows
    least = math.log(max(mean - lowest, 1e-12))
    most = max(least, math.log(4.0 * max(highest - lowest, 1e-12) * math.sqrt(rows)))
    inner = (cells, slope, mean, rows, budget)
    return max(_bound_for_scale(least, inner), _maximum(_bound_for_scale, inner, least, most, 14))


@kernel
def _bound_for_scale(log_scale: float, problem: tuple[Floats, float, float, float, float]) -> float:
    cells, slope, mean, rows, budget = problem
    scale = math.exp(log_scale)
    log_wealth = _log_wealth(cells, -mean / scale, 1.0 / scale, slope / scale)
    return mean + scale * math.expm1((log_wealth - budget) / rows)


@kernel
def _maximum(
    function: Callable[[float, Any], float], data: Any, low: float, high: float, steps: int
) -> float:
    """The peak of a function that has only one, by golden sections."""
    best_at, best = low, -math.inf
    for step in range(steps):
        is_above = step == 0 or high - best_at > best_at - low
        trial = low + GOLDEN * (high - low) if is_above else high - GOLDEN * (high - low)
        value = function(trial, data)
        if step == 0:
            best_at, best = trial, value
        elif value > best:
            low, high = (best_at, high) if is_above else (low, best_at)
            best_at, best = trial, value
        else:
            low, high = (low, trial) if is_above else (trial, high)
    return best

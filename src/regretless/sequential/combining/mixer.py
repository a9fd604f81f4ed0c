"""The compiled steps of forecast combination, for one row and for a table alike."""

import math
from typing import NamedTuple

from regretless.base.arrays import Flags, Floats, Ints
from regretless.convex.experts.panel import Panel
from regretless.kernel import kernel, maximum, minimum, where
from regretless.sequential.combining.losses import ErrorCost

LARGEST = 1e50  # the square of a squared error can still be summed
OUTLIER = 100.0
ROWS_THAT_SET_A_SCALE = 3


class Gauge(NamedTuple):
    """How much a row counts, given its size: its largest regret against any expert.

    A row that dwarfs all before it is scaled down to the largest of them, and later rows of its
    size count in full. The sizes cut off grow geometrically, so all together they add little more
    than one row's size to regret.
    """

    damps: bool
    to_unit: bool  # whether to divide by the largest size, for rules that expect losses in [0, 1]
    largest: Floats  # as seen, and as counted
    rows: Ints  # those of a size above 0

    def admit(self, size: float, forecasts: Floats, outcome: float) -> float:
        """The share of this row that counts."""
        record, share = self.largest[0], 1.0
        if self.damps and size > OUTLIER * record:
            has_scale = self.rows[0] >= ROWS_THAT_SET_A_SCALE
            if has_scale or _has_giant(forecasts, outcome):
                share = self.largest[1] / size
        self.largest[0] = maximum(size, record)
        self.largest[1] = maximum(share * size, self.largest[1])
        self.rows[0] += size > 0
        return share

    def unit(self) -> float:
        return self.largest[1] if self.to_unit and self.largest[1] > 0 else 1.0


@kernel
def _has_giant(forecasts: Floats, outcome: float) -> bool:
    """Whether one number in a row dwarfs all the others."""
    first, second = abs(outcome), 0.0
    for i in range(len(forecasts)):
        if not math.isnan(forecasts[i]):
            second = max(second, min(first, abs(forecasts[i])))
            first = max(first, abs(forecasts[i]))
    return first > OUTLIER * second > 0


class Mixer(NamedTuple):
    panel: Panel
    cost: ErrorCost
    gradient: bool
    gauge: Gauge
    rows: Ints
    waiting: Floats  # a ring of the last `delay` rows: our forecast, the outcome, the experts'
    scratch: Floats  # the row in hand, NaN for sleepers

    def forecast(self) -> float:
        """The combination of the row in hand, whose weights are left in the panel's scratch."""
        row, weights = self.scratch, self.panel.scratch.weights
        if not self.wake():
            weights[:] = math.nan
            return math.nan
        self.panel.weigh()
        total, low, high = 0.0, math.inf, -math.inf
        for i in range(len(row)):
            total += where(row[i] == row[i], weights[i] * row[i], 0.0)
            low, high = minimum(row[i], low), maximum(row[i], high)
        return minimum(maximum(total, low), high)  # so experts who agree leave no rounding error

    def settle(self, forecast: float, outcome: float) -> bool:
        """Finish the row in hand, and learn the one now due. Returns whether that was damped."""
        row, delay = self.scratch, len(self.waiting)
        if delay:
            slot, ring = self.rows[0] % delay, self.waiting
            forecast, ring[slot, 0] = ring[slot, 0], forecast
            outcome, ring[slot, 1] = ring[slot, 1], outcome
            for i in range(len(row)):
                row[i], ring[slot, i + 2] = ring[slot, i + 2], row[i]
            self.wake()
        self.rows[0] += 1
        return not math.isnan(forecast + outcome) and self.learn(forecast, outcome)

    def learn(self, forecast: float, outcome: float) -> bool:
        row, losses, cost = self.scratch, self.panel.scratch.losses, self.cost
        own = size = 0.0
        if self.gradient:
            slope = cost.slope(forecast - outcome, outcome)
            for i in range(len(row)):
                losses[i] = slope * (row[i] - forecast)
        else:
            own = cost.value(forecast - outcome, outcome)
            for i in range(len(row)):
                losses[i] = cost.value(row[i] - outcome, outcome)
        for i in range(len(row)):
            size = maximum(abs(losses[i] - own), size)
        share = self.gauge.admit(size, row, outcome)
        scale = share / self.gauge.unit()
        if scale != 1:
            for i in range(len(row)):
                losses[i] *= scale
        self.panel.learn(own * scale)
        return share < 1

    def wake(self) -> bool:
        """Mark those who forecast the row in hand as awake. Returns whether there are any."""
        row, awake, count = self.scratch, self.panel.scratch.awake, 0
        for i in range(len(row)):
            awake[i] = row[i] == row[i]
            count += row[i] == row[i]
        return count > 0


def forecast_row(mixer: Mixer) -> float:
    """The forecast; NaN if nobody is awake, and infinity if a number is too large."""
    for i in range(len(mixer.scratch)):
        if abs(mixer.scratch[i]) > LARGEST:
            return math.inf
    return mixer.forecast()


def settle_row(mixer: Mixer, forecast: float, outcome: float) -> bool:
    return mixer.settle(forecast, outcome)


def run_rows(
    mixer: Mixer, table: Floats, outcomes: Floats, combined: Floats, weights: Floats, damped: Flags
) -> None:
    row, current = mixer.scratch, mixer.panel.scratch.weights
    for t in range(len(outcomes)):
        for i in range(len(row)):
            row[i] = table[t, i]
        combined[t] = mixer.forecast()
        for i in range(len(row)):
            weights[t, i] = current[i]
        damped[t] = mixer.settle(combined[t], outcomes[t])

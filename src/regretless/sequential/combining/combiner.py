"""Combining forecasts one row at a time."""

import functools
import logging
import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Flags, Floats
from regretless.base.checks import whole, within
from regretless.convex.experts.contract import Contest, ExpertAlgorithm
from regretless.convex.experts.ml_poly import MlPoly
from regretless.convex.experts.panel import Panel, PanelLearner, as_expert_algorithm
from regretless.kernel import Packed, shared
from regretless.sequential.combining.losses import error_cost, named_loss
from regretless.sequential.combining.mixer import (
    LARGEST,
    OUTLIER,
    Gauge,
    Mixer,
    forecast_row,
    run_rows,
    settle_row,
)

MOST_DELAY = 100_000
TOO_LARGE = f"is too large: forecasts and outcomes must be of size at most {LARGEST:g}."
NO_PERCENTAGE = "is 0 or all but, so it has no percentage error. Use the absolute loss."
DAMPED = (
    f"weighed over {OUTLIER:g} times more than any before, so it was learned as an ordinary one. "
    "Check it for a typing error."
)


class Run(NamedTuple):
    combined: Floats
    weights: Floats
    damped: Flags  # whether the outcome learned after each row was


class Combiner(PanelLearner):
    """A weighted mean of experts' forecasts, whose weights are learned from outcomes.

    >>> combiner = Combiner(["model", "planner"])
    >>> combiner.predict([10, 14])
    12.0
    >>> combiner.update([10, 14], outcome=11)
    >>> combiner.predict({"model": 20, "planner": 30})
    20.0

    Forecasts come in the experts' order or by name. An expert with NaN, None or no entry sits that
    row out. `dumps` saves a combiner, and `combine` runs one over a whole table.

    Args:
        experts: their names, or how many there are.
        algorithm: `MlPoly()` by default. `Hedge` and `FixedShare` with no `rate` see the losses
            divided by the largest regret of any row so far.
        loss: "squared" (the default), "absolute", "percentage" or "pinball".
        quantile: the level that the pinball loss aims at.
        delay: how many more rows are forecast before a row's outcome is learned. With 0, each
            forecast uses all earlier outcomes.
        gradient: whether to learn from the loss's slope at our own forecast, and so compete with
            the best fixed mix rather than the best expert. By default `MlPoly`, `Boa` and
            `AdaHedge` do.
        damp_outliers: whether a row whose regrets are 100 times any before counts only as much as
            the largest of those. Otherwise one mistyped number can decide the weights for good.
            Later rows of its size count in full.
    """

    def __init__(
        self,
        experts: int | Iterable[Hashable],
        algorithm: ExpertAlgorithm | str | None = None,
        *,
        loss: str | None = None,
        quantile: float | None = None,
        delay: int = 0,
        gradient: bool | None = None,
        damp_outliers: bool = True,
    ) -> None:
        rule = as_expert_algorithm(MlPoly() if algorithm is None else algorithm)
        self.loss, self.quantile = named_loss(loss, quantile)
        self.delay = whole(delay, "delay", 0, MOST_DELAY)
        self.gradient = rule.is_scale_free if gradient is None else bool(gradient)
        self.damp_outliers = bool(damp_outliers)
        self.bookmark: dict[str, Any] = {}  # where `combine` stopped reading
        super().__init__(experts, rule)

    def predict(self, forecasts: Any) -> float:
        """The combined forecast. Nothing changes."""
        self._fill(self._row, forecasts, "forecasts")
        combined: float = self._forecast()
        if math.isfinite(combined):
            return combined
        if math.isnan(combined):
            raise ValueError("At least one expert must give a forecast.")
        expert = self.experts[np.nanargmax(abs(self._row))]
        raise ValueError(f"The forecast of expert {expert!r} {TOO_LARGE}")

    def update(self, forecasts: Any, outcome: float, issued: float | None = None) -> None:
        """Learn from one row's `outcome`.

        If other rows were learned since this one was forecast, pass what `predict` gave as
        `issued`, so that the row is judged by the forecast that was really made.
        """
        if type(outcome) is not float or not abs(outcome) <= LARGEST:
            outcome = within(outcome, "outcome", -LARGEST, LARGEST)
        if self.loss == "percentage" and abs(outcome) < 1 / LARGEST:
            raise ValueError(f"The outcome {NO_PERCENTAGE}")
        combined = self.predict(forecasts)
        if issued is not None:
            combined = within(issued, "issued", -LARGEST, LARGEST)
        if self._settle(combined, outcome):
            logging.getLogger("regretless").warning("Row %d %s", self.rows - self.delay, DAMPED)

    @property
    def weights(self) -> dict[Hashable, float]:
        """Each expert's weight in the next row, if all give a forecast."""
        self.predict([0.0] * len(self.experts))
        return dict(zip(self.experts, self._state.panel.scratch.weights.tolist(), strict=True))

    @property
    def rows(self) -> int:
        """How many rows it has been through."""
        return int(self._state.rows[0])

    def __repr__(self) -> str:
        return f"<Combiner: {len(self.experts)} under {self.algorithm.name}, {self.rows:,} rows>"

    def _start(self) -> Mixer:
        count = len(self.experts)
        to_unit = self.algorithm.assumes_unit_losses
        return Mixer(
            panel=Panel.of(self.algorithm, Contest(count)),
            cost=error_cost(self.loss, self.quantile),
            gradient=self.gradient,
            gauge=Gauge(self.damp_outliers, to_unit, np.zeros(2), np.zeros(1, np.int64)),
            rows=np.zeros(1, np.int64),
            waiting=np.full((self.delay, count + 2), np.nan),
            scratch=np.zeros(count),
        )

    def _bind(self, packed: Packed[Mixer]) -> None:
        self._packed, self._row = packed, packed.state.scratch
        for step in ("_forecast", "_settle"):
            vars(self).pop(step, None)

    # Compiled on first use, since a table needs neither.
    @functools.cached_property
    def _forecast(self) -> Any:
        return self._packed.bind(forecast_row)

    @functools.cached_property
    def _settle(self) -> Any:
        return self._packed.bind(settle_row, 0.0, 0.0)


def run(combiner: Combiner, table: Floats, outcomes: Floats, into: Run) -> None:
    """Step `combiner` through rows that are already checked. NaN is an outcome that is unknown."""
    arguments = shared(table), shared(outcomes), *into
    combiner._packed.bind(run_rows, *arguments, long=True)(*arguments)

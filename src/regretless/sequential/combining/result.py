"""The result of `combine`."""

import functools
import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.output import PathLike
from regretless.base.reports import Grid, Report, figure
from regretless.files.frames import spelled
from regretless.files.writing import refuse_overwriting, write_sheet
from regretless.sequential.combining.combiner import Combiner, Run
from regretless.sequential.combining.hindsight import Hindsight
from regretless.sequential.combining.inputs import Inputs
from regretless.sequential.combining.losses import ErrorCost, error_cost

if TYPE_CHECKING:
    from regretless.plots.style import Plot

SQUARED = error_cost("squared", None)
BASELINES = ("best_expert", "uniform", "best_convex")
SHOWN_EXPERTS = 30
SHOWN_FORECASTS = 12


class Scores(NamedTuple):
    """Mean losses of one kind."""

    combined: float
    experts: Floats
    baselines: dict[str, float]
    best_mix: Floats


class Combination(Report):
    """Combined forecasts, their weights, and how they compare with hindsight.

    Scores cover this table's rows that have an outcome. For the baselines, an expert's gaps are
    filled with the mean of the others, so that all are scored on the same rows.

    Attributes:
        experts: their names, in the order of the columns of `weight_history`.
        weights: each expert's weight in the row after the last.
        combiner: the state after the last known outcome, to save, resume or step further.
        notes: what deserves a look.
    """

    def __init__(
        self,
        combiner: Combiner,
        weights: Floats,
        inputs: Inputs,
        table: Floats,
        done: Run,
        skipped: int,
        notes: list[str],
    ) -> None:
        self.combiner, self.experts, self.notes = combiner, combiner.experts, notes
        self.weights = dict(zip(self.experts, weights.tolist(), strict=True))
        self._inputs, self._table, self._done, self._skipped = inputs, table, done, skipped
        self._cost = error_cost(combiner.loss, combiner.quantile)
        is_scored = ~np.isnan(done.combined + inputs.outcomes)
        self._scored_rows = count = int(is_scored.sum())
        self._scored: Any = slice(count) if is_scored[:count].all() else is_scored
        self._scores: dict[ErrorCost, Scores] = {}

    @functools.cached_property
    def forecasts(self) -> Floats:
        """The combined forecast for each row, in the order that the rows were given."""
        return self._as_given(self._done.combined)

    @functools.cached_property
    def weight_history(self) -> Floats:
        """The weights behind each of `forecasts`."""
        return self._as_given(self._done.weights)

    @property
    def rmse(self) -> float | None:
        """The root mean squared error, or None if no row has an outcome."""
        return math.sqrt(self._losses(SQUARED).mean()) if self._scored_rows else None

    @property
    def mean_loss(self) -> float | None:
        """The mean of the loss that was learned from. A percentage loss of 0.05 is 5%."""
        return float(self._losses(self._cost).mean()) if self._scored_rows else None

    @property
    def baselines(self) -> dict[str, float | None]:
        """The RMSE of the `best_expert`, the `uniform` mean and the `best_convex` fixed mix."""
        if not self._scored_rows:
            return dict.fromkeys(BASELINES)
        return {name: math.sqrt(loss) for name, loss in self._score(SQUARED).baselines.items()}

    def columns(self) -> dict[str, Any]:
        """Dates, outcomes, forecasts and weights in date order, ready for a data frame."""
        inputs = self._inputs
        columns = inputs.series.dates() if inputs.series else {}
        columns[inputs.outcome_column or "outcome"] = inputs.outcomes
        weights = zip(self.experts, self._done.weights.T, strict=True)
        ours = {"forecast": self._done.combined, **{f"weight_{k}": w for k, w in weights}}
        for name, values in ours.items():
            columns[f"combined_{name}" if name in columns else name] = values
        return {name: values[self._skipped :] for name, values in columns.items()}

    def write(self, path: PathLike) -> None:
        """Write `columns` to a CSV, TSV, JSON Lines or Parquet file."""
        refuse_overwriting(path, self._inputs.series and self._inputs.series.sheet.origin)
        write_sheet(path, self.columns())

    def plot(self, path: PathLike | None = None) -> "Plot":
        """Draw the weights, and each forecast's total loss beyond the best fixed mix's."""
        from regretless.plots.weights import draw_combination

        series, rows = self._inputs.series, slice(self._skipped, None)
        times = series.timeline.times if series else None
        when: Any = 1 + np.arange(len(self._table)) if times is None else times
        return draw_combination(
            names=[str(name) for name in self.experts],
            when=when[rows],
            weights=self._done.weights[rows],
            scored=when[self._scored],
            losses=self._row_losses() if self._scored_rows else None,
            title=f"Weights under {self.combiner.algorithm.name}",
            loss=self.combiner.loss,
            path=path,
        )

    def to_dict(self) -> dict[str, Any]:
        series, combiner = self._inputs.series, self.combiner
        scores = self._score(self._cost) if self._scored_rows else None
        return {
            "algorithm": combiner.algorithm.name,
            "loss": combiner.loss,
            "quantile": combiner.quantile,
            "delay": combiner.delay,
            "experts": [str(name) for name in self.experts],
            "ordered_by": series.timeline.columns if series else [],
            "left_out": series.left_out if series else {},
            "rows": self._scored_rows,
            "rmse": self.rmse,
            "weights": self._by_expert(list(self.weights.values())),
            "baselines": self.baselines,
            "mean_loss": self.mean_loss,
            "baseline_losses": scores and scores.baselines,
            "expert_losses": scores and self._by_expert(scores.experts.tolist()),
            "best_convex_weights": scores and self._by_expert(scores.best_mix.tolist()),
            "upcoming": [{"when": when, "forecast": value} for when, value in self._upcoming()],
            "notes": self.notes,
        }

    def blocks(self) -> list[str | Grid]:
        combiner, series = self.combiner, self._inputs.series
        blocks: list[str | Grid] = [series.account("experts")] if series else []
        late = f", each outcome {combiner.delay:,} rows late" if combiner.delay else ""
        level = f" at {combiner.quantile:g}" if combiner.quantile else ""
        blocks.append(
            f"{combiner.algorithm.name} with {combiner.loss} loss{level}, "
            f"scored on {self._scored_rows:,} rows{late}."
        )
        if self._scored_rows:
            blocks += self._comparison()
        if upcoming := self._upcoming():
            rows = [(when, figure(value, 6)) for when, value in upcoming[:SHOWN_FORECASTS]]
            rows += [(f"and {len(upcoming) - len(rows):,} more", "")] * (len(upcoming) > len(rows))
            blocks.append(Grid(("no outcome yet", "forecast"), rows))
        return blocks + list(self.notes)

    def _comparison(self) -> list[str | Grid]:
        scores, rows = self._score(self._cost), self._hindsight.rows
        header = "RMSE" if self._cost.is_squared else f"mean {self.combiner.loss} loss"

        def shown(loss: float) -> str:
            if self._cost.is_relative:
                return f"{figure(100 * loss)}%"
            return figure(math.sqrt(loss) if self._cost.is_squared else loss, 5)

        best = self.experts[self._best_expert(scores.experts)]
        labels = ("combined", f"best expert ({best})", "plain mean", "best fixed mix, in hindsight")
        losses = (scores.combined, *scores.baselines.values())
        weights = np.array(list(self.weights.values()))
        heaviest = np.sort(np.argsort(-weights, kind="stable")[:SHOWN_EXPERTS])
        own = self._hindsight.expert_losses(self._cost, own_rows=True)
        experts = [
            (
                *(str(self.experts[i]), f"{rows[i]:,}", shown(own[i]) if rows[i] else ""),
                *(f"{scores.best_mix[i]:.3f}", f"{weights[i]:.3f}"),
            )
            for i in heaviest
        ]
        blocks: list[str | Grid] = [
            Grid(("forecast", header), list(zip(labels, map(shown, losses), strict=True))),
            Grid(("expert", "rows", header, "in best mix", "next weight"), experts),
        ]
        if len(weights) > SHOWN_EXPERTS:
            blocks.append(f"These are the {SHOWN_EXPERTS} heaviest of {len(weights):,} experts.")
        if (rows < self._scored_rows).any():
            blocks.append(
                "Each expert is scored on its own rows. In the first table, its gaps count as the "
                "other experts' mean."
            )
        return blocks

    @functools.cached_property
    def _hindsight(self) -> Hindsight:
        return Hindsight(self._table[self._scored], self._inputs.outcomes[self._scored])

    def _score(self, cost: ErrorCost) -> Scores:
        if cost not in self._scores:
            hindsight, count = self._hindsight, len(self.experts)
            experts, mix = hindsight.expert_losses(cost), hindsight.best_mix(cost)
            losses = (
                float(experts[self._best_expert(experts)]),
                hindsight.mix_loss(cost, np.full(count, 1 / count)),
                hindsight.mix_loss(cost, mix),
            )
            baselines = dict(zip(BASELINES, losses, strict=True))
            self._scores[cost] = Scores(float(self._losses(cost).mean()), experts, baselines, mix)
        return self._scores[cost]

    def _best_expert(self, losses: Floats) -> int:
        return int(np.where(self._hindsight.rows > 0, losses, np.inf).argmin())

    def _losses(self, cost: ErrorCost) -> Floats:
        outcomes = self._inputs.outcomes[self._scored]
        losses: Floats = cost.value(self._done.combined[self._scored] - outcomes, outcomes)
        return losses

    def _row_losses(self) -> tuple[Floats, Floats, Floats]:
        """The combination's, the plain mean's and each expert's loss, less the best mix's."""
        cost, errors, outcomes = self._cost, self._hindsight.errors, self._hindsight.outcomes
        best = cost.value(errors @ self._score(cost).best_mix, outcomes)
        return (
            self._losses(cost) - best,
            cost.value(errors.mean(axis=1), outcomes) - best,
            cost.value(errors, outcomes[:, None]) - best[:, None],
        )

    def _upcoming(self) -> list[tuple[str, float]]:
        """The forecasts after the last outcome, each with its date or row."""
        inputs, combined = self._inputs, self._done.combined
        first = inputs.settled()
        rows = first + np.flatnonzero(~np.isnan(combined[first:]))
        dates = inputs.series.dates(rows).values() if inputs.series and len(rows) else ()
        spelt = [" ".join(map(spelled, parts)) for parts in zip(*dates, strict=True)]
        names = spelt or [f"row {row + 1}" for row in rows]
        return list(zip(names, combined[rows].tolist(), strict=True))

    def _by_expert(self, values: list[float]) -> dict[Hashable, float]:
        return dict(zip(map(str, self.experts), values, strict=True))

    def _as_given(self, values: Floats) -> Floats:
        positions = self._inputs.positions
        return values if (np.diff(positions) > 0).all() else values[positions.argsort()]

"""Forecasts and outcomes from any source, checked and in date order."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.files.sheet import Sheet, read_sheet
from regretless.sequential.combining.combiner import NO_PERCENTAGE, TOO_LARGE, Combiner
from regretless.sequential.combining.mixer import LARGEST
from regretless.sequential.series import Names, Series, read_series


@dataclass(frozen=True)
class Inputs:
    """NaN stands for a forecast that was not made, and for an outcome that is not known."""

    experts: list[Hashable]
    table: Floats
    outcomes: Floats
    outcome_column: str | None = None
    series: Series | None = None

    @property
    def positions(self) -> Ints:
        """Where each row stood in the source."""
        return self.series.timeline.rows if self.series else np.arange(len(self.outcomes))

    def forecast_place(self, row: int, column: int) -> str:
        if self.series:
            return self.series.place(row, str(self.experts[column]))
        return f"forecasts[{row}, {column}]"

    def outcome_place(self, row: int) -> str:
        if self.series and self.outcome_column:
            return self.series.place(row, self.outcome_column)
        return f"outcomes[{self.positions[row]}]"

    def oddest_place(self, row: int) -> str:
        """The forecast or outcome that lies furthest from the others in its row."""
        numbers = np.append(self.outcomes[row], self.table[row])
        at = int(np.nanargmax(abs(numbers - np.nanmedian(numbers))))
        if at:
            return f"the forecast at {self.forecast_place(row, at - 1)}"
        return f"the outcome at {self.outcome_place(row)}"

    def settled(self) -> int:
        """How many rows there are up to the last outcome."""
        known = ~np.isnan(self.outcomes)
        return len(known) - int(known[::-1].argmax()) if known.any() else 0

    def check(self, loss: str, skip_missing: bool) -> None:
        table, outcomes = self.table, self.outcomes[: self.settled()]
        if not max(table.max(), -table.min()) <= LARGEST:  # or there are gaps
            if (wrong := abs(table) > LARGEST).any():
                place = self.forecast_place(*np.argwhere(wrong)[0])
                raise ValueError(f"The number at {place} {TOO_LARGE}")
            silent: Any = np.isnan(table).all(axis=1)
            if silent.all():
                raise ValueError("No expert gives a forecast in any row.")
            if not skip_missing:
                fault = "has no forecast from any expert. Fill one in, or use --skip-missing."
                self._refuse(silent[: len(outcomes)], fault)
        self._refuse(abs(outcomes) > LARGEST, TOO_LARGE)
        if loss == "percentage":
            self._refuse(abs(outcomes) < 1 / LARGEST, NO_PERCENTAGE)
        if not skip_missing:
            self._refuse(
                np.isnan(outcomes),
                "is missing, though later ones are known. Fill it in, or use --skip-missing "
                "(skip_missing=True in Python) to forecast such rows without learning from them.",
            )

    def _refuse(self, wrong: Any, fault: str) -> None:
        if wrong.any():
            raise ValueError(f"The outcome at {self.outcome_place(int(wrong.argmax()))} {fault}")


def read_inputs(
    forecasts: Any,
    outcomes: Any,
    experts: Names | None,
    date: Names | None,
    day_first: bool | None,
    resume: Combiner | None,
) -> Inputs:
    is_table = isinstance(forecasts, str | os.PathLike | Mapping | Sheet)
    if not (is_table or hasattr(forecasts, "columns") or hasattr(forecasts, "column_names")):
        if isinstance(outcomes, str) or date is not None:
            raise ValueError("An array has no named columns. Pass a data frame, a dict or a path.")
        return _from_arrays(forecasts, outcomes, experts, resume)
    sheet = read_sheet(forecasts)
    outcome = _outcome(sheet, outcomes)
    bookmark = resume.bookmark if resume else {}
    learned = sheet.find(bookmark["outcome"]) if bookmark.get("outcome") else None
    if isinstance(outcome, str) and learned not in (None, outcome):
        raise ValueError(
            f"The saved state forecasts {learned!r}, not {outcome!r}. Each outcome needs its own."
        )
    if date is None and "order" in bookmark and all(map(sheet.find, bookmark["order"])):
        date = bookmark["order"] or None
    series = read_series(
        sheet,
        experts,
        noun="experts",
        date=date,
        day_first=day_first,
        missing=True,
        outcome=outcome,
        known=[str(name) for name in resume.experts] if resume else (),
        ignored=bookmark.get("ignored", ()),
        ask=isinstance(outcomes, str),
    )
    if isinstance(outcome, str):
        ordered = series.numbers(outcome, missing=True)
        return Inputs(list(series.names), series.values, ordered, outcome, series)
    return Inputs(list(series.names), series.values, outcome[series.timeline.rows], None, series)


def _outcome(sheet: Sheet, outcomes: Any) -> str | Floats:
    """The outcomes, or their column: one taken from the table must not also be an expert."""
    if isinstance(outcomes, str):
        return sheet.column(outcomes)
    values = _outcome_array(outcomes, sheet.rows)
    name = getattr(outcomes, "name", None)
    is_column = name in sheet.names and sheet.kind(str(name)) == "number"
    if is_column and np.array_equal(sheet.numbers(str(name), True), values, equal_nan=True):
        return str(name)
    return values


def _from_arrays(
    forecasts: Any, outcomes: Any, experts: Names | None, resume: Combiner | None
) -> Inputs:
    table = _floats(forecasts, "forecasts")
    if table.ndim != 2 or not table.size:
        raise ValueError(
            "forecasts must have a row for each date and a column for each expert, "
            f"not the shape {table.shape}."
        )
    names: list[Hashable] = list(resume.experts if resume else range(table.shape[1]))
    if experts is not None:
        names = list(experts.split(",") if isinstance(experts, str) else experts)
    if not len(set(names)) == len(names) == table.shape[1]:
        raise ValueError(
            f"forecasts has {table.shape[1]} columns, for {len(set(names))} experts. "
            "Give each column a name of its own in experts=."
        )
    return Inputs(names, table, _outcome_array(outcomes, len(table)))


def _outcome_array(outcomes: Any, rows: int) -> Floats:
    values = _floats(outcomes, "outcomes")
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"outcomes must have one number for each of the {rows:,} rows, not the shape "
            f"{values.shape}. End it with NaN for rows whose outcome is not known yet."
        )
    return values.ravel()


def _floats(values: Any, name: str) -> Floats:
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        return np.asarray(values, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold only numbers, in rows of one length: {error}") from None

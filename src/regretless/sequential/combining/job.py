"""Combining a whole table of forecasts."""

import copy
import itertools
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import listed
from regretless.convex.experts.contract import ExpertAlgorithm
from regretless.sequential.combining.combiner import DAMPED, Combiner, Run, run
from regretless.sequential.combining.inputs import Inputs, read_inputs
from regretless.sequential.combining.result import Combination
from regretless.sequential.combining.resuming import bookmark_after, continued, rows_already_learned
from regretless.sequential.roles import SAMPLED_ROWS, TELLING_ROWS, is_far_from
from regretless.sequential.series import Names


def combine(
    forecasts: Any,
    outcomes: Any,
    algorithm: ExpertAlgorithm | str | None = None,
    *,
    experts: Names | None = None,
    date: Names | None = None,
    day_first: bool | None = None,
    loss: str | None = None,
    quantile: float | None = None,
    delay: int | None = None,
    gradient: bool | None = None,
    damp_outliers: bool | None = None,
    skip_missing: bool = False,
    resume: Combiner | None = None,
) -> Combination:
    """Combine experts' forecasts row by row, each time with weights from earlier outcomes only.

    >>> result = combine([[10, 14], [20, 24], [30, 34]], [11, 20, None])
    >>> result.forecasts.tolist(), result.weights
    ([12.0, 20.0, 30.0], {0: 1.0, 1: 0.0})

    An expert with an empty cell sits that row out. Last rows with no outcome get their forecast.
    `Combiner` explains `algorithm`, `loss`, `quantile`, `delay`, `gradient` and `damp_outliers`.

    Args:
        forecasts: an array, data frame, dict of columns or path, with a column for each expert.
            Rows are taken in date order. Dates, labels and counters do not become experts.
        outcomes: a number for each row, or the name of their column.
        experts: the experts' columns, if they are not to be found; for an array, their names.
        date: the columns that order the rows, if they are not to be found, or "none".
        day_first: how to read 01/02/2024, where no other date settles it.
        skip_missing: whether to pass over earlier rows with no outcome or no forecast, which are
            otherwise refused.
        resume: an earlier result's `combiner` to continue from; it is not changed. Rows up to the
            last date that it learned are skipped, and a new column is a new expert.
    """
    if resume is not None and not isinstance(resume, Combiner):
        raise ValueError(f"Only a saved combiner can be resumed, not a {type(resume).__name__}.")
    asked: dict[str, Any] = {
        "algorithm": algorithm,
        "loss": loss,
        "quantile": quantile,
        "delay": delay,
        "gradient": gradient,
        "damp_outliers": damp_outliers,
    }
    asked = {key: value for key, value in asked.items() if value is not None}
    checked = Combiner(1, **asked)  # before a long read
    inputs = read_inputs(forecasts, outcomes, experts, date, day_first, resume)
    if resume is None:
        combiner, table = Combiner(inputs.experts, **asked), inputs.table
    else:
        combiner, table = continued(resume, inputs, {key: getattr(checked, key) for key in asked})
    inputs.check(combiner.loss, skip_missing)
    return _combined(combiner, inputs, table)


def _combined(combiner: Combiner, inputs: Inputs, table: Floats) -> Combination:
    rows, outcomes = len(table), inputs.outcomes
    first = rows_already_learned(combiner.bookmark, inputs, table)
    if first == rows:
        raise ValueError(
            f"The saved state has already learned all {rows:,} rows. Add new ones, or start afresh."
        )
    settled = max(inputs.settled(), first)
    done = Run(np.empty(rows), np.empty(table.shape), np.zeros(rows, bool))
    done.combined[:first], done.weights[:first] = np.nan, np.nan

    def step(learner: Combiner, part: slice) -> None:
        run(learner, table[part], outcomes[part], Run._make(array[part] for array in done))

    step(combiner, slice(first, settled))
    if settled > first:
        combiner.bookmark = bookmark_after(settled, inputs, table)
    # The state stops at the last outcome, so that later rows can come again with theirs.
    ahead = copy.copy(combiner)
    step(ahead, slice(settled, rows))
    notes = _notes(combiner, inputs, first, np.flatnonzero(done.damped) - combiner.delay)
    return Combination(combiner, _next_weights(ahead), inputs, table, done, first, notes)


def _next_weights(combiner: Combiner) -> Floats:
    """A last row of zeros, through the loop that is already compiled."""
    zeros = np.zeros((1, len(combiner.experts)))
    last = Run(np.empty(1), np.empty(zeros.shape), np.zeros(1, bool))
    run(combiner, zeros, np.full(1, np.nan), last)
    return last.weights.ravel()


def _notes(combiner: Combiner, inputs: Inputs, skipped: int, damped: Any) -> list[str]:
    notes = [f"Skipped {skipped:,} rows that the saved state has already passed."] * (skipped > 0)
    if (absent := len(combiner.experts) - len(inputs.experts)) > 0:
        notes.append(f"{absent} of the saved experts had no column here, and sat these rows out.")
    for row in damped:
        which = f"with {inputs.oddest_place(row)}" if row >= skipped else "from an earlier table"
        notes.append(f"The row {which} {DAMPED}")
    columns = dict(zip(inputs.experts, inputs.table.T, strict=True))
    known = np.flatnonzero(~np.isnan(inputs.outcomes[:SAMPLED_ROWS]))
    is_exact = (inputs.table[known] == inputs.outcomes[known, None]).all(axis=0)
    if len(known) >= TELLING_ROWS and is_exact.any():
        notes.append(
            f"Equal to the outcomes: {listed(itertools.compress(inputs.experts, is_exact))}. "
            "If that is a copy of them, name the experts with --experts."
        )
    if far := [name for name, column in columns.items() if is_far_from(column, inputs.outcomes)]:
        notes.append(
            f"Far from the outcomes in size: {listed(far)}. "
            "If that is no forecast, name the experts with --experts."
        )
    return notes

"""Refusing a log's bad rows by place, or skipping and counting them."""

from collections.abc import Callable

import numpy as np

from regretless.base.arrays import Flags, Floats, Ints
from regretless.files.logs import identities
from regretless.files.sheet import Sheet

LEAST_PROBABILITY = 1e-100  # the square of a larger weight could overflow
SKIP_ADVICE = "Fix the log, or leave such rows out with --skip-bad-rows (skip_bad_rows=True)."


class Screen:
    def __init__(self, sheet: Sheet, skip: bool) -> None:
        self.sheet = sheet
        self.skip = skip
        self.bad = np.zeros(sheet.rows, np.bool_)
        self.counts: dict[str, int] = {}

    def reject(
        self, rows: Flags, column: str, fault: str, detail: Callable[[int], str] | None = None
    ) -> None:
        """`fault` completes "a row with ...", and `detail` says more about one row."""
        if not rows.any():
            return
        if not self.skip:
            row = int(rows.argmax())
            more = f": {detail(row)}" if detail else ""
            place = self.sheet.place(row, column)
            raise ValueError(f"There is {fault} at {place}{more}. {SKIP_ADVICE}")
        if fresh := int(np.count_nonzero(rows & ~self.bad)):
            self.counts[fault] = self.counts.get(fault, 0) + fresh
        self.bad |= rows

    def numbers(self, column: str, noun: str) -> Floats:
        values = self.sheet.numbers(column, missing=True)
        self.reject(np.isnan(values), column, f"no {noun}")
        return values

    def probabilities(self, column: str, may_be_zero: bool) -> Floats:
        values = self.numbers(column, "probability")
        self.reject(
            (values > 1) | (values < (0 if may_be_zero else LEAST_PROBABILITY)),
            column,
            "an impossible probability",
            lambda row: (
                f"{values[row]:g} is not {'from 0 to' if may_be_zero else 'above 0 and at most'} 1"
            ),
        )
        return values

    def repeats(self, column: str, order: Ints | None) -> None:
        """Of the good rows that share an id, all but the first in `order` are bad."""
        ids = identities.fingerprints(self.sheet, column)
        if self.bad.any():
            ids = np.where(self.bad, identities.NO_ID, ids)
        rows = slice(None) if order is None else order
        again = np.empty_like(self.bad)
        again[rows] = identities.repeated(ids[rows])

        def first(row: int) -> str:
            original = int(((ids == ids[row]) & ~again).argmax())
            return f"it came before at {self.sheet.place(original, column)}"

        self.reject(again, column, "a repeated id", first)

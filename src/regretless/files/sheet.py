"""The one table reader."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from regretless.base.arrays import Flags, Floats
from regretless.base.checks import unknown
from regretless.files.cells import Cells, Labels, Query
from regretless.files.dates import Times, is_time, read_times, times_from_numbers
from regretless.files.formats import cell_batches, open_cells
from regretless.files.frames import ArrayCells, frame_columns
from regretless.files.numerals import CURRENCIES, is_absent, marks_that_fit, read_number

Kind = Literal["number", "time", "text"]

SAMPLED_ROWS = 200
SHOWN_CHARACTERS = 60


class Sheet:
    """A table whose columns are read as numbers, labels or times, with errors by place.

    Rows count from 0 in the methods. Arrays may share memory with the source: do not change them.
    """

    def __init__(
        self, cells: Cells, origin: str | None = None, day_first: bool | None = None
    ) -> None:
        self.names = cells.names
        self.rows = cells.rows
        self.origin = origin
        self._cells = cells
        self._day_first = day_first
        self._of = f" of {origin}" if origin else ""
        self._positions: dict[str, int] = {}
        self._alike: dict[str, list[str]] = {}
        for position, name in enumerate(self.names):
            if (first := self._positions.setdefault(name, position)) != position:
                raise ValueError(
                    f"Columns {first + 1} and {position + 1}{self._of} are both named {name!r}. "
                    "Rename or delete one."
                )
            self._alike.setdefault(_loosely(name), []).append(name)

    def find(self, *candidates: str) -> str | None:
        """The column that the earliest candidate names, ignoring case, spaces, - and _."""
        for candidate in candidates:
            if candidate in self._positions:
                return candidate
            match self._alike.get(_loosely(candidate)):
                case [name]:
                    return name
                case [first, second, *_]:
                    raise ValueError(
                        f"Both {first!r} and {second!r}{self._of} could be the column "
                        f"{candidate!r}. Rename one."
                    )
        return None

    def column(self, name: str) -> str:
        """As `find`, for a column that must be there."""
        if (found := self.find(name)) is None:
            raise unknown("column", name, self.names)
        return found

    def place(self, row: int, name: str) -> str:
        """Where the user will find a cell, such as "row 7, column 'reward' of log.csv"."""
        return f"{self._cells.row_name(int(row))}, column {self.find(name) or name!r}{self._of}"

    def kind(self, name: str) -> Kind:
        """What at least half of the column's values are. An empty column is one of numbers."""
        labels = self._cells.sample(self._position(name))
        if not isinstance(labels, Labels):
            return "time" if labels.dtype.kind == "M" else "number"
        codes = labels.codes[labels.spread(~_absent(labels.words), False)]
        words = [labels.words[code] for code in codes[:: len(codes) // SAMPLED_ROWS + 1]]
        if 2 * sum(bool(marks_that_fit(word)) for word in words) >= len(words):
            return "number"
        return "time" if 2 * sum(map(is_time, words)) >= len(words) else "text"

    def labels(self, name: str) -> Labels:
        """Each row's code, or -1 if it is empty, and the labels in order of first appearance."""
        return self._cells.labels(self._position(name))

    def numbers(self, name: str, missing: bool = False) -> Floats:
        """Finite floats. With `missing`, empty cells and spellings such as NA are NaN."""
        position = self._position(name)
        values = self._cells.typed(position)
        if values is None or values.dtype.kind == "M":
            values = self._spelled_numbers(name, self.labels(name))
        elif (odd := self._cells.leftovers(position)) is not None:
            values = np.where(odd.codes < 0, values, self._spelled_numbers(name, odd))
        if (wrong := np.isinf(values) if missing else ~np.isfinite(values)).any():
            row = int(wrong.argmax())
            if np.isnan(values[row]):
                raise ValueError(f"A number is missing at {self.place(row, name)}.")
            raise ValueError(f"The number at {self.place(row, name)} is infinite.")
        return values

    def times(self, name: str, day_first: bool | None = None, missing: bool = False) -> Times:
        """Times in UTC, to the microsecond. With `missing`, empty cells are NaT.

        `day_first` says how to read 01/02/2024, where no other date in the column settles it.
        """
        values = self._cells.typed(self._position(name))
        if values is None or values.dtype.kind != "M":
            is_number = self.kind(name) == "number"
            values = self._number_times(name) if is_number else self._spelled_times(name, day_first)
        if not missing and (gaps := np.isnat(values)).any():
            raise ValueError(f"A date is missing at {self.place(int(gaps.argmax()), name)}.")
        return values

    def query(self, name: str) -> Query | None:
        """SQL for the column as text, if DuckDB reads this table."""
        return self._cells.query(self._position(name))

    def _position(self, name: str) -> int:
        return self._positions[self.column(name)]

    def _spelled_numbers(self, name: str, labels: Labels) -> Floats:
        mark = self._cells.decimal_mark(self._position(name))
        values = np.array([read_number(word, mark or ".") for word in labels.words], np.float64)
        self._refuse(name, labels, np.isnan(values) & ~_absent(labels.words), "is not a number.")
        text = "".join(labels.words)
        for sign in sorted((sign for sign in CURRENCIES if sign in text), key=text.index)[1:]:
            has_sign = np.array([sign in word for word in labels.words])
            self._refuse(name, labels, has_sign, "is in another currency than those above it.")
        if mark is None:
            self._refuse(
                name,
                labels,
                np.array(["," in word for word in labels.words], bool),
                "is ambiguous: its comma may mark decimals or thousands. "
                "Write numbers with a decimal point and no thousands mark.",
            )
        return labels.spread(values, np.nan)

    def _spelled_times(self, name: str, day_first: bool | None) -> Times:
        labels = self.labels(name)
        day_first = self._day_first if day_first is None else day_first
        orders = (True, False) if day_first is None else (day_first,)
        readings = [read_times(labels.words, order) for order in orders]
        readings.sort(key=lambda reading: int(np.isnat(reading).sum()))
        values, other = readings[0], readings[-1]
        unread = np.isnat(values)
        self._refuse(
            name,
            labels,
            unread & ~_absent(labels.words),
            "is not a date, or not in the order of the others. Write dates as 2024-01-31.",
        )
        if (np.isnat(other) == unread).all():
            self._refuse(
                name,
                labels,
                (values != other) & ~unread,
                "is ambiguous: it may have the day first or the month first. "
                "Write dates as 2024-01-31, or say which with day_first.",
            )
        return labels.spread(values, "NaT")

    def _number_times(self, name: str) -> Times:
        numbers = self.numbers(name, missing=True)
        known = ~np.isnan(numbers)
        times = times_from_numbers(numbers[known])
        if times is None or np.isnat(times).any():
            row = np.flatnonzero(known)[0 if times is None else np.isnat(times).argmax()]
            raise ValueError(
                f"The numbers from {self.place(row, name)} on are not dates or Unix times."
            )
        values = np.full(self.rows, "NaT", times.dtype)
        values[known] = times
        return values

    def _refuse(self, name: str, labels: Labels, wrong: Flags, fault: str) -> None:
        if wrong.any():
            row = labels.first_row(wrong)
            word = labels.words[labels.codes[row]][:SHOWN_CHARACTERS]
            raise ValueError(f"{word!r} at {self.place(row, name)} {fault}")


def read_sheet(source: Any, day_first: bool | None = None) -> Sheet:
    """The table in a file, a data frame or a dict of columns.

    `day_first` says how its `times` read a date such as 01/02/2024.

    >>> sheet = read_sheet({"Arm": ["b", "a", "b"], "Reward": [1, 0, "0.5"]})
    >>> sheet.labels("arm").words, sheet.numbers("reward").tolist()
    (['b', 'a'], [1.0, 0.0, 0.5])
    """
    if isinstance(source, Sheet):
        return source if day_first is None else Sheet(source._cells, source.origin, day_first)
    if isinstance(source, str | os.PathLike):
        return Sheet(open_cells(Path(source).expanduser()), os.fspath(source), day_first)
    columns = source if isinstance(source, Mapping) else frame_columns(source)
    return Sheet(ArrayCells(columns), day_first=day_first)


def read_batches(source: Any, cells: int = 150_000) -> Iterator[Sheet]:
    """A file as sheets of about so many `cells`, in constant memory. Other sources come whole."""
    if isinstance(source, str | os.PathLike):
        for batch in cell_batches(Path(source).expanduser(), cells):
            yield Sheet(batch, os.fspath(source))
    else:
        yield read_sheet(source)


def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFC", str(name)).casefold())


def _absent(words: list[str]) -> Flags:
    return np.array([is_absent(word) for word in words], bool)

"""A table as a time series: its data columns, with rows in date order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import listed
from regretless.files.sheet import Sheet, read_sheet
from regretless.sequential.roles import TELLING_ROWS, Role, is_whole, role_of
from regretless.sequential.timeline import Timeline, ordering_columns, timeline_of

Names = str | Sequence[str]

EVERY_ROW = slice(None)
BLOCK_ROWS = 2048  # columns are turned into rows a cache-sized block at a time


@dataclass(frozen=True)
class Series:
    """Rows count from 0 in date order.

    Attributes:
        names: the data columns.
        values: their numbers, one row for each date.
        left_out: what each column holds that is neither data nor the order.
    """

    sheet: Sheet
    timeline: Timeline
    names: list[str]
    values: Floats
    left_out: dict[str, str]

    def numbers(self, name: str, missing: bool = False) -> Floats:
        """Any column of the table, in date order."""
        return self.sheet.numbers(name, missing)[self.timeline.rows]

    def place(self, row: int, name: str) -> str:
        """Where the user will find a cell."""
        return self.sheet.place(self.timeline.rows[row], name)

    def dates(self, rows: Ints | slice = EVERY_ROW) -> dict[str, Any]:
        """The columns that gave the order, ready to be written beside results."""
        columns: dict[str, Any] = {}
        for name in self.timeline.columns:
            if self.sheet.kind(name) == "time" and self.timeline.times is not None:
                columns[name] = self.timeline.times
            else:
                labels = self.sheet.labels(name)
                columns[name] = np.array(labels.words, object)[labels.codes[self.timeline.rows]]
        return {name: values[rows] for name, values in columns.items()}

    def account(self, noun: str) -> str:
        """Which columns were used as `noun`, which were not, and how the rows were ordered."""
        told = f"{noun.capitalize()}: {listed(self.names)}."
        if self.left_out:
            told += f" Left out: {listed(f'{k} ({role})' for k, role in self.left_out.items())}."
        if not self.timeline.columns:
            return f"{told} Rows are taken in the order given."
        was_sorted = (np.diff(self.timeline.rows) > 0).all()
        return f"{told} Rows {'follow' if was_sorted else 'were sorted by'} " + (
            f"{listed(self.timeline.columns)}."
        )


def read_series(
    source: Any,
    columns: Names | None = None,
    *,
    noun: str,
    date: Names | None = None,
    day_first: bool | None = None,
    missing: bool = False,
    outcome: str | Floats | None = None,
    known: Collection[str] = (),
    ignored: Collection[str] = (),
    ask: bool = True,
) -> Series:
    """The data in a file, data frame or dict of columns, oldest row first.

    >>> table = {"date": ["2024-02-01", "2024-01-01"], "id": [7, 9], "a": [1.5, 2.5]}
    >>> series = read_series(table, noun="assets")
    >>> series.values.tolist(), series.account("assets")
    ([[2.5], [1.5]], 'Assets: a. Left out: id (a counter). Rows were sorted by date.')

    Args:
        columns: the data columns, as a list or with commas between. By default they are found.
        noun: what they are, in the plural; also the option that names them, such as `--experts`.
        date: the columns that order the rows, or "none" to keep them as they are.
        day_first: how to read 01/02/2024, where no other date settles it.
        missing: whether the data may have gaps, which become NaN.
        outcome: what the data forecast, as a column's name or as numbers in the table's order.
        known: columns that are certainly data, if the table has them.
        ignored: columns that are certainly not.
        ask: whether to refuse a column of numbers whose role is unclear, or take it as data.
    """
    sheet = read_sheet(source)
    if not sheet.rows:
        raise ValueError(f"{sheet.origin or 'The table'} has no rows.")
    order = None if date is None else _dates_named(sheet, date)
    taken = list(order or [])
    if isinstance(outcome, str):
        taken.append(sheet.column(outcome))
        outcome = sheet.numbers(outcome, missing=True)
    if columns is None:
        certain = [found for name in known if (found := sheet.find(name)) and found not in taken]
    else:
        certain = _named(sheet, columns, noun, taken)
    unwanted = set(map(sheet.find, ignored) if columns is None else sheet.names)
    roles = {
        name: Role.DATA if name in certain else _role(sheet, name, outcome, name not in unwanted)
        for name in sheet.names
        if name not in taken
    }
    offered = {name: role for name, role in roles.items() if name not in unwanted}
    names = certain if columns is not None else _found(sheet, offered, noun, ask, outcome is None)
    roles.update(dict.fromkeys(names, Role.DATA))
    if order is None:
        order = ordering_columns(sheet, roles, day_first)
    timeline = timeline_of(sheet, order, day_first)
    left_out = {
        name: "not named" if role in (Role.DATA, Role.UNCLEAR) else role.value
        for name, role in roles.items()
        if name not in names and name not in order
    }
    return Series(sheet, timeline, names, _rows(sheet, names, timeline, missing), left_out)


def _role(sheet: Sheet, name: str, outcome: Floats | None, may_be_data: bool) -> Role:
    try:
        return role_of(sheet, name, outcome)
    except ValueError:
        if may_be_data:
            raise
        return Role.UNCLEAR  # a fault in a column that nobody asked for


def _split(sheet: Sheet, names: Names) -> list[str]:
    if isinstance(names, str):
        names = [names] if sheet.find(names) else [name.strip() for name in names.split(",")]
    return [sheet.column(str(name)) for name in names]


def _dates_named(sheet: Sheet, date: Names) -> list[str]:
    return [] if isinstance(date, str) and date.lower() == "none" else _split(sheet, date)


def _named(sheet: Sheet, columns: Names, noun: str, taken: list[str]) -> list[str]:
    if not (names := _split(sheet, columns)):
        raise ValueError(f"Name at least one column as {noun}.")
    for position, name in enumerate(names):
        if name in taken:
            raise ValueError(f"Column {name!r} is the date or outcome, so not one of the {noun}.")
        if name in names[:position]:
            raise ValueError(f"Column {name!r} is named twice among the {noun}.")
    return names


def _found(sheet: Sheet, roles: dict[str, Role], noun: str, ask: bool, alone: bool) -> list[str]:
    names = [name for name, role in roles.items() if role is Role.DATA]
    unclear = [name for name, role in roles.items() if role is Role.UNCLEAR]
    if not ask:
        names = [name for name in roles if name in names or name in unclear]
    elif alone:
        unclear += _odd_whole_numbers(sheet, names)
    if ask and unclear:
        sure = ",".join([name for name in names if name not in unclear][:12]) or "A,B"
        raise ValueError(
            f"Cannot tell whether {listed(map(repr, unclear))} "
            f"{'is' if len(unclear) == 1 else 'are'} among the {noun}, or a date, label or "
            f"counter. Name the {noun} outright, as in --{noun} {sure} ({noun}= in Python)."
        )
    if not names:
        seen = listed(f"{name} ({role.value})" for name, role in roles.items()) or "none"
        raise ValueError(
            f"{sheet.origin or 'The table'} has no columns of numbers to use as {noun}. "
            f"Its other columns: {seen}. Name the {noun} with --{noun}."
        )
    return names


def _odd_whole_numbers(sheet: Sheet, names: list[str]) -> list[str]:
    """With no outcome to compare with, whole numbers among fractions may be a count or a code."""
    columns = {name: sheet.numbers(name, missing=True) for name in names}
    whole = [name for name, values in columns.items() if is_whole(values)]
    varying = [name for name in whole if np.nanmin(columns[name]) < np.nanmax(columns[name])]
    return varying if len(whole) < len(names) and sheet.rows >= TELLING_ROWS else []


def _rows(sheet: Sheet, names: list[str], timeline: Timeline, missing: bool) -> Floats:
    columns = [sheet.numbers(name, missing) for name in names]
    values = np.empty((sheet.rows, len(names)))
    for start in range(0, sheet.rows, BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        rows = timeline.rows[block] if timeline.columns else block
        values[block] = np.array([column[rows] for column in columns]).T
    return values

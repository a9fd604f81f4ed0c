"""The order in which a table's rows happened."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import listed
from regretless.files.dates import Times, times_from_numbers
from regretless.files.sheet import Sheet
from regretless.sequential.periods import names_periods, period_numbers
from regretless.sequential.roles import (
    CALENDAR,
    DATES,
    STEPS,
    WITHIN_A_DAY,
    WITHIN_A_YEAR,
    YEARS,
    Role,
    plain_name,
)

ADVICE = "Name the columns that order the rows with --date, or keep their order with --date none."


class Timeline(NamedTuple):
    """Rows in time order.

    Attributes:
        columns: those that gave the order, coarsest first; none if rows stay as they came.
        rows: each row's position in the table.
        keys: for each of `columns`, its values in that order; times count microseconds.
        times: the first column as times, if it holds any.
    """

    columns: list[str]
    rows: Ints
    keys: list[Floats]
    times: Times | None


def timeline_of(sheet: Sheet, columns: Sequence[str], day_first: bool | None) -> Timeline:
    """The rows in the order of `columns`. Two rows at one time are refused."""
    if not columns:
        return Timeline([], np.arange(sheet.rows), [], None)
    times = _times(sheet, columns[0], day_first)
    keys = [_key(sheet, columns[0], times)]
    keys += [_key(sheet, name, None) for name in columns[1:]]
    is_cyclic = plain_name(columns[0]) in WITHIN_A_YEAR or sheet.kind(columns[0]) == "text"
    if times is None and is_cyclic and _starts_again(keys[0]):
        raise ValueError(
            f"Column {columns[0]!r} starts again part way, as months do in a new year, so it "
            "cannot order the rows. Add the year, or put them oldest first and use --date none."
        )
    rows = np.lexsort(keys[::-1])
    keys = [key[rows] for key in keys]
    if (repeats := np.all([key[1:] == key[:-1] for key in keys], axis=0)).any():
        first, second = rows[repeats.argmax() :][:2]
        labels = [sheet.labels(name) for name in columns]
        date = " ".join(label.words[label.codes[first]] for label in labels)
        raise ValueError(
            f"The date {date} is repeated: at {sheet.place(first, columns[0])} and at "
            f"{sheet.place(second, columns[0])}. Keep one row for each date. If the rows do "
            "differ in time, name all the columns that tell them apart, as in --date day,hour."
        )
    return Timeline(list(columns), rows, keys, None if times is None else times[rows])


def ordering_columns(sheet: Sheet, roles: dict[str, Role], day_first: bool | None) -> list[str]:
    """The columns that say when each row happened, coarsest first."""
    spare = {plain_name(name): name for name, role in roles.items() if role is not Role.DATA}
    spare = {key: name for key, name in spare.items() if roles[name] is not Role.EMPTY}
    dates = [name for name, role in roles.items() if role is Role.DATE]
    clock = [spare[key] for key in WITHIN_A_DAY if key in spare and spare[key] not in dates]
    if exact := [name for name in dates if plain_name(name) not in YEARS]:
        date = _finest(sheet, exact, day_first)
        is_enough = not clock or _distinct(sheet, [date]) == sheet.rows
        return [date] if is_enough else [date, *clock]
    years = [name for key, name in spare.items() if key in YEARS][:1]
    parts = [spare[key] for key in WITHIN_A_YEAR if key in spare] + clock
    counting = [name for name in spare.values() if _counts_time(sheet, name)]
    counted = [name for name in parts if name in clock or name in counting]
    steps = [name for key, name in spare.items() if key in STEPS and sheet.kind(name) == "number"]
    # Weeks and months start again each year, so without a year they only show a direction.
    for columns in (years and years + counted, steps[:1]):
        if columns and 2 * _distinct(sheet, columns) > sheet.rows:
            return columns
    return _running_backwards(sheet, years + counted + counting)


def _counts_time(sheet: Sheet, name: str) -> bool:
    if sheet.kind(name) == "number":
        return plain_name(name) in {*STEPS, *WITHIN_A_YEAR}
    if not names_periods(sheet, name):
        return False
    # Under any other heading, M1 and M2 may well be machines.
    return plain_name(name) in CALENDAR or _distinct(sheet, [name]) == sheet.rows


def _finest(sheet: Sheet, dates: list[str], day_first: bool | None) -> str:
    """Of several columns of dates, the one to go by. They must agree, unless one is "date"."""
    if len(dates) == 1:
        return dates[0]
    distinct = {name: _distinct(sheet, [name]) for name in dates}
    finest = [name for name in dates if distinct[name] == max(distinct.values())]
    if named := [name for name in finest if plain_name(name) in DATES]:
        return named[0]
    first, *others = (sheet.times(name, day_first).argsort(kind="stable") for name in finest)
    if any((order != first).any() for order in others):
        raise ValueError(
            f"The dates in {listed(finest)} put the rows in different orders. {ADVICE}"
        )
    return finest[0]


def _running_backwards(sheet: Sheet, columns: list[str]) -> list[str]:
    """The coarsest of `columns` if it counts down. If it falls but repeats, the user is asked."""
    if not columns:
        return []
    steps = np.diff(period_numbers(sheet, columns[0]))
    if (steps < 0).sum() <= (steps > 0).sum():
        return []
    if (steps < 0).all():
        return columns[:1]
    raise ValueError(
        f"Column {columns[0]!r} mostly falls, so the rows may be newest first, but it does not "
        f"say when each row happened. Add a column of full dates. {ADVICE}"
    )


def _distinct(sheet: Sheet, columns: list[str]) -> int:
    codes = np.zeros(sheet.rows, np.int64)
    for name in columns:
        combined = codes * (sheet.rows + 1) + sheet.labels(name).codes
        codes = np.unique(combined, return_inverse=True)[1]
    return int(codes.max()) + 1


def _times(sheet: Sheet, name: str, day_first: bool | None) -> Times | None:
    if sheet.kind(name) == "text" and names_periods(sheet, name):
        return None
    if sheet.kind(name) != "number":
        return sheet.times(name, day_first)
    if plain_name(name) in STEPS and sheet.numbers(name).max() < 1e8:
        return None  # step 1,000 is not a year
    times = times_from_numbers(sheet.numbers(name))
    return None if times is None or np.isnat(times).any() else times


def _key(sheet: Sheet, name: str, times: Times | None) -> Floats:
    if times is not None:
        return times.astype(np.float64)
    if sheet.kind(name) == "number":
        return sheet.numbers(name)
    numbers = period_numbers(sheet, name)
    if (unread := np.isnan(numbers)).any():
        place = sheet.place(int(unread.argmax()), name)
        raise ValueError(f"There is no time, such as 13:30, March or Q2, at {place}. {ADVICE}")
    return numbers


def _starts_again(key: Floats) -> bool:
    """Whether `key` moves one way, but for a single jump back across its whole range."""
    steps = np.diff(key)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if min(rises, falls) != 1 or max(rises, falls) < 3:
        return False
    direction = 1 if rises > falls else -1
    return bool(direction * (key[0] - key[-1]) > 0 and abs(steps).max() == np.ptp(key))

"""Finding the order in which a log's decisions were made."""

import contextlib
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Ints
from regretless.files.logs.screening import Screen
from regretless.files.sheet import Sheet

TIMELIKE = re.compile(r"time|date|stamp|(^|[\s_-])(at|ts|day)$", re.I)
CLOCK = re.compile(r"\s*(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*")
UNIX_TIMES = 1e8  # and above
FEWEST_DURATIONS = 200


def time_order(
    screen: Screen, named: dict[str, str], is_guessed: bool, day_first: bool | None
) -> tuple[Ints | None, list[str]]:
    """The rows from first to last, unless they are so already, and notes."""
    if "time" not in named:
        return _reversal(screen.sheet, named, day_first)
    times = _times(screen, named["time"], day_first)
    if (times[1:] >= times[:-1]).all():
        return None, []
    known = times[~screen.bad]
    if len(known) and (known[1:] <= known[:-1]).all() and known[0] > known[-1]:
        return np.arange(len(times))[::-1], []  # rows of one time are reversed too
    if is_guessed and _are_durations(known):
        return None, [
            f"The column {named['time']!r} seems to hold durations, so the rows were left in "
            "their order. To sort by it, name it with --time."
        ]
    return np.argsort(times, kind="stable"), []


def _are_durations(times: NDArray[Any]) -> bool:
    """Small numbers in no order, with a long tail that moments spread over a trial would lack."""
    if times.dtype.kind == "M" or len(times) < FEWEST_DURATIONS or times.max() > UNIX_TIMES:
        return False
    is_jumbled = 0.25 < np.mean(times[1:] < times[:-1]) < 0.75
    return bool(is_jumbled and np.mean(times < times.mean()) > 0.58)


def _times(screen: Screen, column: str, day_first: bool | None) -> NDArray[Any]:
    sheet = screen.sheet
    kind = sheet.kind(column)
    if kind == "number":
        return screen.numbers(column, "time")
    dates = sheet.find("date", "day") if kind == "text" else None
    if dates and (clock := _clock(sheet, column)) is not None:
        times: NDArray[Any] = sheet.times(dates, day_first, missing=True) + clock
    else:
        times = sheet.times(column, day_first, missing=True)
    screen.reject(np.isnat(times), column, "no time")
    return times


def _clock(sheet: Sheet, column: str) -> NDArray[Any] | None:
    """The time since midnight, if that is what the column holds."""
    labels = sheet.labels(column)
    readings = [found.groups("0") for word in labels.words if (found := CLOCK.fullmatch(word))]
    if len(readings) < len(labels.words):
        return None
    microseconds = np.array(readings, float) @ np.array([3600e6, 60e6, 1e6])
    return labels.spread(microseconds.astype("timedelta64[us]"), "NaT")


def _reversal(
    sheet: Sheet, named: dict[str, str], day_first: bool | None
) -> tuple[Ints | None, list[str]]:
    """A log with no `time` is newest first if other dates, or else its ids, only ever fall."""
    clues = [name for name in sheet.names if TIMELIKE.search(name) and name not in named.values()]
    for column in [*clues, *filter(None, [named.get("id")])]:
        is_id = column == named.get("id")
        if (kind := sheet.kind(column)) == "text" or (is_id and kind != "number"):
            continue
        with contextlib.suppress(ValueError):
            values: NDArray[Any] = (
                sheet.numbers(column) if is_id else sheet.times(column, day_first)
            )
            if values[0] < values[-1] and (values[1:] >= values[:-1]).all():
                break
            falls = values[1:] < values[:-1] if is_id else values[1:] <= values[:-1]
            if values[0] > values[-1] and falls.all():
                note = f"By {column!r} the log is newest first, so it was read from the end."
                return np.arange(len(values))[::-1], [note]
    return None, []

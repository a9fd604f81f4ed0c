"""Telling a table's data from its dates, labels and counters, by their names and values."""

import enum
import re

import numpy as np

from regretless.base.arrays import Floats
from regretless.files.dates import times_from_numbers
from regretless.files.numerals import marks_that_fit
from regretless.files.sheet import Sheet

DATES = frozenset(
    {"date", "dates", "datetime", "timestamp", "ds", "datum", "fecha", "yyyymm", "yyyymmdd"}
)
STEPS = frozenset({"t", "time", "ts", "epoch", "period", "step", "round"})
YEARS = frozenset({"year", "yr", "fy", "jahr", "année", "annee", "año"})
WITHIN_A_YEAR = (
    *("quarter", "qtr", "quartal", "month", "monat", "mois", "mes"),
    *("week", "wk", "woche", "kw", "day"),
)
WITHIN_A_DAY = ("time", "hour", "stunde", "minute", "second")
CALENDAR = DATES | STEPS | YEARS | {*WITHIN_A_YEAR, *WITHIN_A_DAY, "weekday", "dow", "doy"}
IDS = frozenset({"id", "idx", "index", "row", "no", "nr", "num", "number", "obs", "code", "key"})
ERRORS = frozenset(
    {"error", "err", "residual", "resid", "diff", "difference", "deviation", "ape", "mape", "mae"}
)

SAMPLED_ROWS = 1000
TELLING_ROWS = 8  # in fewer, a forecast may rise evenly by chance
OTHER_SCALE = 10
EARLIEST, LATEST = np.datetime64("1800"), np.datetime64("2200")


class Role(enum.Enum):
    DATA = "data"
    DATE = "dates"
    LABEL = "labels"
    COUNTER = "a counter"
    ERROR = "forecast errors"
    EMPTY = "empty"
    UNCLEAR = "unclear"


def words_of(name: str) -> list[str]:
    """
    >>> words_of("storeID"), words_of("Week no.")
    (['store', 'id'], ['week', 'no'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def plain_name(name: str) -> str:
    return "".join(words_of(name))


def role_of(sheet: Sheet, name: str, reference: Floats | None) -> Role:
    """What a column holds. Data should resemble `reference`, where there is one."""
    kind = sheet.kind(name)
    if kind == "time" or plain_name(name) in DATES:
        return Role.DATE
    if kind == "text":
        words = sheet.labels(name).words[:SAMPLED_ROWS]
        return Role.UNCLEAR if any(map(marks_that_fit, words)) else Role.LABEL
    return _role_of_numbers(name, sheet.numbers(name, missing=True), reference)


def is_whole(values: Floats) -> bool:
    return not (values[:SAMPLED_ROWS] % 1 > 0).any() and not (values % 1 > 0).any()


def is_far_from(values: Floats, reference: Floats | None) -> bool:
    """Whether the two differ in size as no forecast differs from its outcome."""
    sizes = [np.quantile(abs(side), 0.9) for side in _paired(values, reference) if len(side)]
    return bool(sizes and 0 < OTHER_SCALE * min(sizes) < max(sizes))


def _role_of_numbers(name: str, values: Floats, reference: Floats | None) -> Role:
    if np.isnan(values[:1]).all() and np.isnan(values).all():
        return Role.EMPTY
    words, whole = set(words_of(name)), is_whole(values)
    is_named = plain_name(name) in CALENDAR | IDS
    if reference is not None and words & ERRORS and _is_worked_out_later(values, reference):
        return Role.ERROR
    if not whole:
        head = values[:SAMPLED_ROWS]
        if len(head) >= TELLING_ROWS and _are_dates(head) and not _tracks(values, reference):
            return Role.DATE
        is_clock = plain_name(name) in STEPS | YEARS and _is_sorted(values)
        if is_clock and len(values) >= TELLING_ROWS:
            return Role.COUNTER
        is_odd = is_far_from(values, reference) or _is_sorted(values)
        return Role.UNCLEAR if is_odd and _never_meets(values, reference) else Role.DATA

    known = values[~np.isnan(values)]
    tracks, is_far = _tracks(values, reference), is_far_from(values, reference)
    is_long = len(known) >= TELLING_ROWS
    is_telling = is_far or (is_long and not tracks)
    may_be_dates = words & CALENDAR or (is_telling and not words & IDS)
    if may_be_dates and (is_named or not tracks) and _are_dates(known):
        return Role.DATE
    if is_named or not words or "unnamed" in words or (words & IDS and not tracks):
        return Role.COUNTER
    if not tracks and _is_evenly_spaced(known, share=1.0, slack=0.0):
        return Role.COUNTER if is_telling else Role.UNCLEAR
    if words & CALENDAR and not tracks:
        return Role.COUNTER if is_far else Role.UNCLEAR
    if is_far or (is_telling and _is_sorted(known) and known[0] != known[-1]):
        return Role.UNCLEAR
    return Role.DATA


def _are_dates(values: Floats) -> bool:
    """Whether the numbers spell dates that follow a calendar, give or take weekends and gaps."""
    times = None if np.isnan(values).any() else times_from_numbers(values)
    if times is None or not ((times >= EARLIEST) & (times < LATEST)).all():
        return False
    distinct = np.unique(times).astype(np.float64)
    return 2 * len(distinct) > len(times) and _is_evenly_spaced(distinct, share=0.7, slack=0.11)


def _is_evenly_spaced(values: Floats, share: float, slack: float) -> bool:
    if len(values) < 3:
        return False
    gaps = np.diff(np.sort(values))
    usual = np.median(gaps)
    return bool(usual > 0 and np.mean(abs(gaps - usual) <= slack * usual) >= share)


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _tracks(values: Floats, reference: Floats | None) -> bool:
    """Whether `values` forecast `reference` at least as well as a constant does."""
    forecasts, outcomes = _paired(values, reference)
    if not len(outcomes):
        return False
    return bool(
        np.median(abs(forecasts - outcomes)) <= np.median(abs(outcomes - np.median(outcomes)))
    )


def _never_meets(values: Floats, reference: Floats | None) -> bool:
    """Whether nearly all `values` lie to one side of all of a `reference` that varies."""
    forecasts, outcomes = _paired(values, reference)
    if len(outcomes) < TELLING_ROWS or not np.ptp(outcomes):
        return False
    low, high = np.quantile(forecasts, [0.1, 0.9])
    return bool(high < outcomes.min() or low > outcomes.max())


def _is_worked_out_later(values: Floats, reference: Floats) -> bool:
    """Whether a column named as an error is one, and not a model such as "error correction"."""
    return not _tracks(values, reference) and bool(len(_paired(values, reference)[0]))


def _paired(values: Floats, reference: Floats | None) -> tuple[Floats, Floats]:
    """A sample of the rows in which both are known."""
    if reference is None:
        return values[:0], values[:0]
    stride = len(values) // SAMPLED_ROWS + 1
    values, reference = values[::stride], reference[::stride]
    both = ~np.isnan(values + reference)
    return values[both], reference[both]

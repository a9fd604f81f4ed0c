"""Parts of a date that are written in words: 13:30, March, 5 March, Q2 and Week 7."""

import re

import numpy as np

from regretless.base.arrays import Floats
from regretless.files.sheet import Sheet

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?")
DAY_OF_MONTH = re.compile(r"(\d\d?)?[-/. ]*([a-z]{3,})[-/. ]*(\d\d?)?")
NUMBERED = re.compile(r"(?:[dhmpqtw]|wk|kw|fy|day|week|month|quarter|year|period)[- ]?(\d+)")


def period_numbers(sheet: Sheet, name: str) -> Floats:
    """Numbers that rise with time within a cycle, and NaN for a cell that names no period."""
    if sheet.kind(name) == "number":
        return sheet.numbers(name, missing=True)
    labels = sheet.labels(name)
    return labels.spread(np.array([_number(word.lower()) for word in labels.words]), np.nan)


def names_periods(sheet: Sheet, name: str) -> bool:
    """Whether a column of text holds only such words."""
    return all(_number(word.lower()) >= 0 for word in sheet.labels(name).words)


def _number(word: str) -> float:
    if clock := CLOCK.fullmatch(word):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
        return 3600.0 * hour + 60 * int(clock[2]) + int(clock[3] or 0)
    if numbered := NUMBERED.fullmatch(word):
        return float(numbered[1])
    if (day := DAY_OF_MONTH.fullmatch(word)) and not (day[1] and day[3]):
        for number, month in enumerate(MONTHS):
            if month.startswith(day[2]):
                return 31.0 * number + int(day[1] or day[3] or 1)
    return np.nan

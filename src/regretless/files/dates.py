"""Dates and times as people and spreadsheets spell them."""

import functools
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Floats
from regretless.files.cells import TIME

Times = NDArray[np.datetime64]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
NO_TIME = np.iinfo(np.int64).min
DAY = 86_400e6  # microseconds
SPREADSHEET_EPOCH = 25_569  # the serial number of 1970-01-01

ISO_DATE = re.compile(r"\d{4}-(\d\d-\d\d|W\d\d)")
CLOCK = re.compile(
    r"[T ,]+(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|GMT)? ?(?P<zone>[-+]\d\d(?::?\d\d)?)?$"
)
WEEKDAY = re.compile(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? ")
QUARTER = re.compile(r"(\d{4})[-/ ]?Q([1-4])")
QUARTER_FIRST = re.compile(r"^(Q[1-4])[-/ ]?(\d{4})$")
NUMBERED_MONTH = re.compile(r"^(\d{4})-?M(\d\d?)$")
MONTH_AND_YEAR = re.compile(r"([A-Z]{3})[- ]'?(\d\d)", re.IGNORECASE)  # Jan-24, as Excel shows it
LONGEST_QUARTER, SHORTEST_MONTH = np.timedelta64(92, "D"), 28
NAMED_MONTHS = ("%d {} %Y", "{} %d %Y", "%Y {} %d", "%d {} %y", "{} %Y", "%Y {}")
PLAIN_FORMATS = (
    *("%Y %m %d", "%Y %m", "%m %Y"),
    *(spelling.format(month) for spelling in NAMED_MONTHS for month in ("%b", "%B")),
)


def read_times(words: list[str], day_first: bool) -> Times:
    """What each word spells, in UTC, or NaT. A time that names no zone is taken as it stands."""
    times = np.array([_microseconds(word, day_first) for word in words], np.int64).view(TIME)
    # Jan-24 could also be a day, so it stands only in a steady run of months or quarters.
    short = [at for at, word in enumerate(words) if MONTH_AND_YEAR.fullmatch(word)]
    days = {int(words[at][-2:]) for at in short} & {*range(1, 32)}
    if len(days) >= SHORTEST_MONTH or (np.diff(np.sort(times[short])) > LONGEST_QUARTER).any():
        times[short] = "NaT"
    return times


def is_time(word: str) -> bool:
    return any(_microseconds(word, day_first) != NO_TIME for day_first in (True, False))


def times_from_numbers(numbers: Floats) -> Times | None:
    """Years, 202401, 20240131, spreadsheet serial numbers or Unix times, told apart by size."""
    low, high = numbers.min(initial=np.inf), numbers.max(initial=-np.inf)
    for scale in (1, 100, 10_000):
        if 1000 * scale <= low and high < 3000 * scale and not (numbers % 1).any():
            distinct, codes = np.unique(numbers, return_inverse=True)
            digits = (f"{number:.0f}0101" for number in distinct)
            return read_times([f"{day[:4]}-{day[4:6]}-{day[6:8]}" for day in digits], True)[codes]
    if low >= 1e4 and high < 1e5:
        return (np.rint((numbers - SPREADSHEET_EPOCH) * DAY / 1e3) * 1e3).astype(TIME)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 * per_second <= low and high < 1e10 * per_second:
            return np.rint(numbers * (1e6 / per_second)).astype(TIME)
    return None


def _microseconds(word: str, day_first: bool) -> int:
    moment = None
    if ISO_DATE.match(word):
        with suppress(ValueError):
            moment = datetime.fromisoformat(word)
    moment = moment or _spelled_moment(word.upper(), day_first)
    if moment is None:
        return NO_TIME
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // MICROSECOND


def _spelled_moment(word: str, day_first: bool) -> datetime | None:
    if not (clock := CLOCK.search(word)):
        return _day(word, day_first)
    day, hour = _day(word[: clock.start()], day_first), int(clock["hour"])
    if day is None or (clock["half"] and hour > 12):
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "PM")
    try:
        return datetime.fromisoformat(
            f"{day.date()}T{hour:02}:{clock['rest']}{clock['zone'] or ''}"
        )
    except ValueError:
        return None


@functools.lru_cache(maxsize=1 << 16)
def _day(word: str, day_first: bool) -> datetime | None:
    if short := MONTH_AND_YEAR.fullmatch(word):
        word = f"1 {short[1]} {short[2]}"
    word = NUMBERED_MONTH.sub(r"\1-\2", QUARTER_FIRST.sub(r"\2\1", word))
    if quarter := QUARTER.fullmatch(word):
        word = f"{quarter[1]}-{3 * int(quarter[2]) - 2}"
    parts = re.split(r"[-/., ]+", re.sub(r"(?<=\d)(ST|ND|RD|TH)\b", "", WEEKDAY.sub("", word)))
    if not 2 <= len(parts) <= 3 or not any(part.isdigit() for part in parts):
        return None
    if len(parts) == 2 and re.fullmatch(r"[\d.,]+", word):
        return None  # a decimal number
    # Nobody writes the month first with points.
    order = "%d %m" if day_first or "." in word else "%m %d"
    for spelling in (f"{order} %Y", f"{order} %y", *PLAIN_FORMATS):
        with suppress(ValueError):
            return datetime.strptime(" ".join(parts), spelling)
    return None

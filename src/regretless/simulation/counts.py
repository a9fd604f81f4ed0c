"""Environments from a table with a row for each arm: its successes, or its ratings."""

import re
from collections.abc import Sequence

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import listed, unknown
from regretless.files.sheet import Sheet
from regretless.simulation.steady import Bernoulli, Ratings

ARMS = ("arm", "variant", "variation", "treatment", "headline", "caption", "version", "name")
TESTS = ("test_id", "test", "experiment_id", "experiment", "clickability_test_id")
PAIRS = {
    "impressions": "clicks",
    "trials": "successes",
    "visitors": "conversions",
}
TRIALS = (*PAIRS, "views", "visits", "users", "sessions", "pulls")
SUCCESSES = (*PAIRS.values(), "wins", "signups", "purchases")
SCALES = (("unfunny", "somewhat_funny", "funny"), ("bad", "ok", "good"))
STARS = re.compile(r"\W*(?:(\d+)[\W_]*stars?|(?:stars?|rating)[\W_]*(\d+))\W*", re.IGNORECASE)


class Counts(Bernoulli):
    """Bernoulli arms at the rates that a test observed.

    Attributes:
        traffic: the test's trials over all its arms.
    """

    def __init__(self, successes: Floats, trials: Floats, arms: Sequence[str]) -> None:
        super().__init__(successes / trials, arms)
        self.traffic = int(trials.sum())


def count_columns(
    sheet: Sheet, trials: str | None, successes: str | None
) -> tuple[str, str] | None:
    """The columns of trials and of successes, or None if the table is of another kind."""
    tried = sheet.column(trials) if trials else sheet.find(*TRIALS)
    partner = [PAIRS[name] for name in PAIRS if tried and tried == sheet.find(name)]
    won = sheet.column(successes) if successes else sheet.find(*partner, *SUCCESSES)
    if tried and won and tried != won:
        return tried, won
    if trials or successes:
        raise ValueError("Name two different columns, with --trials and --successes.")
    return None


def rating_columns(sheet: Sheet) -> list[str]:
    """Columns that count ratings, from worst to best, where their names give the order."""
    for scale in SCALES:
        if len(found := [name for word in scale if (name := sheet.find(word))]) == len(scale):
            return found
    matches = {name: STARS.fullmatch(name) for name in sheet.names}
    stars = {int(match[1] or match[2]): name for name, match in matches.items() if match}
    is_scale = len(stars) > 1 and max(stars) - min(stars) == len(stars) - 1
    return [stars[number] for number in sorted(stars)] if is_scale else []


def rows_by_test(sheet: Sheet, column: str | None) -> dict[str, Ints]:
    """Each test's rows. A table with no column of tests holds one, named ""."""
    if (column := sheet.column(column) if column else sheet.find(*TESTS)) is None:
        return {"": np.arange(sheet.rows)}
    codes, names = _filled_labels(sheet, column)
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return dict(zip(names, groups, strict=True))


def chosen_test(sheet: Sheet, column: str | None, test: str | None) -> Ints:
    tests = rows_by_test(sheet, column)
    if test is None and len(tests) == 1:
        return next(iter(tests.values()))
    if test is None:
        raise ValueError(
            f"{sheet.origin or 'The table'} holds {len(tests):,} tests. Which one? "
            f"Name it, as in --test {next(iter(tests))}"
        )
    if "" in tests:
        raise ValueError("No column of tests was found. Name it with --test-column.")
    if str(test) not in tests:
        raise unknown("test", test, tests)
    return tests[str(test)]


class CountTable:
    """Checked columns of counts, from which any group of rows makes an environment."""

    def __init__(self, sheet: Sheet, columns: Sequence[str], arm: str | None) -> None:
        self.sheet, self.columns = sheet, columns
        self.counts = np.column_stack([sheet.numbers(name) for name in columns])
        if (odd := np.argwhere((self.counts < 0) | (self.counts % 1 != 0))).size:
            row, column = odd[0]
            raise ValueError(
                f"{self.counts[row, column]:g} at {sheet.place(row, columns[column])} is not a "
                "count. Counts are whole numbers, from 0 up."
            )
        self.arm = sheet.column(arm) if arm else _arm_column(sheet, columns)
        self._labels = _filled_labels(sheet, self.arm) if self.arm else None

    def rates(self, rows: Ints) -> Counts:
        rows, arms = self._arms(rows)
        trials, successes = self.counts[rows].T
        tried, won = self.columns
        if (odd := np.flatnonzero((successes > trials) | (trials == 0))).size:
            raise ValueError(
                f"At {self.sheet.place(rows[odd[0]], won)}, {successes[odd[0]]:,.0f} {won} out of "
                f"{trials[odd[0]]:,.0f} {tried} is not a rate. Correct the row, or remove it."
            )
        world = Counts(successes, trials, arms)
        world.remarks = (f"Each arm pays 1 at its rate of {won} / {tried}.",)
        return world

    def ratings(self, rows: Ints) -> Ratings:
        rows, arms = self._arms(rows)
        world = Ratings(self.counts[rows], arms)
        world.remarks = (f"The ratings {listed(self.columns)} pay from 0 to 1, in even steps.",)
        return world

    def _arms(self, rows: Ints) -> tuple[Ints, list[str]]:
        """The rows that are arms, and their names."""
        if self._labels is None:
            return rows, [str(number) for number in range(len(rows))]
        codes, words = self._labels
        named: dict[str, int] = {}
        for row in rows.tolist():
            if (first := named.setdefault(words[codes[row]], row)) != row:
                raise ValueError(
                    f"The arm {words[codes[row]]!r} is at {self.sheet.place(first, str(self.arm))} "
                    f"and again at {self.sheet.place(row, str(self.arm))}. Add its rows together, "
                    "or name the column that tells tests apart with --test-column."
                )
        for name, row in list(named.items()):
            is_total = name.lower().strip(" :") in ("total", "totals", "grand total", "sum", "all")
            if is_total and (2 * self.counts[row] == self.counts[rows].sum(axis=0)).all():
                del named[name]
        return np.array(list(named.values())), list(named)


def _arm_column(sheet: Sheet, counts: Sequence[str]) -> str | None:
    """One that is named so; or else the first of text; or else one of ids before the counts."""
    if named := sheet.find(*ARMS):
        return named
    names = [name for name in sheet.names if name != sheet.find(*TESTS)]
    if texts := [name for name in names if sheet.kind(name) == "text"]:
        return texts[0]
    first = names[0]
    are_ids = sheet.kind(first) == "number" and (sheet.numbers(first, missing=True) % 1 == 0).all()
    return first if are_ids and first not in counts else None


def _filled_labels(sheet: Sheet, column: str) -> tuple[Ints, list[str]]:
    codes, words = sheet.labels(column)
    if (codes < 0).any():
        raise ValueError(f"A name is missing at {sheet.place(int(codes.argmin()), column)}.")
    return codes, words

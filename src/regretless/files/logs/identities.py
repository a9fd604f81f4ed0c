"""Columns of ids, compared without holding millions of them as text."""

import contextlib

import numpy as np

from regretless.base.arrays import Flags, Ints
from regretless.files.sheet import Sheet

NO_ID = -1
LARGE_ROWS = 200_000
SURVEYED_ROWS = 20_000


def fingerprints(sheet: Sheet, column: str) -> Ints:
    """A number for each row that is the same for the same id, and NO_ID where there is none.

    In a large file it is a 63-bit hash. Two of 10^7 ids share one about 5 times in a million.
    """
    query = _query(sheet, column)
    # Whole numbers save a pass over a large file, or spelling out each id of a frame.
    may_be_whole = not _distinct_words(*query) if query else sheet.origin is None
    if may_be_whole and (whole := _whole_numbers(sheet, column)) is not None:
        return whole
    if query is None:
        return sheet.labels(column).codes
    from regretless.files import database

    cell, source = query
    hashed = f"CASE WHEN {cell} <> '' THEN (hash({cell}) >> 1)::BIGINT ELSE {NO_ID} END"
    return np.asarray(database.fetch([hashed], source)[0])


def _whole_numbers(sheet: Sheet, column: str) -> Ints | None:
    with contextlib.suppress(ValueError):
        if sheet.kind(column) == "number":
            numbers = sheet.numbers(column)
            if numbers.min() >= 0 and numbers.max() < 2**53:
                whole = numbers.astype(np.int64)
                return whole if (whole == numbers).all() else None
    return None


def repeated(ids: Ints) -> Flags:
    """The rows whose id came before."""
    if (ids[1:] > ids[:-1]).all():
        return np.zeros(len(ids), np.bool_)
    ordered = np.sort(ids)
    shared = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    del ordered
    flags = np.zeros(len(ids), np.bool_)
    if (shared := shared[shared != NO_ID]).size:
        rows = np.flatnonzero(np.isin(ids, shared))
        flags[rows] = True
        flags[rows[np.unique(ids[rows], return_index=True)[1]]] = False
    return flags


def is_mostly_distinct_text(sheet: Sheet, column: str) -> bool:
    """Whether a column of a large file holds ids or times, which are slow to read as labels."""
    query = _query(sheet, column)
    return query is not None and 2 * _distinct_words(*query) > SURVEYED_ROWS


def _distinct_words(cell: str, source: str) -> int:
    """How many different values that are not numbers the first rows have."""
    from regretless.files import database

    words = "count(DISTINCT cell) FILTER (try_cast(replace(cell, ',', '') AS DOUBLE) IS NULL)"
    head = f"(SELECT {cell} AS cell FROM {source} LIMIT {SURVEYED_ROWS})"
    return int(database.fetch([words], head)[0][0])


def _query(sheet: Sheet, column: str) -> tuple[str, str] | None:
    """SQL for the column's text, and for its table, if that is a large file."""
    return sheet.query(column) if sheet.rows >= LARGE_ROWS else None

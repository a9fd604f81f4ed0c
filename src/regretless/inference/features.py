"""A log's features, in the forms that reward models and contextual algorithms take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Floats
from regretless.files.cells import Labels
from regretless.files.logs import Log
from regretless.files.logs.chances import loosely
from regretless.kernel import compiled

MOST_CATEGORIES = 255  # the rarer ones are pooled
MOST_DUMMIES = 32
MOST_BINS = 16
SURVEYED_ROWS = 20_000


def feature_numbers(log: Log, name: str) -> Floats | None:
    """A feature as numbers, or None if it holds categories."""
    try:
        return log.numbers(name) if log.sheet.kind(name) == "number" else None
    except ValueError:
        return None


def feature_levels(log: Log, features: Sequence[str], bins: int) -> NDArray[np.uint8]:
    """A small whole number for each row and feature: its category, or its number's quantile."""
    unread = [name for name in features if name in log.on_disk and log.sheet.kind(name) == "number"]
    binned = _binned_on_disk(log, unread, bins) if unread else {}
    levels = np.empty((len(log), len(features)), np.uint8)
    for column, name in enumerate(features):
        if name in binned:
            levels[:, column] = log.ordered(binned.pop(name))
        elif (numbers := feature_numbers(log, name)) is None:
            levels[:, column] = _categories(log, name, MOST_CATEGORIES)
        else:
            sample = numbers[:: len(numbers) // SURVEYED_ROWS + 1]
            levels[:, column] = _bin(numbers, _edges(sample, bins))
    return levels


def _edges(sample: Floats, bins: int) -> Floats:
    sample = np.sort(sample[np.isfinite(sample)])
    edges = np.unique(sample)
    if len(edges) > MOST_BINS:
        return np.unique(sample[np.arange(bins) * len(sample) // bins])
    return edges


def _binned_on_disk(log: Log, names: Sequence[str], bins: int) -> dict[str, NDArray[np.uint8]]:
    """As `_bin`, for many columns in one pass that brings only their levels into memory."""
    from regretless.files import database

    queries = [query for query in map(log.sheet.query, names) if query]
    cells = [f"try_cast(replace({query.cell}, ',', '.') AS DOUBLE)" for query in queries]
    chosen = ", ".join(f"{cell} AS n{at}" for at, cell in enumerate(cells))
    numbers = f"(SELECT {chosen} FROM {queries[0].source})"
    columns = [f"n{at}" for at in range(len(names))]
    samples = database.fetch(columns, f"(FROM {numbers} LIMIT {SURVEYED_ROWS})")
    levels = []
    for column, sample in zip(columns, samples, strict=True):
        edges = _edges(np.ma.filled(sample, np.nan), bins).tolist()
        passed = " + ".join(["0", *(f"({column} >= '{edge!r}')::UTINYINT" for edge in edges)])
        levels.append(f"coalesce({passed}, 0)::UTINYINT")
    binned = database.fetch(levels, numbers)
    if len(binned[0]) != log.sheet.rows:
        raise ValueError(f"{log.sheet.origin} changed while it was read. Use a copy of it.")
    return dict(zip(names, binned, strict=True))


@compiled
def _bin(numbers: Floats, edges: Floats) -> NDArray[np.uint8]:
    levels = np.empty(len(numbers), np.uint8)
    for row in range(len(numbers)):
        level = 0  # and so it stays for a missing value
        for edge in edges:
            level += numbers[row] >= edge
        levels[row] = level
    return levels


def _categories(log: Log, name: str, most: int) -> NDArray[np.uint8]:
    """The commonest categories from 1 on, and 0 for all others."""
    codes, words = log.labels(name)
    categories = Labels.of([*words, ""], loosely).codes + 1  # the last is for empty cells
    sample = categories[codes[:: len(codes) // SURVEYED_ROWS + 1]]
    counts = np.bincount(sample, minlength=len(categories))
    counts[0] = 0
    common = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))]
    numbers = np.zeros(len(counts), np.uint8)
    numbers[common] = np.arange(1, len(common) + 1)
    levels: NDArray[np.uint8] = numbers[categories][codes]
    return levels


def design_matrix(log: Log, features: Sequence[str]) -> Floats:
    """Numbers as they are, with gaps at their mean, and a column of 0 and 1 for each category."""
    columns: list[NDArray[Any]] = []
    for name in features:
        if (numbers := feature_numbers(log, name)) is None:
            levels = _categories(log, name, MOST_DUMMIES)
            columns += [levels == level for level in range(1, int(levels.max()) + 1)]
        elif not (gaps := np.isnan(numbers)).all():
            columns.append(np.where(gaps, numbers[~gaps].mean(), numbers))
    return np.column_stack(columns or [np.ones(len(log))]).astype(np.float64, copy=False)

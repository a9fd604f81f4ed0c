"""An environment's contexts: all of them in a table, and the one of the moment in a frame."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contexts import MOST_FEATURES, Features, check_size
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import finite_array, listed
from regretless.kernel import kernel
from regretless.kernel.lending import lent

MOST_NUMBERS = 2**28  # two gigabytes


class Vector(NamedTuple):
    """A context that the arms share."""

    values: Floats

    def put(self, row: int, column: int, value: float) -> None:
        self.values[column] = value

    def get(self, row: int, column: int) -> float:
        value: float = self.values[column]
        return value

    def take(self, context: Floats) -> None:
        _check_length(len(context), len(self.values))
        for column in range(len(self.values)):
            self.values[column] = context[column]


class Matrix(NamedTuple):
    """A context with rows."""

    values: Floats

    def put(self, row: int, column: int, value: float) -> None:
        self.values[row, column] = value

    def get(self, row: int, column: int) -> float:
        value: float = self.values[row, column]
        return value

    def take(self, context: Floats) -> None:
        rows, columns = self.values.shape
        _check_length(context.shape[0], rows)
        _check_length(context.shape[1], columns)
        for row in range(rows):
            for column in range(columns):
                self.values[row, column] = context[row, column]


Frame = Vector | Matrix


def frame(shape: tuple[int, ...]) -> Frame:
    return (Vector if len(shape) == 1 else Matrix)(np.zeros(shape))


@kernel
def shown(frame: Frame, contexts: Floats, number: int) -> Floats:
    """The context with that `number`, copied to `frame`."""
    for row in range(contexts.shape[1]):
        for column in range(contexts.shape[2]):
            frame.put(row, column, contexts[number, row, column])
    return lent(frame.values)


@kernel
def _check_length(length: int, declared: int) -> None:
    if length != declared:
        raise ValueError("The environment gave a context of another shape than it declares.")


def read_contexts(given: Any, arms: Sequence[Hashable]) -> Floats:
    """Every round's context as numbers, from columns or from a context for each round."""
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        from regretless.files.sheet import read_sheet

        sheet = read_sheet(given)
        return feature_columns(sheet, sheet.names)
    if not isinstance(given, list | tuple | np.ndarray) or not np.shape(given[:1])[:1] == (1,):
        raise ValueError(f"contexts must hold a context for each round, not {given!r:.60}.")
    if (first := _read(Features(), given, 0, arms))[0].width:
        return _from_dicts(given, arms)
    values = finite_array(given, "contexts", (None, *first[1].shape))
    check_size(values, "contexts")
    return values.copy()


def feature_columns(sheet: Any, names: Sequence[str]) -> Floats:
    """The columns `names` of a `Sheet`: numbers as they are, and 1 or 0 for each category."""
    if not names:
        raise ValueError("Give at least one column of features.")
    codes = {name: _categories(sheet, name) for name in names if sheet.kind(name) != "number"}
    widths = [int(codes[name].max()) + 1 if name in codes else 1 for name in names]
    if sum(widths) > MOST_FEATURES:
        width, widest = max(zip(widths, names, strict=True))
        raise ValueError(
            f"The features need {sum(widths):,} columns, and the most is {MOST_FEATURES:,}. "
            f"{widest!r} takes {width:,}: group its rare categories."
        )
    values = _blank((sheet.rows, sum(widths)))
    for name, start in zip(names, np.cumsum([0, *widths]), strict=False):
        if name in codes:
            filled = np.flatnonzero(codes[name] >= 0)
            values[filled, start + codes[name][filled]] = 1.0
        else:
            values[:, start] = sheet.numbers(name)
            check_size(values[:, start], name)
    return values


def feature_account(sheet: Any, names: Sequence[str]) -> str:
    """How each column was read, since numbers that stand for categories would mislead."""
    kinds = (
        "a quantity"
        if sheet.kind(name) == "number"
        else f"{_categories(sheet, name).max() + 1:,} categories"
        for name in names
    )
    described = (f"{name} ({kind})" for name, kind in zip(names, kinds, strict=True))
    return f"Features: {listed(described)}."


def _categories(sheet: Any, name: str) -> Ints:
    """Each row's category, whatever its letter case, or -1 for an empty cell."""
    labels = sheet.labels(name)
    numbers: dict[str, int] = {}
    merged = [numbers.setdefault(word.casefold(), len(numbers)) for word in labels.words]
    codes: Ints = labels.spread(np.array(merged, np.int64), -1)
    return codes


def _from_dicts(given: Any, arms: Sequence[Hashable]) -> Floats:
    features = Features()
    for round in range(len(given)):
        features, first = _read(features, given, round, arms)
    width = max(len(features.names), 1)
    values = _blank((len(given), *first.shape[:-1], width))
    for round in range(len(given)):
        if (context := _read(features, given, round, arms)[1]).shape != first.shape:
            raise ValueError(f"contexts[{round}] and the last one differ in their number of rows.")
        values[round] = context[..., :width]
    return values


def _read(
    features: Features, given: Any, round: int, arms: Sequence[Hashable]
) -> tuple[Features, Floats]:
    try:
        return features.read(given[round], arms)
    except ValueError as error:
        raise ValueError(f"In contexts[{round}]: {error}") from None


def _blank(shape: tuple[int, ...]) -> Floats:
    if (size := np.prod(shape)) > MOST_NUMBERS:
        raise ValueError(
            f"The contexts need {size / 2**27:,.1f} GB, and the most is 2 GB. Use fewer rows, "
            "features or categories."
        )
    return np.zeros(shape)

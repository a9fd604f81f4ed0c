"""Examples from a table: which column plays which part, and its cells as hashed features."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import listed
from regretless.files.numerals import ABSENT
from regretless.files.sheet import Sheet
from regretless.sequential.training.examples import (
    MAX_VALUE,
    TOO_LARGE,
    Examples,
    Features,
    Slots,
    refuse,
)
from regretless.sequential.training.tokens import hash_names

LABEL_NAMES = ("label", "target", "y", "click", "clicked", "outcome", "class")
TAG_NAMES = ("tag", "id")
NO_LABEL = ABSENT - {"none", "-"}  # those two may well be classes
DATE = re.compile(r"(^|[-_ ])(date|datetime|timestamp)$", re.IGNORECASE)
IDENTIFIER = re.compile(r"(?i:[-_ ]id)$|[a-z]I[Dd]$")
LARGE = 10
ROWS_THAT_SET_A_UNIT = 100


class Choices(NamedTuple):
    """What the user said about the columns."""

    label: str | None = None
    importance: str | None = None
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()


class Columns(NamedTuple):
    label: str
    importance: str | None
    numbers: list[str]
    categories: list[str]
    units: list[float]  # by which each of `numbers` is divided

    @classmethod
    def choose(cls, sheet: Sheet, choices: Choices) -> "Columns":
        label = sheet.column(choices.label) if choices.label else _usual_label(sheet)
        importance = sheet.column(choices.importance) if choices.importance else None
        categorical = {sheet.column(name) for name in choices.categorical}
        others = {label, importance, *map(sheet.column, choices.ignore)}
        others |= {sheet.find(name) for name in TAG_NAMES} - categorical
        others |= set(filter(DATE.search, sheet.names)) - categorical  # also if written as numbers
        kinds = {
            name: "text" if name in categorical or IDENTIFIER.search(name) else sheet.kind(name)
            for name in sorted(sheet.names, key=str.casefold)
            if name not in others
        }
        numbers = [name for name, kind in kinds.items() if kind == "number"]
        categories = [name for name, kind in kinds.items() if kind == "text"]
        if not numbers and not categories:
            raise ValueError(f"No column is left to predict {label!r} from.")
        return cls(label, importance, numbers, categories, [_unit(sheet, name) for name in numbers])

    def check(self, sheet: Sheet, choices: Choices) -> None:
        """Refuse `choices` that differ from those with which the model began."""

        def found(*names: str | None) -> set[str | None]:
            return {sheet.column(name) for name in names if name}

        agreed = {
            "label": found(choices.label) <= found(self.label),
            "importance": found(choices.importance) <= found(self.importance),
            "categorical": found(*choices.categorical) <= found(*self.categories),
            "ignore": not found(*choices.ignore) & found(*self.numbers, *self.categories),
        }
        for option, agrees in agreed.items():
            if not agrees:
                raise ValueError(
                    f"The model began with another choice of {option}. "
                    "Leave it out, or train a new model."
                )

    def examples(
        self, sheet: Sheet, mask: int, positive: str | None, allow_missing: bool
    ) -> Examples:
        shape = (len(self.numbers) + len(self.categories), sheet.rows)
        slots, values = np.empty(shape, np.uint32), np.empty(shape)
        for at, name in enumerate(self.numbers):
            slots[at] = hash_names([name.casefold()], mask)
            values[at] = np.nan_to_num(_numbers(sheet, name, allow_missing)) / self.units[at]
        for at, name in enumerate(self.categories, len(self.numbers)):
            slots[at], values[at] = _category(sheet, name, mask)
        starts = np.arange(sheet.rows + 1) * shape[0]
        return Examples(
            Features(starts, slots.T.ravel(), values.T.ravel()),
            self._labels(sheet, positive),
            self._importances(sheet),
            lambda row: sheet.place(row, self.label),
            lambda: _tags(sheet),
        )

    def _labels(self, sheet: Sheet, positive: str | None) -> Floats:
        if sheet.find(self.label) is None:
            return np.full(sheet.rows, np.nan)
        if positive is None:
            if sheet.kind(self.label) == "text":
                raise ValueError(
                    f"The labels in column {self.label!r} are words "
                    f"({listed(sheet.labels(self.label).words)}). "
                    "For logistic loss, say which is the positive one with --positive."
                )
            return _numbers(sheet, self.label, missing=True)
        labels = sheet.labels(self.label)
        wanted = _comparable(positive)
        matches = np.array([_comparable(word) == wanted for word in labels.words], np.float64)
        matches[[word.casefold() in NO_LABEL - {wanted} for word in labels.words]] = np.nan
        return labels.spread(matches, np.nan)

    def _importances(self, sheet: Sheet) -> Floats:
        if (name := self.importance) is None or sheet.find(name) is None:
            return np.ones(sheet.rows)
        values = _numbers(sheet, name, missing=False)
        refuse(values < 0, values, lambda row: sheet.place(row, name), "is a negative importance.")
        return values


def _usual_label(sheet: Sheet) -> str:
    match [found for name in LABEL_NAMES if (found := sheet.find(name))]:
        case [label]:
            return label
        case several:
            raise ValueError(
                f"Say which column to predict with --label: {listed(several or sheet.names)}."
            )


def _unit(sheet: Sheet, name: str) -> float:
    """A power of ten that brings a column of large numbers to about 1, as the step size assumes."""
    values = _numbers(sheet, name, missing=True)
    sizes = np.sort(abs(values[abs(values) > 0][:ROWS_THAT_SET_A_UNIT]))
    usual = sizes[len(sizes) * 9 // 10] if len(sizes) else 0.0
    return 10.0 ** round(math.log10(usual)) if usual > LARGE else 1.0


def _numbers(sheet: Sheet, name: str, missing: bool) -> Floats:
    values = sheet.numbers(name, missing=True)
    if not missing and (gaps := np.isnan(values)).any():
        raise ValueError(
            f"A number is missing at {sheet.place(int(gaps.argmax()), name)}. "
            "For a feature, --allow-missing leaves it out of its row."
        )
    refuse(np.abs(values) > MAX_VALUE, values, lambda row: sheet.place(row, name), TOO_LARGE)
    return values.copy()


def _category(sheet: Sheet, name: str, mask: int) -> tuple[Slots, Any]:
    labels, prefix = sheet.labels(name), f"{name.casefold()}="
    slots = hash_names([prefix + word for word in labels.words], mask)
    return labels.spread(slots, 0), labels.codes >= 0


def _comparable(word: str) -> str | float:
    try:
        return float(word)
    except ValueError:
        return word.casefold()


def _tags(sheet: Sheet) -> list[str]:
    if (name := sheet.find(*TAG_NAMES)) is None:
        return []
    labels = sheet.labels(name)
    tags: list[str] = labels.spread(np.array(labels.words, object), "").tolist()
    return tags

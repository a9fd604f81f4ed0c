"""What every source of a table provides, before any spelling is interpreted."""

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Flags, Ints

TIME = "datetime64[us]"


class Labels(NamedTuple):
    """A column of text: each row's position among the distinct `words`, or -1 where empty."""

    codes: Ints
    words: list[str]

    @classmethod
    def of(cls, values: Iterable[Any], spell: Callable[[Any], str] = str) -> "Labels":
        seen: dict[Any, int] = defaultdict(itertools.count().__next__)
        codes = np.fromiter(map(seen.__getitem__, values), np.int64)
        return cls.coded(codes, [spell(value) for value in seen])

    @classmethod
    def coded(cls, codes: NDArray[Any], words: Sequence[str]) -> "Labels":
        """From positions among `words`, which may be in any order, unused, repeated or empty."""
        first = np.full(len(words), len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        used = first.argsort()[: np.count_nonzero(first < len(codes))]
        ordered: list[str] = np.fromiter(words, object, len(words))[used].tolist()
        renumbered = np.empty(len(words), np.int64)
        if all(ordered) and len(set(ordered)) == len(ordered):  # as in a long column of ids
            renumbered[used] = np.arange(len(used))
            return cls(renumbered[codes], ordered)
        seen = {"": -1}
        renumbered[used] = [seen.setdefault(word, len(seen) - 1) for word in ordered]
        return cls(renumbered[codes], list(seen)[1:])

    def spread(self, values: NDArray[Any], empty: Any) -> NDArray[Any]:
        """A value for each row, from a value for each word."""
        return np.append(values, np.array(empty, values.dtype))[self.codes]

    def first_row(self, chosen: Flags) -> int:
        """The first row that holds one of the `chosen` words."""
        return int(self.spread(chosen, False).argmax())


class Query(NamedTuple):
    """The parts of `SELECT cell FROM source`."""

    cell: str
    source: str


class Cells(ABC):
    """Named columns of one length."""

    names: list[str]
    rows: int

    @abstractmethod
    def labels(self, column: int) -> Labels:
        """The column as text."""

    def typed(self, column: int) -> NDArray[Any] | None:
        """The column as floats or times, if that needs no interpretation. Empty is NaN or NaT."""
        return None

    def leftovers(self, column: int) -> Labels | None:
        """The cells that `typed` left as NaN for want of a plain spelling, if there are any."""
        return None

    def decimal_mark(self, column: int) -> str | None:
        """The mark that the column uses, or else the table, if either shows it."""
        return "."

    def sample(self, column: int) -> Labels | NDArray[Any]:
        """Enough of the column to tell its kind."""
        return self.labels(column) if (typed := self.typed(column)) is None else typed

    def query(self, column: int) -> Query | None:
        """SQL for the column as text, if DuckDB reads this table."""
        return None

    @abstractmethod
    def row_name(self, row: int) -> str:
        """How the user would find `row`, such as "row 7"."""

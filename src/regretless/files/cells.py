"""What every source of a table provides, before any spelling is interpreted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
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
        seen: dict[Any, int] = {}
        codes = np.array([seen.setdefault(value, len(seen)) for value in values], np.int64)
        return cls.merged(codes, map(spell, seen))

    @classmethod
    def merged(cls, codes: Ints, words: Iterable[str]) -> "Labels":
        """From `words` that may repeat or be empty, listed as `codes` first has them."""
        seen = {"": -1}
        renumbered = np.array([seen.setdefault(word, len(seen) - 1) for word in words], np.int64)
        return cls(renumbered[codes], list(seen)[1:])

    def spread(self, values: NDArray[Any], empty: Any) -> NDArray[Any]:
        """A value for each row, from a value for each word."""
        return np.append(values, np.array(empty, values.dtype))[self.codes]

    def first_row(self, chosen: Flags) -> int:
        """The first row that holds one of the `chosen` words."""
        return int(self.spread(chosen, False).argmax())


class Cells(ABC):
    """Named columns of one length."""

    names: list[str]
    rows: int
    decimal_mark: str | None = None  # where the table as a whole shows which it uses

    @abstractmethod
    def labels(self, column: int) -> Labels:
        """The column as text."""

    def typed(self, column: int) -> NDArray[Any] | None:
        """The column as floats or times, if that needs no interpretation. Empty is NaN or NaT."""
        return None

    def sample(self, column: int) -> Labels:
        """Enough of the column to tell its kind."""
        return self.labels(column)

    @abstractmethod
    def row_name(self, row: int) -> str:
        """How the user would find `row`, such as "row 7"."""

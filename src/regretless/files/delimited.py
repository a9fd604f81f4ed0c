"""CSV and its relatives, row by row. This reading is the definition; `bulk` only speeds it up."""

import csv
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from regretless.files.layout import HEAD_ROWS, Row, is_blank
from regretless.files.text import encoding_of, open_text

TAIL_BYTES = 1 << 14
SEPARATORS = "\t;|,"  # a tie goes to the earlier, since commas are also decimal marks


class Delimited(NamedTuple):
    path: Path
    encoding: str
    separator: str

    @classmethod
    def open(cls, path: Path) -> "Delimited":
        encoding = encoding_of(path)
        with open_text(path, encoding) as file:
            lines = list(itertools.islice(filter(str.strip, file), HEAD_ROWS))
        separator = max(SEPARATORS, key=lambda separator: _regularity(lines, separator))
        if not _regularity(lines, separator):
            is_spaced = _regularity(lines, " ") == len(lines) > 1
            separator = " " if is_spaced else ","
        return cls(path, encoding, separator)

    def last_row(self) -> Row:
        """The last line that is not blank, from a file that is neither zipped nor recoded."""
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - TAIL_BYTES, 0))
            lines = file.read().decode(errors="replace").splitlines()
        rows = (next(split([line], self.separator, strict=False)) for line in reversed(lines))
        return next(itertools.filterfalse(is_blank, rows), [])

    def rows(self) -> Iterator[Row]:
        with open_text(self.path, self.encoding) as file:
            count = 0
            try:
                for row in split(file, self.separator, strict=True):
                    count += 1
                    yield row
            except csv.Error as error:
                raise ValueError(
                    f"Row {count + 1} of {self.path} cannot be read ({error}). "
                    "A quote may be unclosed, or the file cut off."
                ) from None


def split(lines: Iterable[str], separator: str, strict: bool) -> Iterator[Row]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _regularity(lines: list[str], separator: str) -> int:
    """How many rows `separator` cuts into the most usual number of values, if that is not one."""
    try:
        rows = [row for row in split(lines, separator, strict=False) if not is_blank(row)]
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    count = max(widths.values(), default=0)
    return count if 3 * widths.total() >= len(rows) else 0

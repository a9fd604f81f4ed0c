"""Finding the table among the rows of a file: titles, the header, blank rows and totals."""

import itertools
import logging
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.files.cells import Cells, Labels
from regretless.files.dates import is_time
from regretless.files.escaping import unguarded
from regretless.files.numerals import marks_that_fit, shown_mark

Row = list[str]

HEAD_ROWS = 100
PLAIN_DIGITS = re.compile(r"[-+0-9.eE]*")
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
CALENDAR_NUMBER = re.compile(r"(19|20)\d\d(\d\d){0,2}")

notices = logging.getLogger("regretless")


class Layout(NamedTuple):
    origin: str
    skipped: int  # rows above the data, the header included
    width: int
    columns: list[int]  # the positions of those that are kept
    names: list[str]
    head: list[Row]  # the first rows of data
    decimal_mark: str | None
    deferred: Collection[str] = ()  # columns of a large file to read only on demand

    def data(self, rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
        """The data among all the `rows` of the file, each with its number there."""
        numbered = itertools.islice(enumerate(rows, 1), self.skipped, None)
        filled = (pair for pair in numbered if not is_blank(pair[1]))
        row: Row = []
        for number, row in filled:
            if len(row) != self.width:
                if len(row) < self.width or not is_blank(row[self.width :]):
                    raise self._ragged(number, row, is_last=next(filled, None) is None)
                del row[self.width :]
            yield number, row
        self.refuse_totals(row)

    def is_total(self, row: Row) -> bool:
        """Whether `row` opens with a word such as Total that is not one of the table's labels."""
        at = min(_filled(row), default=None)
        if at is None or not TOTAL.fullmatch(row[at].strip()):
            return False
        return not any(above[at : at + 1] == [row[at]] for above in self.head[:-1])

    def refuse_totals(self, last: Row) -> None:
        if self.is_total(last):
            word = last[min(_filled(last))]
            raise ValueError(
                f"The last row of {self.origin} ({word!r}) holds totals, not data. Delete it."
            )

    def _ragged(self, number: int, row: Row, is_last: bool) -> ValueError:
        if len(row) > self.width:
            advice = "Put quotes around a value that holds the separator."
        elif is_last:
            advice = "It is the last row: the file may be cut off, or end with a note."
        else:
            advice = "Keep the separators of an empty value."
        return ValueError(
            f"Row {number} of {self.origin} has {len(row)} value{'s' * (len(row) != 1)}, "
            f"but the table has {self.width} column{'s' * (self.width != 1)}. {advice}"
        )


class TextCells(Cells):
    """Text held in memory, with the number that each row has in its file."""

    def __init__(self, layout: Layout, numbers: Sequence[int]) -> None:
        self._layout, self._numbers = layout, numbers
        self.names, self.rows = layout.names, len(numbers)

    @abstractmethod
    def _texts(self, column: int) -> Sequence[str]: ...

    def typed(self, column: int) -> Floats | None:
        return None if self._layout.decimal_mark == "," else plain_numbers(self._texts(column))

    def labels(self, column: int) -> Labels:
        return Labels.of(self._texts(column), unguarded)

    def decimal_mark(self, column: int) -> str | None:
        return shown_mark(self._texts(column)) or self._layout.decimal_mark

    def row_name(self, row: int) -> str:
        return f"row {self._numbers[row]}"


class RowCells(TextCells):
    def __init__(self, layout: Layout, data: Iterable[tuple[int, Row]]) -> None:
        numbers, rows = list(zip(*data, strict=True)) or [(), ()]
        super().__init__(layout, numbers)
        self._columns = list(zip(*rows, strict=True)) or [()] * layout.width

    def _texts(self, column: int) -> Sequence[str]:
        return self._columns[self._layout.columns[column]]


def plain_numbers(cells: Sequence[str]) -> Floats | None:
    """The cells as floats, with NaN for empty ones, if all are spelled as a program would."""
    if PLAIN_DIGITS.fullmatch("".join(cells)):
        filled = cells if all(cells) else [cell or "nan" for cell in cells]
        with suppress(ValueError):
            return np.fromiter(map(float, filled), np.float64, len(cells))
    return None


def is_blank(row: Row) -> bool:
    return not (row and (row[0].strip() or "".join(row).strip()))


def find_layout(rows: Iterable[Row], origin: str) -> Layout:
    filled = ((number, row) for number, row in enumerate(rows, 1) if not is_blank(row))
    top = list(itertools.islice(filled, HEAD_ROWS))
    if not top:
        raise ValueError(f"{origin} is empty.")
    at = _header_position([row for _, row in top])
    number, header = top[at]
    head = [row for _, row in top[at + 1 :]]
    if at:
        notices.info(f"Skipped the text above row {number} of {origin}.")
    header = [unguarded(cell) for cell in header]
    if _is_data(header, head):
        notices.info(f"{origin} has no header, so its columns are named by their numbers.")
        number, head, header = number - 1, [top[at][1], *head], _numbered(header)
    used = {column for row in head for column in _filled(row)}
    width = max(column for column, name in enumerate(header) if name or column in used) + 1
    names = {
        column: name or ("index" if column == 0 else f"column {column + 1}")
        for column, name in enumerate(header[:width])
        if name or column in used
    }
    if header[0] in ("", "Unnamed: 0") and _is_row_counter([row[0].strip() for row in head]):
        names.pop(0, None)
    mark = shown_mark(cell for row in head for cell in row)
    return Layout(origin, number, width, list(names), list(names.values()), head, mark)


def _filled(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if cell.strip()}


def _is_value(cell: str) -> bool:
    return bool(marks_that_fit(cell.strip())) or is_time(cell.strip())


def _header_position(rows: list[Row]) -> int:
    """The first row that names every column in use. The first column may go unnamed."""
    uses = Counter(column for row in rows for column in _filled(row))
    needed = {column for column, count in uses.items() if column and 2 * count >= len(rows)}
    usual = Counter(map(len, rows)).most_common(1)[0][0]
    candidates = [
        at for at, row in enumerate(rows) if not (row[0].startswith("#") and len(row) != usual)
    ]
    full = next((at for at in candidates if needed <= _filled(rows[at])), 0)
    if full == 0 or not any(map(_is_value, rows[full])):
        return full
    # That row is data if one above it reads as a header, with names missing.
    for at in candidates[: candidates.index(full)]:
        if len(_filled(rows[at])) > 1 and not any(map(_is_value, rows[at])):
            return at
    return full


def _is_data(first: Row, below: list[Row]) -> bool:
    """A row of values is no header, unless it counts the columns as pandas does."""
    cells = [cell for cell in first if cell]
    counts = any(cells == [str(n) for n in range(start, start + len(cells))] for start in (0, 1))
    is_header = counts and len(cells) > 1 and first not in below
    return not is_header and bool(first[0]) and all(map(_is_value, cells))


def _numbered(row: Row) -> Row:
    return [f"column {column + 1}" for column in range(max(_filled(row)) + 1)]


def _is_row_counter(cells: list[str]) -> bool:
    return all(map(str.isdigit, cells)) and not all(map(CALENDAR_NUMBER.fullmatch, cells))

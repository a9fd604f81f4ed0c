"""Finding the table among the rows of a file: titles, the header, blank rows and totals."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from regretless.files.cells import Cells, Labels
from regretless.files.dates import is_time
from regretless.files.escaping import unguarded
from regretless.files.numerals import marks_that_fit, shown_mark

Row = list[str]

HEAD_ROWS = 100
EVIDENCE_CELLS = 1000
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

    @property
    def decimal_mark(self) -> str | None:
        cells = (cell.strip() for row in self.head for cell in row if "," in cell or "." in cell)
        return shown_mark(itertools.islice(cells, EVIDENCE_CELLS))

    def data(self, rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
        """The data among all the `rows` of the file, each with its number there."""
        numbered = itertools.islice(enumerate(rows, 1), self.skipped, None)
        filled = ((number, row) for number, row in numbered if not is_blank(row))
        number, row = 0, []
        for number, row in filled:
            if len(row) != self.width:
                if len(row) < self.width or not is_blank(row[self.width :]):
                    raise self._ragged(number, row, is_last=next(filled, None) is None)
                del row[self.width :]
            yield number, row
        if self.is_total(row):
            raise ValueError(
                f"Row {number} of {self.origin} holds totals, which are not data. Delete it."
            )

    def is_total(self, last: Row) -> bool:
        """Whether the `last` row opens with a word such as Total, which is no label above it."""
        at = next((at for at, cell in enumerate(last) if cell.strip()), None)
        if at is None or not TOTAL.fullmatch(last[at].strip()):
            return False
        return not any(row[at : at + 1] == [last[at]] for row in self.head[:-1])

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


class RowCells(Cells):
    """Rows of text, held in memory."""

    def __init__(self, layout: Layout, data: Iterable[tuple[int, Row]]) -> None:
        self._layout = layout
        self._data = list(data)
        self.names, self.rows = layout.names, len(self._data)
        self.decimal_mark = layout.decimal_mark

    def labels(self, column: int) -> Labels:
        at = self._layout.columns[column]
        return Labels.of((row[at] for _, row in self._data), unguarded)

    def row_name(self, row: int) -> str:
        return f"row {self._data[row][0]}"


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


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
    return Layout(origin, number, width, list(names), list(names.values()), head)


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

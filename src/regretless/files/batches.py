"""Delimited text a batch at a time: through NumPy's parser for as long as the lines are plain."""

import itertools
import re
from collections.abc import Iterator, Sequence, Sized
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Floats
from regretless.files.cells import Cells
from regretless.files.delimited import Delimited, split
from regretless.files.layout import Layout, RowCells, TextCells, plain_numbers
from regretless.files.text import open_text

Row = TypeVar("Row", bound=Sized)


def batched(numbered: Iterator[tuple[int, Row]], cells: int) -> Iterator[list[tuple[int, Row]]]:
    for first in numbered:
        yield [first, *itertools.islice(numbered, cells // (len(first[1]) + 1))]


def delimited_batches(file: Delimited, layout: Layout, cells: int) -> Iterator[Cells]:
    separator, done = file.separator, layout.skipped
    with open_text(file.path, file.encoding) as text:
        for _ in itertools.islice(split(text, separator, strict=False), done):
            pass
        while lines := list(itertools.islice(text, cells // (layout.width + 1) + 1)):
            try:
                batch = LineCells(layout, lines, separator, done)
            except ValueError:
                break  # reading row by row either names the fault or gets past it
            [last] = split(lines[-1:], separator, strict=False)
            if layout.is_total(last):
                break
            yield batch
            done += len(lines)
        else:
            return
    for rows in batched(layout._replace(skipped=done).data(file.rows()), cells):
        yield RowCells(layout, rows)


class LineCells(TextCells):
    """Lines that each hold one whole row. Any others raise a ValueError."""

    def __init__(self, layout: Layout, lines: list[str], separator: str, above: int) -> None:
        if not _are_plain(lines, separator):
            raise ValueError("These lines must be read row by row.")
        super().__init__(layout, range(above + 1, above + len(lines) + 1))
        self._lines, self._separator = lines, separator
        heads = ([row[at] for row in layout.head if at < len(row)] for at in range(layout.width))
        are_numbers = [
            layout.decimal_mark != "," and all(head) and plain_numbers(head) is not None
            for head in heads
        ]
        with suppress(ValueError):
            self._table = self._load([("", float if is_so else object) for is_so in are_numbers])
            return
        self._table = self._load([("", object)] * layout.width)

    def typed(self, column: int) -> Floats | None:
        values = self._table[f"f{self._layout.columns[column]}"]
        return super().typed(column) if values.dtype == object else values.copy()

    def _texts(self, column: int) -> Sequence[str]:
        at = self._layout.columns[column]
        values = self._table[f"f{at}"]
        texts: list[str] = (values if values.dtype == object else self._load(object, at)).tolist()
        return texts

    def _load(self, kinds: Any, only: int | None = None) -> NDArray[Any]:
        options: dict[str, Any] = {"quotechar": '"', "comments": None, "usecols": only, "ndmin": 1}
        return np.loadtxt(self._lines, kinds, delimiter=self._separator, **options)


def _are_plain(lines: list[str], separator: str) -> bool:
    """Whether no line is blank or padded, and each quote opens or closes a value on one line."""
    text, mark = "".join(lines), re.escape(separator)
    if separator == " " or text.startswith(" ") or "\0" in text:
        return False
    if " " in text and re.search(rf"[{mark}\r\n] ", text):
        return False
    if not all(map(re.compile(rf'[^\s"{mark}]').search, lines)):
        return False
    quoted = rf'"(?<![^{mark}\r\n]")[^"\r\n]*"(?![^{mark}\r\n])'
    return '"' not in text or 2 * len(re.findall(quoted, text)) == text.count('"')

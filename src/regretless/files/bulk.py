"""Large text files through DuckDB, which is told the layout and never left to guess it.

Its own detection skips leading rows that are narrower than later ones, and so can lose data.
"""

import csv
import itertools
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regretless.files import database
from regretless.files.cells import TIME, Cells, Labels, Query
from regretless.files.database import literal, one_file
from regretless.files.dates import ISO_DATE
from regretless.files.delimited import Delimited, split
from regretless.files.escaping import unguarded
from regretless.files.layout import Layout
from regretless.files.numerals import marks_that_fit, shown_mark
from regretless.files.text import UTF8, is_zipped, open_text

# Line breaks inside values can mislead DuckDB about line ends, and about where to split the work.
ROW_BY_ROW_OPTIONS = r", new_line = '\r\n', parallel = false"


class Scan(NamedTuple):
    """A file as SQL that gives the text columns c0, c1 and so on."""

    origin: str
    source: str
    names: list[str]
    heads: list[list[str]]  # the first cells of each column
    decimal_mark: str | None
    spell: Callable[[str], str]
    row_name: Callable[[int], str]
    scratch: object = None  # a temporary folder, which lasts as long as this does
    deferred: Collection[str] = ()


class BulkCells(Cells):
    """One pass takes plain numbers and recurring labels. Anything else costs a pass on demand."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self.names = scan.names
        self._vocabularies = {
            column: list({"", *head}) for column, head in enumerate(scan.heads) if _recurs(head)
        }
        numeric = [column for column, head in enumerate(scan.heads) if _is_numeric(head)]
        self._deferred = {column for column in numeric if scan.names[column] in scan.deferred}
        self._borrowed = -1  # the one deferred column that is among the numbers
        numeric = [column for column in numeric if column not in self._deferred]
        expressions = [self._number(column) for column in numeric]
        expressions += [self._code(column) for column in self._vocabularies]
        arrays = database.fetch(expressions or ["true"], scan.source)
        self.rows = len(arrays[0])
        self._numbers = dict(zip(numeric, arrays, strict=False))
        self._codes = dict(zip(self._vocabularies, arrays[len(numeric) :], strict=False))

    def typed(self, column: int) -> NDArray[Any] | None:
        if column in self._deferred and column != self._borrowed:
            self._numbers.pop(self._borrowed, None)
            [numbers] = self._again(database.fetch, [self._number(column)], self._scan.source)
            self._check_length(numbers)
            self._numbers[column], self._borrowed = numbers, column
        if column in self._numbers:
            return np.ma.filled(self._numbers[column], np.nan)
        if not ISO_DATE.match(next(filter(None, self._scan.heads[column]), "")):
            return None
        cell = f"c{column}"
        expression = (  # TIMESTAMP is quicker, but would ignore a zone
            f"CASE WHEN {cell} IS NULL THEN {np.iinfo(np.int64).min} "
            f"WHEN {cell} NOT LIKE '____-__-__%' THEN NULL "
            f"WHEN {cell} LIKE '%:__:__' AND strlen({cell}) = 19 "
            f"THEN epoch_us(try_cast({cell} AS TIMESTAMP)) "
            f"ELSE epoch_us(try_cast({cell} AS TIMESTAMPTZ)) END::BIGINT"
        )
        [times] = self._again(database.fetch, [expression], self._scan.source)
        self._check_length(times)
        return None if np.ma.is_masked(times) else np.asarray(times).view(TIME)

    def leftovers(self, column: int) -> Labels | None:
        if not np.ma.is_masked(self._numbers[column]):
            return None
        if (known := self._known_labels(column)) is not None:
            return known
        return self._read_labels(f"CASE WHEN {self._number(column)} IS NULL THEN c{column} END")

    def labels(self, column: int) -> Labels:
        return self._known_labels(column) or self._read_labels(f"c{column}")

    def sample(self, column: int) -> Labels | NDArray[Any]:
        head = Labels.of(self._scan.heads[column], self._scan.spell)
        if column not in self._numbers:
            return head
        numbers = self._numbers[column]
        is_clear = (
            2 * np.ma.getmaskarray(numbers).sum() <= np.ma.filled(numbers == numbers, False).sum()
        )
        return numbers if is_clear else self.labels(column)

    def decimal_mark(self, column: int) -> str | None:
        return self._marks[column]

    def query(self, column: int) -> Query:
        return Query(f"trim(c{column})", self._scan.source)

    def row_name(self, row: int) -> str:
        return self._scan.row_name(row)

    @cached_property
    def _marks(self) -> list[str | None]:
        return [shown_mark(head) or self._scan.decimal_mark for head in self._scan.heads]

    def _number(self, column: int) -> str:
        """SQL for the cell as a number: NaN if it is empty, and null if it is not plain."""
        cell = plain = f"c{column}"
        odd = f"contains({cell}, '_') OR contains({cell}, '+-')"  # DuckDB reads 1_0 and +-1
        if self._marks[column] == ",":
            plain, odd = f"replace({cell}, ',', '.')", f"{odd} OR contains({cell}, '.')"
        return (
            f"CASE WHEN {cell} IS NULL THEN 'NaN'::DOUBLE WHEN {odd} THEN NULL "
            f"ELSE try_cast({plain} AS DOUBLE) END"
        )

    def _code(self, column: int) -> str:
        words = ", ".join(map(literal, self._vocabularies[column]))
        return f"enum_code(try_cast(coalesce(c{column}, '') AS ENUM({words})))"

    def _known_labels(self, column: int) -> Labels | None:
        if column not in self._codes or np.ma.is_masked(self._codes[column]):
            return None
        words = [self._scan.spell(word) for word in self._vocabularies[column]]
        return Labels.coded(np.asarray(self._codes[column]), words)

    def _read_labels(self, expression: str) -> Labels:
        scan = self._scan
        labels: Labels = self._again(database.fetch_labels, expression, scan.source, scan.spell)
        self._check_length(labels.codes)
        return labels

    def _again(self, read: Callable[..., Any], *arguments: object) -> Any:
        try:
            return read(*arguments)
        except database.Error as error:
            raise ValueError(
                f"{self._scan.origin} could not be read again: {database.cause(error)}"
            ) from None

    def _check_length(self, values: NDArray[Any]) -> None:
        if len(values) != self.rows:
            raise ValueError(f"{self._scan.origin} changed while it was read. Use a copy of it.")


def delimited_cells(file: Delimited, layout: Layout) -> Cells:
    """Read the file where it is if DuckDB can, and otherwise a tidied copy."""
    if file.separator != " ":
        try:
            if file.encoding == UTF8 and layout.skipped == 1 and not is_zipped(file.path):
                layout.refuse_totals(file.last_row())
                return BulkCells(_scan(file, layout, file))
            return _copied_cells(file, layout, _copy_below_header)
        except database.Error:
            pass  # reading row by row either names the fault or gets past it
    try:
        return _copied_cells(file, layout, _copy_row_by_row, ROW_BY_ROW_OPTIONS)
    except database.Error as error:
        raise ValueError(f"{file.path} cannot be read: {database.cause(error)}") from None


def _copied_cells(
    file: Delimited, layout: Layout, write: Callable[..., None], options: str = ""
) -> Cells:
    scratch = tempfile.TemporaryDirectory(prefix="regretless-")
    copy = Delimited(Path(scratch.name, "table.csv"), UTF8, file.separator)
    with copy.path.open("w", encoding="utf-8", newline="") as target:
        write(file, layout, target)
    layout.refuse_totals(copy.last_row())
    return BulkCells(_scan(file, layout, copy, options)._replace(scratch=scratch))


def _copy_below_header(file: Delimited, layout: Layout, target: Any) -> None:
    with open_text(file.path, file.encoding) as text:
        for _ in itertools.islice(split(text, file.separator, strict=True), layout.skipped):
            pass
        shutil.copyfileobj(text, target)


def _copy_row_by_row(file: Delimited, layout: Layout, target: Any) -> None:
    writer = csv.writer(target, delimiter=file.separator, quoting=csv.QUOTE_ALL)
    writer.writerows(row for _, row in layout.data(file.rows()))


def _scan(file: Delimited, layout: Layout, read: Delimited, options: str = "") -> Scan:
    def row_name(row: int) -> str:
        number, _ = next(itertools.islice(layout.data(file.rows()), row, None))
        return f"row {number}"

    cells = [f"f{at}" for at in range(layout.width)]
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    chosen = ", ".join(f"f{at} AS c{column}" for column, at in enumerate(layout.columns))
    filled = " OR ".join(f"trim({cell}) <> ''" for cell in cells)
    source = f"""(
        SELECT {chosen} FROM read_csv(
            {one_file(read.path)}, auto_detect = false, header = {read is file},
            delim = {literal(file.separator)}, quote = '"', escape = '"', columns = {{{types}}},
            compression = 'none', hive_partitioning = false, buffer_size = 4194304 {options}
        ) WHERE {filled}
    )"""
    heads = [[row[at] for row in layout.head if at < len(row)] for at in layout.columns]
    return Scan(
        layout.origin, source, layout.names, heads, layout.decimal_mark, unguarded, row_name
    )._replace(deferred=layout.deferred)


def _is_numeric(head: list[str]) -> bool:
    filled = [cell.strip() for cell in head if cell.strip()][:20]
    return 2 * sum(bool(marks_that_fit(cell)) for cell in filled) >= len(filled)


def _recurs(head: list[str]) -> bool:
    """Whether every word came twice, which makes it likely that the file holds no others."""
    return 1 not in Counter(head).values()

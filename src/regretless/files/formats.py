"""Opening a file as cells, by its format and size."""

from collections.abc import Callable, Iterator
from pathlib import Path

from regretless.files.batches import batched, delimited_batches
from regretless.files.cells import Cells
from regretless.files.delimited import Delimited
from regretless.files.frames import spelled
from regretless.files.layout import RowCells, find_layout, notices
from regretless.files.records import json_cells, record_cells, records
from regretless.files.text import encoding_of, existing, format_suffix, is_zipped

JSON_LINES = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
LARGE_BYTES = 2_000_000  # from here on DuckDB repays the time that it takes to load
USUAL_COMPRESSION = 5
PARQUET_BATCHES = 100  # taken at once, since each query has a fixed cost


def open_cells(path: Path, defers: Callable[[str], bool] | None = None) -> Cells:
    """`defers` picks by name the columns of a large text file whose numbers need not be held."""
    suffix = format_suffix(existing(path))
    is_large = path.stat().st_size * (USUAL_COMPRESSION if is_zipped(path) else 1) > LARGE_BYTES
    if suffix in PARQUET:
        from regretless.files.parquet import ParquetCells

        return ParquetCells(path)
    if suffix in JSON_LINES:
        return json_cells(path, is_large)
    if suffix in WORKBOOKS:
        return _workbook(path)
    file = Delimited.open(path)
    layout = find_layout(file.rows(), str(path))
    if is_large:
        from regretless.files.bulk import delimited_cells

        deferred = set(filter(defers, layout.names)) if defers else ()
        return delimited_cells(file, layout._replace(deferred=deferred))
    return RowCells(layout, layout.data(file.rows()))


def cell_batches(path: Path, cells: int) -> Iterator[Cells]:
    suffix = format_suffix(existing(path))
    if suffix in PARQUET:
        from regretless.files.parquet import ParquetCells

        whole = ParquetCells(path)
        step = PARQUET_BATCHES * cells // (len(whole.names) + 1) + 1
        for start in range(0, whole.rows, step):
            yield ParquetCells(path, start, limit=step)
    elif suffix in JSON_LINES:
        for objects in batched(records(path, encoding_of(path)), cells):
            yield record_cells(path, objects)
    elif suffix in WORKBOOKS:
        yield _workbook(path)
    else:
        file = Delimited.open(path)
        yield from delimited_batches(file, find_layout(file.rows(), str(path)), cells)


def _workbook(path: Path) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            names = workbook.sheet_names
            sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            chosen = max(sheets, key=lambda sheet: sheet.width > 1 and sheet.height > 1)
            values = chosen.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}.") from None
    if len(names) > 1:
        notices.info(f"Reading the sheet {chosen.name!r} of {path}, and no other.")
    rows = [[spelled(value) for value in row] for row in values]
    layout = find_layout(rows, str(path))
    return RowCells(layout, layout.data(rows))

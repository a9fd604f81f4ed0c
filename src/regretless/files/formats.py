"""Opening a file as cells, by its format."""

import json
from pathlib import Path
from typing import Any

from regretless.files.cells import Cells
from regretless.files.delimited import Delimited
from regretless.files.frames import ArrayCells, spelled
from regretless.files.layout import RowCells, find_layout
from regretless.files.text import encoding_of, existing, format_suffix, open_text

JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def open_cells(path: Path) -> Cells:
    suffix = format_suffix(existing(path))
    if suffix in PARQUET:
        return _parquet(path)
    if suffix in (*JSON_LINES, ".json"):
        return _json_lines(path)
    if suffix in WORKBOOKS:
        return _workbook(path)
    file = Delimited.open(path)
    layout = find_layout(file.rows(), str(path))
    return RowCells(layout, layout.data(file.rows()))


def _parquet(path: Path) -> Cells:
    from regretless.files import database

    try:
        with database.connect() as connection:
            query = f"FROM read_parquet({database.one_file(path)}, hive_partitioning = false)"
            columns = connection.sql(query).fetchnumpy()
    except database.Error as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from None
    columns.pop("__index_level_0__", None)
    return ArrayCells(columns, lambda row: f"row {row + 1}")


def _json_lines(path: Path) -> Cells:
    columns: dict[str, list[Any]] = {}
    numbers: list[int] = []
    with open_text(path, encoding_of(path)) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                record = getattr(error, "msg", error)
            if not isinstance(record, dict):
                raise ValueError(
                    f"Line {number} of {path} is not one whole JSON object. "
                    "JSON Lines has an object on each line; the file may be cut off."
                )
            for name in record.keys() - columns.keys() and record:
                columns.setdefault(name, [None] * len(numbers))
            for name, values in columns.items():
                values.append(record.get(name))
            numbers.append(number)
    if not columns:
        raise ValueError(f"{path} is empty.")
    return ArrayCells(columns, lambda row: f"line {numbers[row]}")


def _workbook(path: Path) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        values = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python(False)
    except CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}.") from None
    rows = [[spelled(value) for value in row] for row in values]
    layout = find_layout(rows, str(path))
    return RowCells(layout, layout.data(rows))

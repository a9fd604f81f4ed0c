"""Writing a table that a spreadsheet shows safely and `read_sheet` reads back unchanged."""

import csv
import gzip
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from regretless.base.output import PathLike, replacing, writable
from regretless.files.escaping import guarded
from regretless.files.formats import JSON_LINES, PARQUET
from regretless.files.frames import ArrayCells, spelled
from regretless.files.text import format_suffix

Columns = dict[str, NDArray[Any]]

SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
BATCH_ROWS = 10_000


def sheet_path(path: PathLike) -> Path:
    """`path`, if a table can be written there. Ask before long work, not after it."""
    target = writable(path)
    if format_suffix(target) not in (*SEPARATORS, *JSON_LINES) and (
        target.suffix.lower() not in PARQUET
    ):
        raise ValueError(
            f"Cannot write {target}: end its name with .csv, .tsv, .jsonl or .parquet."
        )
    return target


def write_sheet(path: PathLike, columns: Mapping[str, Any]) -> None:
    """Write `columns` in the format that the suffix names. None and NaN are left empty."""
    target = sheet_path(path)
    suffix = format_suffix(target)
    cells = ArrayCells(columns)
    arrays = dict(zip(cells.names, cells.columns, strict=True))
    with replacing(target) as draft:
        if suffix in PARQUET:
            _write_parquet(draft, cells)
            return
        opener: Any = gzip.open if target.suffix.lower() == ".gz" else open
        with opener(draft, "wt", encoding="utf-8", newline="") as file:
            if suffix in JSON_LINES:
                _write_json_lines(file, arrays, cells.rows)
            else:
                _write_delimited(file, arrays, cells.rows, SEPARATORS[suffix])


def _write_delimited(file: IO[str], columns: Columns, rows: int, separator: str) -> None:
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(map(guarded, columns))
    for row in _rows(columns, rows):
        writer.writerow([guarded(value) if isinstance(value, str) else value for value in row])


def _write_json_lines(file: IO[str], columns: Columns, rows: int) -> None:
    for row in _rows(columns, rows):
        record = dict(zip(columns, row, strict=True))
        file.write(json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n")


def _write_parquet(path: Path, cells: ArrayCells) -> None:
    from regretless.files import database

    arrays, chosen = {}, []
    for at, (name, values) in enumerate(zip(cells.names, cells.columns, strict=True)):
        typed = values if values.dtype.kind in "biuf" else cells.typed(at)
        arrays[f"c{at}"] = (
            np.array([spelled(value) or None for value in values], object)
            if typed is None
            else typed
        )
        chosen.append(f"c{at} AS {database.identifier(name)}")
    with database.connect() as connection:
        connection.register("sheet", arrays)
        connection.sql(f"SELECT {', '.join(chosen)} FROM sheet").write_parquet(str(path))


def _rows(columns: Columns, rows: int) -> Iterator[tuple[Any, ...]]:
    for start in range(0, rows, BATCH_ROWS):
        batch = (values[start : start + BATCH_ROWS] for values in columns.values())
        yield from zip(*(map(_plain, values) for values in batch), strict=True)


def _plain(value: Any) -> Any:
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, int | float):
        return None if value != value else value
    return spelled(value) or None

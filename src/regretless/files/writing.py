"""Writing a table that a spreadsheet shows safely and `read_sheet` reads back unchanged."""

import csv
import functools
import gzip
import io
import json
import os
from collections.abc import Callable, Iterator, Mapping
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
Guard = Callable[[str], str]

SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
BATCH_ROWS = 10_000
LARGE_CELLS = 300_000  # from here on DuckDB repays the time that it takes to load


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


def refuse_overwriting(out: PathLike | None, *inputs: object) -> None:
    """Refuse to write `out` if it is, under any name, one of the `inputs` that are paths."""
    if out is None:
        return
    target = Path(out)
    for source in (
        Path(path).expanduser() for path in inputs if isinstance(path, str | os.PathLike)
    ):
        both_exist = target.exists() and source.exists()
        if target.samefile(source) if both_exist else target.resolve() == source.resolve():
            raise ValueError(f"Writing to {out} would overwrite {source}. Choose another name.")


def write_sheet(path: PathLike, columns: Mapping[str, Any]) -> None:
    """Write `columns` in the format that the suffix names. None and NaN are left empty."""
    target = sheet_path(path)
    suffix = format_suffix(target)
    cells = ArrayCells(columns)
    arrays = dict(zip(cells.names, map(_coarsest, cells.columns), strict=True))
    with replacing(target) as draft:
        if suffix in PARQUET:
            from regretless.files.parquet import write_parquet

            write_parquet(draft, cells)
            return
        is_zipped = target.suffix.lower() == ".gz"
        if suffix in SEPARATORS and cells.rows * len(arrays) > LARGE_CELLS:
            _write_in_bulk(draft, arrays, SEPARATORS[suffix], is_zipped)
            return
        opener: Any = gzip.open if is_zipped else open
        with opener(draft, "wt", encoding="utf-8", newline="") as file:
            if suffix in JSON_LINES:
                _write_json_lines(file, arrays, cells.rows)
            else:
                _write_delimited(file, arrays, cells.rows, SEPARATORS[suffix])


def _coarsest(values: NDArray[Any]) -> NDArray[Any]:
    """Times in the largest unit that loses nothing, so that dates are written as dates."""
    if values.dtype.kind == "M":
        for unit in ("D", "s", "ms"):
            if np.array_equal(coarse := values.astype(f"M8[{unit}]"), values, equal_nan=True):
                return coarse
    return values


def _write_delimited(file: IO[str], columns: Columns, rows: int, separator: str) -> None:
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(map(guarded, columns))
    writer.writerows(_rows(columns, rows, guarded))


def _write_in_bulk(path: Path, columns: Columns, separator: str, is_zipped: bool) -> None:
    from regretless.files.database import copy_to, literal

    # The header is ours, since DuckDB would rename columns that differ only in case.
    _write_delimited(header := io.StringIO(), columns, 0, separator)
    end = literal(csv.excel.lineterminator)
    options = (
        f"FORMAT csv, HEADER false, DELIMITER {literal(separator)}, NEW_LINE {end}, "
        f"PREFIX {literal(header.getvalue())}, SUFFIX {end}, "
        f"COMPRESSION {'gzip' if is_zipped else 'uncompressed'}"
    )
    copy_to(path, {f"c{at}": _bulk_column(v) for at, v in enumerate(columns.values())}, options)


def _bulk_column(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind in "iuf":
        return values.astype(np.float64, copy=False) if values.dtype.kind == "f" else values
    cells = _plain_column(values, functools.lru_cache(BATCH_ROWS)(guarded))
    return np.array([None if cell is None else str(cell) for cell in cells], object)


def _write_json_lines(file: IO[str], columns: Columns, rows: int) -> None:
    for row in _rows(columns, rows, str):
        record = dict(zip(columns, row, strict=True))
        file.write(json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n")


def _rows(columns: Columns, rows: int, guard: Guard) -> Iterator[tuple[Any, ...]]:
    for start in range(0, rows, BATCH_ROWS):
        batch = (values[start : start + BATCH_ROWS] for values in columns.values())
        yield from zip(*(_plain_column(values, guard) for values in batch), strict=True)


def _plain_column(values: NDArray[Any], guard: Guard) -> Any:
    if values.dtype.kind in "biuf":
        return np.ma.masked_where(values != values, values).tolist()
    if values.dtype.kind == "M":
        return np.ma.masked_where(np.isnat(values), np.datetime_as_string(values)).tolist()
    return [_plain(value, guard) for value in values]


def _plain(value: Any, guard: Guard) -> Any:
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, int | float):
        return None if value != value else value
    return guard(spelled(value)) or None

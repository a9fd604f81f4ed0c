"""Parquet, read a column at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.files import database
from regretless.files.cells import TIME, Cells, Labels, Query
from regretless.files.database import identifier, one_file
from regretless.files.frames import ArrayCells, spelled

NUMBER_TYPE = re.compile(r"\w*INT(EGER)?|DOUBLE|FLOAT|DECIMAL.*\)|BOOLEAN")
TIME_TYPE = re.compile(r"DATE|TIMESTAMP[\w ]*")
PANDAS_INDEX = "__index_level_0__"


class ParquetCells(Cells):
    """The rows from `start` on, up to `limit` of them."""

    def __init__(self, path: Path, start: int = 0, limit: int | None = None) -> None:
        self._path, self._start = path, start
        file = f"read_parquet({one_file(path)}, hive_partitioning = false)"
        self._source = file if limit is None else f"(FROM {file} LIMIT {limit} OFFSET {start})"
        with self._reading(), database.connect() as connection:
            described = connection.execute(f"DESCRIBE FROM {file}").fetchall()
            [(self.rows,)] = connection.execute(f"SELECT count(*) FROM {self._source}").fetchall()
        kept = [row for row in described if row[0] != PANDAS_INDEX or row[1] != "BIGINT"]
        self.names, self._types = [row[0] for row in kept], [row[1] for row in kept]

    def typed(self, column: int) -> NDArray[Any] | None:
        if (empty := self._empty(column)) is None:
            return None
        kind = "TIMESTAMP" if empty.dtype.kind == "M" else "DOUBLE"
        with self._reading():
            [values] = database.fetch([f"{identifier(self.names[column])}::{kind}"], self._source)
        return np.ma.filled(values, empty[0])

    def labels(self, column: int) -> Labels:
        if self._types[column] in ("DOUBLE", "FLOAT"):
            return ArrayCells({"": self.typed(column)}).labels(0)
        with self._reading():
            return database.fetch_labels(*self.query(column), str)

    def query(self, column: int) -> Query:
        return Query(f"{identifier(self.names[column])}::VARCHAR", self._source)

    def sample(self, column: int) -> Labels | NDArray[Any]:
        return self.labels(column) if (empty := self._empty(column)) is None else empty

    def row_name(self, row: int) -> str:
        return f"row {self._start + row + 1}"

    def _empty(self, column: int) -> NDArray[Any] | None:
        if NUMBER_TYPE.fullmatch(self._types[column]):
            return np.array([np.nan])
        return np.array(["NaT"], TIME) if TIME_TYPE.fullmatch(self._types[column]) else None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except database.Error as error:
            raise ValueError(
                f"{self._path} cannot be read as Parquet: {database.cause(error)}"
            ) from None


def write_parquet(path: Path, cells: ArrayCells) -> None:
    columns = {}
    for at, (name, values) in enumerate(zip(cells.names, cells.columns, strict=True)):
        typed = values if values.dtype.kind in "biuf" else cells.typed(at)
        if typed is None:
            typed = np.array([spelled(value) or None for value in values], object)
        columns[name] = typed
    database.copy_to(path, columns, "FORMAT parquet")

"""Tables that arrive with types: data frames, dicts of columns, JSON Lines and Parquet."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.files.cells import TIME, Cells, Labels
from regretless.files.numerals import shown_mark

PLAIN_TYPES = (float, bool, type(None))
FEW_LABELS = 4096


def by_position(row: int) -> str:
    return f"row {row} (counting from 0)"


class ArrayCells(Cells):
    """Columns of values, held in memory."""

    def __init__(
        self, columns: Mapping[Any, Any], row_name: Callable[[int], str] = by_position
    ) -> None:
        self.names = [str(name) for name in columns]
        self.columns = [_as_column(values, name) for name, values in columns.items()]
        self._row_name = row_name
        self.rows = len(self.columns[0]) if columns else 0
        for name, values in zip(self.names, self.columns, strict=True):
            if len(values) != self.rows:
                raise ValueError(
                    f"Column {name!r} has {len(values):,} values, "
                    f"but column {self.names[0]!r} has {self.rows:,}."
                )

    def typed(self, column: int) -> NDArray[Any] | None:
        values = self.columns[column]
        if values.dtype.kind == "O" and all(type(value) in PLAIN_TYPES for value in values):
            return values.astype(np.float64)
        if values.dtype.kind in "biufM":
            return np.ascontiguousarray(values, TIME if values.dtype.kind == "M" else np.float64)
        return None

    def labels(self, column: int) -> Labels:
        values = self.columns[column]
        if values.dtype.kind != "O":
            return _array_labels(values)
        try:
            return Labels.of(values.tolist(), spelled)
        except TypeError:  # lists and dicts have no hash
            return Labels.of(map(spelled, values))

    def decimal_mark(self, column: int) -> str | None:
        return shown_mark(self.labels(column).words) or "."

    def row_name(self, row: int) -> str:
        return self._row_name(row)


def frame_columns(source: Any) -> dict[Any, Any]:
    """The columns of a data frame from any library."""
    import narwhals as nw

    try:
        frame = nw.from_native(source, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"Each column needs a name of its own. {error}") from None
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise ValueError(
            "A table must be a file's path, a data frame or a dict of columns, "
            f"not {type(source).__name__}."
        )
    columns = {series.name: series for series in frame.iter_columns()}
    index: Any = nw.maybe_get_index(frame)
    if index is not None and index.nlevels == 1 and (index.name or index.dtype.kind == "M"):
        columns = {index.name or "index": index.to_series(), **columns}
    return columns


def spelled(value: Any) -> str:
    """A value as a label: 2.0 is "2", and what is missing is empty."""
    match value:
        case str():
            return str(value)
        case None:
            return ""
        case bool() | np.bool_():
            return str(value).lower()
        case float() | np.floating():
            return "" if math.isnan(value) else str(value).removesuffix(".0")
        case np.datetime64():
            return "" if np.isnat(value) else str(np.datetime_as_string(value, unit="auto"))
        case date():
            return value.isoformat()
    return str(value)


def _array_labels(values: NDArray[Any]) -> Labels:
    """Few labels are the rule, and are coded without sorting every row."""
    if values.dtype.kind in "iu" and len(values):
        least, most = int(values.min()), int(values.max())
        if most - least < min(FEW_LABELS, len(values)) and most < 2**63:
            codes = np.subtract(values, least, dtype=np.int64, casting="unsafe")
            return Labels.coded(codes, [str(number) for number in range(least, most + 1)])
    distinct = np.unique(values[:: len(values) // FEW_LABELS + 1])
    codes = distinct[1:].searchsorted(values, "right")
    if not (distinct[codes] == values).all():
        distinct, codes = np.unique(values, return_inverse=True)
    return Labels.coded(codes, [spelled(value) for value in distinct])


def _as_column(values: Any, name: object) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        gap: Any = {"f": np.nan, "M": np.datetime64("NaT")}.get(values.dtype.kind)
        values = values.tolist() if gap is None else values.filled(gap)
    if isinstance(values, Sequence) and not isinstance(values, str | bytes):
        kinds = set(map(type, values))
        is_plain = kinds in ({float}, {int})
        values = np.array(values) if is_plain else np.fromiter(values, object, len(values))
    elif hasattr(values, "to_numpy"):
        values = _series_values(values)
    column = np.asarray(values)
    if column.ndim != 1:
        raise ValueError(f"Column {name!r} must be a flat list of values, one for each row.")
    return column


def _series_values(values: Any) -> Any:
    import narwhals as nw

    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return values.to_numpy()
    if series.dtype == nw.Datetime:
        if getattr(series.dtype, "time_zone", None):
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return series.to_numpy()
    gaps = series.is_null().to_numpy()
    if series.dtype.is_float() or not (series.dtype == nw.String or gaps.any()):
        return series.to_numpy()
    return np.where(gaps, np.array(None), np.fromiter(series.to_list(), object, len(gaps)))

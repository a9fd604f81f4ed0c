"""JSON Lines: an object on each line."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from regretless.files.cells import Cells
from regretless.files.frames import ArrayCells, spelled
from regretless.files.layout import HEAD_ROWS
from regretless.files.text import UTF8, encoding_of, is_zipped, open_text

Record = tuple[int, dict[str, Any]]


def records(path: Path, encoding: str) -> Iterator[Record]:
    """Each object with its line number."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ValueError(
                    f"Line {number} of {path} is not one whole JSON object. "
                    "JSON Lines has an object on each line; the file may be cut off."
                )
            yield number, record


def record_cells(path: Path, numbered: Iterable[Record]) -> ArrayCells:
    lines, objects = list(zip(*numbered, strict=True)) or [(), ()]
    if not (names := dict.fromkeys(itertools.chain.from_iterable(objects))):
        raise ValueError(f"{path} is empty.")
    columns = {name: [record.get(name) for record in objects] for name in names}
    return ArrayCells(columns, lambda row: f"line {lines[row]}")


def json_cells(path: Path, is_large: bool) -> Cells:
    encoding = encoding_of(path)
    if is_large and encoding == UTF8 and (cells := _bulk_cells(path)) is not None:
        return cells
    return record_cells(path, records(path, encoding))


def _bulk_cells(path: Path) -> Cells | None:
    from regretless.files import bulk, database

    def row_name(row: int) -> str:
        return f"line {next(itertools.islice(records(path, UTF8), row, None))[0]}"

    head = [record for _, record in itertools.islice(records(path, UTF8), HEAD_ROWS)]
    file = (
        f"{database.one_file(path)}, hive_partitioning = false, "
        f"compression = '{'gzip' if is_zipped(path) else 'uncompressed'}'"
    )
    try:
        [keys] = database.fetch(
            ["DISTINCT unnest(json_keys(json))"], f"read_ndjson_objects({file})"
        )
        names = list(dict.fromkeys([*itertools.chain.from_iterable(head), *sorted(keys)]))
        types = ", ".join(f"{database.literal(name)}: 'VARCHAR'" for name in names)
        aliases = ", ".join(f"c{at}" for at in range(len(names)))
        source = f"read_ndjson({file}, columns = {{{types}}}) AS records({aliases})"
        heads = [[spelled(record.get(name)) for record in head] for name in names]
        return bulk.BulkCells(bulk.Scan(str(path), source, names, heads, ".", str, row_name))
    except database.Error:
        for _ in records(path, UTF8):  # names the line at fault, without filling memory
            pass
        return None

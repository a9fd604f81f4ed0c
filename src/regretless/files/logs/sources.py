"""Opening a log in any format as a sheet."""

import os
import tempfile
import weakref
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from regretless.files.formats import JSON_LINES, PARQUET, WORKBOOKS, open_cells
from regretless.files.logs import vowpal
from regretless.files.sheet import Sheet, read_sheet
from regretless.files.text import BLOCK, encoding_of, existing, format_suffix, open_bytes, open_text

TABLES = (".csv", ".tsv", *PARQUET, *WORKBOOKS)
HUGE_BYTES = 150_000_000  # from here on, features cost a second pass and not 8 bytes a cell


class Source(NamedTuple):
    sheet: Sheet
    offers_vary: bool = False
    is_cut_off: bool = False
    on_disk: Collection[str] = ()  # columns that were not read into memory


def open_log(source: Any, may_be_cut_off: bool, is_feature: Callable[[str], bool]) -> Source:
    if not isinstance(source, str | os.PathLike):
        return Source(read_sheet(source))
    path = Path(source).expanduser()
    try:
        return _open(path, path, is_feature)
    except ValueError as error:
        if not (may_be_cut_off and path.is_file()):
            raise
        folder = tempfile.TemporaryDirectory()
        try:
            whole = _open(_whole_lines(path, Path(folder.name)), path, is_feature)
        except ValueError:
            folder.cleanup()
            raise error from None
        weakref.finalize(whole.sheet, folder.cleanup)
        return whole._replace(is_cut_off=True)


def _open(path: Path, origin: Path, is_feature: Callable[[str], bool]) -> Source:
    if (suffix := format_suffix(path)) not in TABLES:
        with open_text(path, encoding_of(path)) as file:
            parser = vowpal.parser_for(next(filter(str.strip, file), ""), suffix)
            if parser:
                file.seek(0)
                sheet = vowpal.as_sheet(parser(enumerate(file, 1), origin), origin)
                return Source(sheet, offers_vary=parser is vowpal.dsjson_events)
    if suffix in (*PARQUET, *JSON_LINES) or existing(path).stat().st_size < HUGE_BYTES:
        return Source(Sheet(open_cells(path), str(origin)))
    sheet = Sheet(open_cells(path, is_feature), str(origin))
    return Source(
        sheet, on_disk=[name for name in filter(is_feature, sheet.names) if sheet.query(name)]
    )


def _whole_lines(path: Path, folder: Path) -> Path:
    """A copy of the file without its last line."""
    copy, held = folder / path.name, b""
    with open_bytes(path) as file, copy.open("wb") as draft:
        while block := file.read(BLOCK):
            held += block
            end = held.rstrip().rfind(b"\n") + 1
            draft.write(held[:end])
            held = held[end:]
    return copy

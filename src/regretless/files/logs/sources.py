"""Opening a log in any format as a sheet."""

import os
import tempfile
import weakref
from pathlib import Path
from typing import Any, NamedTuple

from regretless.files.formats import open_cells
from regretless.files.logs import vowpal
from regretless.files.sheet import Sheet, read_sheet
from regretless.files.text import BLOCK, encoding_of, format_suffix, open_bytes, open_text

TABLES = (".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".ods")


class Source(NamedTuple):
    sheet: Sheet
    offers_vary: bool = False
    is_cut_off: bool = False


def open_log(source: Any, may_be_cut_off: bool) -> Source:
    if not isinstance(source, str | os.PathLike):
        return Source(read_sheet(source))
    path = Path(source).expanduser()
    try:
        return _open(path, path)
    except ValueError as error:
        if not (may_be_cut_off and path.is_file()):
            raise
        folder = tempfile.TemporaryDirectory()
        try:
            whole = _open(_whole_lines(path, Path(folder.name)), path)
        except ValueError:
            folder.cleanup()
            raise error from None
        weakref.finalize(whole.sheet, folder.cleanup)
        return whole._replace(is_cut_off=True)


def _open(path: Path, origin: Path) -> Source:
    if (suffix := format_suffix(path)) not in TABLES:
        with open_text(path, encoding_of(path)) as file:
            parser = vowpal.parser_for(next(filter(str.strip, file), ""), suffix)
            if parser:
                file.seek(0)
                sheet = vowpal.as_sheet(parser(enumerate(file, 1), origin), origin)
                return Source(sheet, offers_vary=parser is vowpal.dsjson_events)
    return Source(Sheet(open_cells(path), str(origin)))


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

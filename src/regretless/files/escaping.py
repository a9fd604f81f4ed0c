"""Text in a CSV cell: tidied when read, and guarded when written so that it stays itself."""

import re
import unicodedata

GUARD = "'"
FORMULA = re.compile(r"[=@]|[-+](?!\d+(\.\d+)?$)")


def guarded(text: str) -> str:
    """`text` behind an apostrophe, if a spreadsheet would run it or reading would change it.

    >>> guarded("=1+1"), guarded("-1"), unguarded(guarded("'=1+1"))
    ("'=1+1", '-1', "'=1+1")
    """
    return GUARD + text if _needs_guard(text) else text


def unguarded(cell: str) -> str:
    """The text that `cell` stands for."""
    if cell.isascii() and cell.isalnum():
        return cell
    return cell[1:] if cell.startswith(GUARD) and _needs_guard(cell[1:]) else _tidy(cell)


def _needs_guard(text: str) -> bool:
    return _tidy(text) != text or bool(FORMULA.match(text.lstrip(GUARD)))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())

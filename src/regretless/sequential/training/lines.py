"""Examples from Vowpal Wabbit or LIBSVM text, a block of whole lines at a time."""

import codecs
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from regretless.files.text import open_bytes
from regretless.sequential.training import parsing
from regretless.sequential.training.examples import Examples, Features

STANDARD_INPUT = "-"
BLOCK_BYTES = 1 << 18  # a block and its features stay in the processor's cache
MAX_LINE_BYTES = 1 << 25
FIRST_LINE = re.compile(rb"^[ \t]*[^#\s].*", re.MULTILINE)
VW_LINE = re.compile(rb"\s*(?:[-+.\d'][^|]*)?\||[^|]*\s\||[^|\s]*\|\S*\s+[^|\s]")
LIBSVM_LINE = re.compile(rb"\s*(?:[-+.\d][-+.\deE]*\s*$|(?:\S+\s+)?(?:qid|\d+):)")


def read_blocks(source: str) -> Iterator[bytes]:
    """UTF-8 in blocks that end at a line end."""
    is_piped = source == STANDARD_INPUT
    with (
        nullcontext(sys.stdin.buffer) if is_piped else open_bytes(Path(source).expanduser()) as file
    ):
        first = file.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
        pieces: Iterable[bytes] = itertools.chain(
            [first], iter(lambda: file.read(BLOCK_BYTES), b"")
        )
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            pieces = map(str.encode, codecs.iterdecode(pieces, "utf-16"))
        rest = b""
        for piece in pieces:
            # A return at the very end may be half of a Windows line end.
            if end := piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1:
                yield rest + memoryview(piece)[:end]
                rest = piece[end:]
            elif len(rest := rest + piece) > MAX_LINE_BYTES:
                raise ValueError(f"{source} has a line of over {MAX_LINE_BYTES >> 20} MB.")
        if rest:
            yield rest + b"\n"


def line_format(block: bytes) -> str | None:
    """The format that the first line of `block` looks like, if it is one of these two."""
    if not (found := FIRST_LINE.search(block.replace(b"\r", b"\n"))):
        return None
    line = found[0][:1000]
    if LIBSVM_LINE.match(line) and b"|" not in found[0].partition(b"#")[0]:
        return "libsvm"
    return "vw" if VW_LINE.match(line) and len(line.split()) > 1 else None


def line_examples(
    blocks: Iterable[bytes], origin: str, is_vw: bool, mask: int
) -> Iterator[Examples]:
    first_line = 1
    for block in blocks:
        examples, lines = _parse(block, origin, first_line, is_vw, mask)
        first_line += lines
        yield examples


def _parse(
    block: bytes, origin: str, first_line: int, is_vw: bool, mask: int
) -> tuple[Examples, int]:
    room = len(block) // 2 + 1
    slots, values = np.empty(room, np.uint32), np.empty(room)
    notes, heads = np.empty((4, room), np.int64), np.empty((2, room))
    text = np.frombuffer(block, np.uint8)
    fault, at, lines, rows = parsing.parse(text, is_vw, mask, slots, values, notes, heads)
    if fault:
        word = (block[at : at + 60].split() or [b""])[0].decode(errors="replace")
        raise ValueError(
            f"{word!r} at line {first_line + lines} of {origin} {parsing.FAULTS[fault]}"
        )

    def place(row: int) -> str:
        return f"line {first_line + notes[parsing.LINE, row]} of {origin}"

    def tags() -> list[str]:
        spans = notes[parsing.TAG_START :, :rows]
        if not spans.any():
            return []
        return [block[start:end].decode(errors="replace") for start, end in spans.T.tolist()]

    features = Features(notes[parsing.START, : rows + 1], slots, values)
    labels, importances = heads[:, :rows]
    return Examples(features, labels, importances, place, tags), lines

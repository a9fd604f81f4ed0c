"""Opening a text file, gzipped or not, in whatever encoding it was saved."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

GZIP = b"\x1f\x8b"
UTF8 = "utf-8-sig"
BLOCK = 1 << 20
ENCODINGS = [
    *("cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949", "big5", "mac_roman"),
    *("utf_16", "utf_16_le", "utf_16_be", "utf_32"),
]


def existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"Cannot read {path}: there is no such file.")
    if not path.is_file():
        raise ValueError(f"Cannot read {path}: it is a folder or a pipe. Give a saved file.")
    return path


def format_suffix(path: Path) -> str:
    """The suffix that names the format: `.csv` for `LOG.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_zipped(path: Path) -> bool:
    with existing(path).open("rb") as file:
        return file.read(len(GZIP)) == GZIP


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    with gzip.open(path) if is_zipped(path) else path.open("rb") as file:
        try:
            yield file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{path} is cut off or damaged: {error}.") from None


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    with open_bytes(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding, newline="")
        except UnicodeError:
            raise ValueError(f"{path} mixes text encodings. Save it as UTF-8.") from None


def encoding_of(path: Path) -> str:
    """UTF-8 if all of the file is that, and otherwise the likeliest for its first odd block."""
    with open_bytes(path) as file:
        while block := file.read(BLOCK):
            try:
                if not block.isascii():
                    (block := block + file.readline(BLOCK)).decode()
            except UnicodeDecodeError:
                return _guess(block, path)
            if block.count(0, 0, 100) > 20:
                return _guess(block, path)
    return UTF8


def _guess(block: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    if 0 in block:  # two or four bytes to a character
        sample = block[:BLOCK]
    else:
        sample = b"\n".join(line for line in block.splitlines() if not line.isascii())
    if (best := from_bytes(sample, cp_isolation=ENCODINGS, threshold=0.5).best()) is None:
        raise ValueError(f"{path} is not text in any usual encoding. Save it as UTF-8.")
    return best.encoding

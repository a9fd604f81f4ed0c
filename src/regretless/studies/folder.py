"""A study's folder, and its record of what made it."""

import hashlib
import importlib.metadata
import json
import platform
from pathlib import Path
from typing import Any

from regretless.base.checks import listed
from regretless.base.output import PathLike, replacing
from regretless.kernel.cache import source_digest
from regretless.studies.design import Design

FORMAT = "regretless study"
VERSION = 1
RECORD = "record.json"
COPY = "study.toml"
PACKAGES = ("regretless", "numpy", "numba", "llvmlite", "duckdb", "matplotlib")


class Folder:
    """A folder that is new, empty or a study's. Nothing is written until `open`."""

    def __init__(self, path: PathLike, design: Design) -> None:
        self.path, self._text = Path(path).expanduser(), design.text
        self.pieces = self.path / "pieces"
        nearest = next(folder for folder in (self.path, *self.path.parents) if folder.exists())
        if not nearest.is_dir():
            raise ValueError(f"out: {nearest} is a file. Name a new or empty folder.")
        earlier = self._earlier_record()
        if self._copy() not in (None, self._text, earlier.get("design")):
            raise ValueError(
                f"out: {self.path / COPY} has been edited, and would be replaced. Run that file, "
                "or move it out of the folder."
            )
        for source in design.inputs:
            if source.resolve().parent == (self.path / "tables").resolve():
                raise ValueError(f"out: {source} lies where the study writes its tables. Move it.")
        self.record: dict[str, Any] = {
            "format": FORMAT,
            "version": VERSION,
            "title": design.title,
            "seed": design.seed,
            "design": design.given,
            "inputs": {str(path): _sha256(path) for path in design.inputs},
            "versions": {
                "python": platform.python_version(),
                **{name: _version(name) for name in PACKAGES},
                "source": source_digest(),
            },
            "outputs": earlier.get("outputs", []),
        }

    def open(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        if is_stale := self._copy() != self._text:
            (self.path / COPY).unlink(missing_ok=True)  # first, or a kill would leave it "edited"
        self._save_record()
        self.pieces.mkdir(exist_ok=True)
        if is_stale and self._text is not None:
            write_text(self.path / COPY, self._text)

    def output(self, kind: str, name: str) -> Path:
        """Where a figure or table goes."""
        (self.path / kind).mkdir(exist_ok=True)
        return self.path / kind / name

    def keep_only(self, outputs: list[Path]) -> None:
        """Remove the figures and tables of earlier studies, and nothing of the user's."""
        names = [path.relative_to(self.path).as_posix() for path in outputs]
        for path in self.path.glob("*/*"):
            name = path.relative_to(self.path).as_posix()
            if name in self.record["outputs"] and name not in names:
                path.unlink()
        self.record["outputs"] = names
        self._save_record()

    def _save_record(self) -> None:
        write_text(self.path / RECORD, json.dumps(self.record, indent=2) + "\n")

    def _copy(self) -> str | None:
        path = self.path / COPY
        return path.read_bytes().decode("utf-8-sig", "replace") if path.exists() else None

    def _earlier_record(self) -> Any:
        names = sorted(path.name for path in self.path.glob("[!.]*"))
        if not names:
            return {}
        try:
            record = json.loads((self.path / RECORD).read_bytes())
            is_ours, version = record["format"] == FORMAT, record["version"]
        except (OSError, ValueError, LookupError, TypeError):
            is_ours = False
        if not is_ours:
            raise ValueError(
                f"out: {self.path} holds something other than a study ({listed(names)}). "
                "Name a new or empty folder."
            )
        if version != VERSION:
            raise ValueError(
                f"out: {self.path} holds a study of format version {version!r}, and this release "
                f"reads version {VERSION}. Upgrade regretless."
            )
        return record


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "(not installed)"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

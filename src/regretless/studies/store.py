"""Finished pieces, kept in Parquet files that are each whole or absent.

A file has a row for each piece, run and checkpoint. Its metadata lists the pieces in order, with
their jobs' keys and their pulls.
"""

import json
import logging
import secrets
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.output import replacing
from regretless.files import database
from regretless.simulation.job import Piece
from regretless.simulation.pieces import Cut, joined

VERSION = 1
BLOCK = 10_240  # runs: no piece lies across two blocks, and one block is read at a time
MOST_VALUES_IN_A_TASK = 2**16
MOST_SECONDS_UNSAVED = 1.0
MOST_VALUES_UNSAVED = 2**17
MOST_BYTES_OPEN = 2**23


class Place(NamedTuple):
    first: int
    runs: int
    file: str
    number: int  # among the file's pieces
    row: int
    points: int


class Contents(NamedTuple):
    regret: Floats
    chance: Floats
    pulls: list[list[float]]

    @property
    def size(self) -> int:
        return 16 * len(self.regret) + 32 * sum(map(len, self.pulls))


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._places: dict[tuple[str, int], list[Place]] = defaultdict(list)
        self._open: dict[str, tuple[Contents, int]] = {}
        self._unsaved: list[tuple[str, Cut, Piece]] = []
        self._values, self._saved_at = 0, time.monotonic()
        for path in sorted(folder.glob("[!.]*.parquet")):
            try:
                self._list(path.name, _metadata(path)["pieces"])
            except (database.Error, ValueError, LookupError):
                logging.getLogger("regretless").warning("%s is damaged, and is left out.", path)

    def missing(self, key: str, first: int, end: int) -> list[tuple[int, int]]:
        """The first run and the length of each stretch, within one block, that is not stored."""
        return [step for step in self._walk(key, first, end) if not isinstance(step, Place)]

    def read(self, key: str, first: int, end: int) -> Piece:
        """The runs from `first` up to `end`, of which none is missing."""
        places = (step for step in self._walk(key, first, end) if isinstance(step, Place))
        pieces = [self._piece(place) for place in places]
        return pieces[0] if len(pieces) == 1 else joined(pieces)

    def add(self, key: str, cut: Cut, piece: Piece) -> None:
        self._unsaved.append((key, cut, piece))
        self._values += piece.regret.size + piece.pulls.size
        if self._values >= MOST_VALUES_UNSAVED:
            self.save()

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= MOST_SECONDS_UNSAVED:
            self.save()

    def save(self) -> None:
        """Write all that was added as one file, since a file costs more than a short piece."""
        if not self._unsaved:
            return
        name = f"{secrets.token_hex(8)}.parquet"
        listed = _write(self._folder / name, self._unsaved)
        self._list(name, listed)
        self._unsaved, self._values, self._saved_at = [], 0, time.monotonic()

    def _list(self, file: str, pieces: list[dict[str, Any]]) -> None:
        row = 0
        for number, piece in enumerate(pieces):
            place = Place(piece["first"], piece["runs"], file, number, row, piece["points"])
            self._places[piece["job"], place.first // BLOCK].append(place)
            row += place.runs * place.points

    def _walk(self, key: str, first: int, end: int) -> Iterator[Place | tuple[int, int]]:
        """Stored pieces and the gaps between them. Pulls are summed, so a piece is used whole."""
        stored = self._places.get((key, first // BLOCK), ())
        longest = {
            place.first: place for place in sorted(stored) if place.first + place.runs <= end
        }
        while first < end:
            step = longest.get(first) or (
                first,
                min((start for start in longest if start > first), default=end) - first,
            )
            yield step
            first += step[1]

    def _piece(self, place: Place) -> Piece:
        if place.file not in self._open:
            while sum(size for _, size in self._open.values()) > MOST_BYTES_OPEN:
                del self._open[next(iter(self._open))]
            contents = _read(self._folder / place.file)
            self._open[place.file] = contents, contents.size
        regret, chance, pulls = self._open[place.file][0]
        rows, points = slice(place.row, place.row + place.runs * place.points), place.points
        by_run = chance[rows][points - 1 :: points]
        return Piece(regret[rows].reshape(-1, points), by_run, np.array(pulls[place.number]))


def _write(path: Path, pieces: list[tuple[str, Cut, Piece]]) -> list[dict[str, Any]]:
    listed = [
        {
            "job": key,
            "first": cut.first,
            "runs": cut.runs,
            "points": piece.regret.shape[1],
            "pulls": piece.pulls.tolist(),
        }
        for key, cut, piece in pieces
    ]
    firsts, runs, points = np.array([[p["first"], p["runs"], p["points"]] for p in listed]).T
    rows_by_run = np.repeat(points, runs)
    run = np.arange(runs.sum()) + np.repeat(firsts - (runs.cumsum() - runs), runs)
    rounds = (cut.job.rules.checkpoints[None].repeat(cut.runs, 0).ravel() for _, cut, _ in pieces)
    chance = np.full(rows_by_run.sum(), np.nan)
    chance[rows_by_run.cumsum() - 1] = np.concatenate([piece.chance for _, _, piece in pieces])
    columns = {
        "piece": np.repeat(np.arange(len(pieces)), runs * points),
        "run": np.repeat(run, rows_by_run),
        "round": np.concatenate(list(rounds)),
        "regret": np.concatenate([piece.regret.ravel() for _, _, piece in pieces]),
        "chance": chance,
    }
    if not np.isfinite(columns["regret"]).all():
        cut = pieces[columns["piece"][np.isfinite(columns["regret"]).argmin()]][1]
        raise ValueError(f"{cut.job.environment.name} gave a loss that is not a finite number.")
    checksum = zlib.crc32(columns["regret"].data)
    metadata = json.dumps({"version": VERSION, "checksum": checksum, "pieces": listed})
    try:
        with replacing(path) as draft, database.connect() as connection:
            connection.register("pieces", columns)
            connection.execute(
                f"COPY pieces TO {database.literal(str(draft))} (FORMAT parquet, "
                f"USE_TMP_FILE false, KV_METADATA {{regretless: {database.literal(metadata)}}})"
            )
    except database.Error as error:
        raise OSError(f"Cannot write {path}: {database.cause(error)}") from None
    return listed


def _metadata(path: Path) -> Any:
    source = f"parquet_kv_metadata({database.one_file(path)}) WHERE key = 'regretless'"
    [[text]] = database.fetch(["decode(value)"], source)
    metadata = json.loads(text)
    if metadata["version"] != VERSION:
        raise ValueError(f"its format is version {metadata['version']}")
    return metadata


def _read(path: Path) -> Contents:
    try:
        metadata = _metadata(path)
        source = f"read_parquet({database.one_file(path)}, hive_partitioning = false)"
        regret, chance = map(np.ma.getdata, database.fetch(["regret", "chance"], source))
        if zlib.crc32(regret.data) == metadata["checksum"]:
            return Contents(regret, chance, [piece["pulls"] for piece in metadata["pieces"]])
    except database.Error:
        pass
    raise ValueError(f"{path} is damaged. Delete it, and the study will play its runs again.")

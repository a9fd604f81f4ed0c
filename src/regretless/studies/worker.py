"""What runs on a Dask worker."""

import importlib
import pickle
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from regretless.base.arrays import Ints
from regretless.kernel.cache import source_digest
from regretless.simulation.job import Job, Piece
from regretless.simulation.pieces import Cut, play

MOST_STUDIES = 4  # that a shared worker keeps unpacked

_unpacked: dict[str, list[Job]] = {}
_folders: list[tempfile.TemporaryDirectory[str]] = []
_lock = threading.Lock()


class Parcel(NamedTuple):
    """All that a worker needs for one study."""

    name: str
    source: str  # the digest of the library that sent it
    modules: dict[str, bytes]  # the user's, by their paths for import
    jobs: bytes


def play_remotely(parcel: Parcel, cuts: Ints) -> list[Piece]:
    """Play a task, in which each job is given by its number."""
    with _lock:
        if parcel.name not in _unpacked:
            check_source(parcel.source)
            _install(parcel.modules)
            if len(_unpacked) == MOST_STUDIES:
                del _unpacked[next(iter(_unpacked))]
            _unpacked[parcel.name] = pickle.loads(parcel.jobs)
        jobs = _unpacked[parcel.name]
    return play([Cut(jobs[number], *runs) for number, *runs in cuts.tolist()])


def check_source(digest: str) -> None:
    if digest != source_digest():
        raise ValueError("Its regretless differs from this one. Install the same on every worker.")


def _install(modules: dict[str, bytes]) -> None:
    """Make the next import of each module give this very source, whatever an earlier study used."""
    importlib.invalidate_caches()
    for place in modules:
        name = place.removesuffix("/__init__.py").partition(".")[0].replace("/", ".")
        sys.modules.pop(name, None)
    if all(_importable(place) == source for place, source in modules.items()):
        return  # so they can still find the data beside them
    _folders.append(folder := tempfile.TemporaryDirectory(prefix="regretless-"))
    for place, source in modules.items():
        Path(folder.name, place).parent.mkdir(parents=True, exist_ok=True)
        Path(folder.name, place).write_bytes(source)
    sys.path.insert(0, folder.name)


def _importable(place: str) -> bytes | None:
    paths = (Path(folder, place) for folder in sys.path)
    return next((path.read_bytes() for path in paths if path.is_file()), None)

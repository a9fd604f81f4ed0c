"""Which runs a study needs, and which of them its store has."""

import dataclasses
import math
from collections.abc import Iterable
from pathlib import Path

from regretless.simulation.job import Job, Piece
from regretless.simulation.pieces import Cut
from regretless.studies.design import Design
from regretless.studies.fingerprints import Fingerprints
from regretless.studies.store import BLOCK, Store


class Ledger:
    """Runs go in blocks. The first records whole curves, and later ones only their ends.

    Attributes:
        keys: each job's name in the store.
        modules: the user's source that the jobs need.
        runs: how many runs there are, over all jobs.
        played: how many runs have been played, and not found in the store.
    """

    def __init__(self, design: Design, folder: Path) -> None:
        fingerprints = Fingerprints()
        self._runs = {
            job: scene.runs for scene in design.scenes for row in scene.jobs.values() for job in row
        }
        self._ends = {
            job: dataclasses.replace(job, rules=dataclasses.replace(job.rules, curves=False))
            for job, runs in self._runs.items()
            if runs > BLOCK and job.rules.curves
        }
        self.keys = {job: fingerprints.key(job) for job in (*self._runs, *self._ends.values())}
        self.modules, self.played = fingerprints.sources.files, 0
        self.runs = sum(self._runs.values())
        self._store = Store(folder)

    def missing(self) -> list[Cut]:
        """What to play next. Where jobs are alike, only one is asked for, so ask until none is."""
        askers: dict[tuple[str, int], Job] = {}
        wanted = []
        for whole, runs in sorted(self._runs.items(), key=lambda item: item[1]):
            for block in blocks(runs):
                job, first, end = self._block(whole, block)
                gaps = self._store.missing(key := self.keys[job], first, end)
                if gaps and askers.setdefault((key, first), job) is job:
                    wanted += [Cut(job, *gap, runs) for gap in gaps]
        return wanted

    def keep(self, finished: Iterable[list[tuple[Cut, Piece]]]) -> None:
        """Store pieces as they come, even if the work is then stopped."""
        try:
            for pieces in finished:
                for cut, piece in pieces:
                    self._store.add(self.keys[cut.job], cut, piece)
                    self.played += cut.runs
                self._store.save_if_due()
        finally:
            self._store.save()

    def read(self, whole: Job, block: int) -> Piece:
        job, first, end = self._block(whole, block)
        return self._store.read(self.keys[job], first, end)

    def _block(self, whole: Job, block: int) -> tuple[Job, int, int]:
        job = self._ends.get(whole, whole) if block else whole
        return job, block * BLOCK, min((block + 1) * BLOCK, self._runs[whole])


def blocks(runs: int) -> range:
    return range(math.ceil(runs / BLOCK))

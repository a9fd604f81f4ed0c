"""What one scene's stored runs come to."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.simulation.job import Job
from regretless.simulation.result import PERCENTILES, Outcome
from regretless.studies.design import Scene
from regretless.studies.ledger import Ledger, blocks
from regretless.studies.statistics import Estimate, Moments, ranked


class Course(NamedTuple):
    """Regret over time, from the first block of runs."""

    rounds: Ints
    summary: dict[str, Floats]
    bound: Floats | None
    bound_is_useful: bool
    deviation: Floats  # the standard deviation over runs
    runs: int


class Result(NamedTuple):
    """One algorithm on one environment."""

    job: Job
    regret: Estimate
    percentiles: dict[str, float]
    bound: float | None
    pulls: Floats
    course: Course | None

    def to_dict(self) -> dict[str, Any]:
        mean, error, _ = self.regret
        arms = map(str, self.job.environment.arms)
        found: dict[str, Any] = {
            "regret": {"mean": mean, **self.percentiles, "standard_error": error},
            "bound": self.bound,
            "pulls": dict(zip(arms, self.pulls.tolist(), strict=True)),
        }
        if self.course:
            curves = {"round": self.course.rounds, **self.course.summary}
            found["curve"] = {name: curve.tolist() for name, curve in curves.items()}
        return found


class Finding:
    """Over a file of tests, a run's regret is its sum over all of them.

    Attributes:
        results: by test, or under None if there is one environment; then by contender.
        regrets: by contender.
        differences: by contender, its regret less that of each contender in the same run.
    """

    def __init__(self, scene: Scene, ledger: Ledger) -> None:
        self.scene, self._ledger = scene, ledger
        self.results: dict[str | None, list[Result]] = {}
        moments = {test: Moments() for test in scene.jobs}
        pulls: dict[str | None, Any] = dict.fromkeys(scene.jobs, 0)
        courses: list[Course | None] = [None] * len(scene.contenders)
        totals, pairs = Moments(), [Moments() for _ in scene.contenders]
        for block in (numbers := blocks(scene.runs)):
            total: Any = 0
            for test, jobs in scene.jobs.items():
                finals, counts = self._read(jobs, block, courses)
                moments[test].add(finals)
                total, pulls[test] = total + finals, pulls[test] + counts
                if block == numbers[-1]:
                    estimates, mean_pulls = moments.pop(test).estimates(), pulls[test] / scene.runs
                    bounds = (job.bound(job.rules.rounds) for job in jobs)
                    percentiles = self._percentiles(jobs, finals)
                    parts = jobs, estimates, percentiles, bounds, mean_pulls, courses
                    self.results[test] = list(map(Result, *parts))
            totals.add(total)
            for own, pair in zip(total, pairs, strict=True):
                pair.add(own - total)
        self.regrets = totals.estimates()
        self.differences = [pair.estimates() for pair in pairs]

    def _read(
        self, jobs: list[Job], block: int, courses: list[Course | None]
    ) -> tuple[Floats, Floats]:
        """Final regrets and pulls by contender. Curves are summed up at once, and not kept."""
        finals, pulls = [], []
        for number, job in enumerate(jobs):
            piece = self._ledger.read(job, block)
            finals.append(piece.regret[:, -1].copy())
            pulls.append(piece.pulls)
            if job.rules.curves and not block:
                outcome = Outcome(job, piece)
                courses[number] = Course(
                    job.rules.checkpoints,
                    outcome.summary,
                    outcome.bound_curve(),
                    outcome.bound_is_useful,
                    piece.regret.std(axis=0),
                    len(piece.regret),
                )
        return np.array(finals), np.array(pulls)

    def _percentiles(self, jobs: list[Job], last: Floats) -> list[dict[str, float]]:
        """As `simulate` gives them: between the two nearest ranks."""
        ranks, shares = _ranks(self.scene.runs)
        if last.shape[1] == self.scene.runs:
            values = np.sort(last, axis=1)[:, ranks]
        else:
            values = np.array([ranked(functools.partial(self.finals, job), ranks) for job in jobs])
        below, above = values[:, ::2], values[:, 1::2]
        rows = (below + (above - below) * shares).tolist()
        return [dict(zip(PERCENTILES, row, strict=True)) for row in rows]

    def finals(self, job: Job) -> Iterator[Floats]:
        """Each run's final regret, a block at a time."""
        return (self._ledger.read(job, block).regret[:, -1] for block in blocks(self.scene.runs))

    @functools.cached_property
    def bounds(self) -> list[float | None]:
        """By contender: its bound on `regrets`, if it has one on every environment."""
        by_contender = np.array([[r.bound for r in row] for row in self.results.values()], float)
        return [None if math.isnan(total) else total for total in by_contender.sum(axis=0).tolist()]

    @property
    def from_baseline(self) -> list[Estimate]:
        return [row[self.scene.baseline] for row in self.differences]


@functools.cache
def _ranks(runs: int) -> tuple[list[int], Floats]:
    places = [(runs - 1) * percent / 100 for percent in PERCENTILES.values()]
    ranks = [rank for place in places for rank in (math.floor(place), math.ceil(place))]
    return ranks, np.array(places) % 1

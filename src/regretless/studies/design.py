"""A study's file, checked and expanded into jobs."""

import dataclasses
import os
import pprint
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from regretless.bandits.contract import Algorithm, started
from regretless.bandits.naming import as_algorithm
from regretless.base.checks import unknown, whole
from regretless.base.settings import build, command_name, find
from regretless.convex.experts.contract import ExpertAlgorithm
from regretless.simulation.counts import Counts
from regretless.simulation.environment import Environment
from regretless.simulation.job import Job, Rules
from regretless.studies import keys
from regretless.studies.keys import Point, at
from regretless.studies.worlds import Source, Worlds, existing

RULES = ("rounds", "regret", "delay", "batch", "switches")
INHERITED = (*RULES, "runs", "algorithms", "baseline")
TOP_KEYS = ("title", "description", "seed", "environments", *INHERITED)
ENTRY_KEYS = ("name", "sweep", *INHERITED)
DEFAULT_RUNS = 1000
MOST_RUNS = 10**9
MOST_ALGORITHMS = 500
MOST_JOBS = 1_000_000
MOST_FILE_BYTES = 2**24


class Contender(NamedTuple):
    algorithm: Algorithm
    name: str
    family: str  # its name without what is swept
    point: Point


@dataclass(frozen=True)
class Scene:
    """One comparison: some algorithms on one environment, or on every test of a file.

    Attributes:
        entry: the name of its entry in the file, which a sweep shares among scenes.
        point: its place in that sweep.
        jobs: by test, or under None if there is one environment; then by contender.
        baseline: the contender that the others are measured from.
    """

    entry: str
    point: Point
    contenders: list[Contender]
    jobs: dict[str | None, list[Job]]
    runs: int
    baseline: int

    @property
    def name(self) -> str:
        return keys.named(self.entry, self.point)

    @property
    def has_tests(self) -> bool:
        return None not in self.jobs

    @property
    def first(self) -> Job:
        return next(iter(self.jobs.values()))[0]

    def label(self, test: str | None) -> str:
        return self.name if test is None else f"{self.name}/{test}"


class Design:
    """All that a study will do. Making one reports any bad input.

    Attributes:
        text: its file's text, if it has one.
        given: that text, or else the dict that it came from, in print.
        inputs: the files of data that it reads.
    """

    def __init__(self, source: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        self.text: str | None = None
        self.inputs: list[Path] = []
        self.scenes: list[Scene] = []
        self._jobs = 0
        if isinstance(source, Mapping):
            self.title, self._folder = "Study", Path()
            self._read(source)
            self.given = pprint.pformat(source, sort_dicts=False)
            return
        path = existing(Path(source).expanduser())
        self.title, self._folder = path.stem, path.parent
        if (folder := str(path.parent.resolve())) not in sys.path:
            sys.path.append(folder)  # users' classes may lie beside the file
        with at(str(path)):
            self.given = self.text = _file_text(path)
            self._read(tomllib.loads(self.text))

    def _read(self, given: Mapping[str, Any]) -> None:
        top = keys.table(given, "")
        keys.check_keys(top, TOP_KEYS)
        self.title = keys.text(top.get("title", self.title), "title")
        self.description = str(top.get("description", ""))
        self.seed = whole(top.get("seed", 0), "seed", low=0)
        if "environments" not in top:
            raise ValueError("environments is missing. Add [[environments]], and means = [...].")
        shared = _inheritable(top)
        for number, entry in enumerate(keys.entries(top["environments"], "environments")):
            with at(f"environments[{number}]"):
                entry = {"type": entry} if isinstance(entry, Environment | str) else entry
                entry = keys.table(entry, "{ means = [0.4, 0.5] }")
                self.scenes += list(self._scenes(shared | entry | _inheritable(entry)))

    def _scenes(self, entry: dict[str, Any]) -> Iterator[Scene]:
        for key in entry.keys() & {"seed", "title", "description"}:
            raise ValueError(f"{key} goes at the top of the file, above the first environment.")
        with at("sweep"):
            sweep = keys.table(entry.get("sweep", {}), "{ sigma = [1, 2] }")
        source = Source(sweep | entry, self._folder, ENTRY_KEYS)
        keys.check_keys(entry, [*ENTRY_KEYS, *source.keys])
        with at("sweep"):
            keys.check_keys(sweep, {*RULES, *source.keys} - {"file", "type"})
        if "algorithms" not in entry:
            raise ValueError('algorithms is missing. Add, say, algorithms = ["exp3", "thompson"].')
        self.inputs += [source.path] if source.path else []
        contenders, baseline = entry["algorithms"], _baseline(entry)
        fixed, points = keys.swept(entry, [*source.single, *RULES])
        name = None
        for point in points:
            settings = fixed | point
            worlds = source.make({key: settings[key] for key in settings.keys() - ENTRY_KEYS})
            usual = source.path.stem if source.path else next(iter(worlds.values())).name
            name = name or self._new_name(entry.get("name"), usual)
            if points.count(point) > 1:
                raise ValueError(f"{keys.named(name, point)} comes twice in the sweep.")
            self._jobs += len(worlds) * len(contenders)
            whole(self._jobs, "The number of algorithms times environments", high=MOST_JOBS)
            jobs = self._checked_jobs(worlds, contenders, settings)
            yield Scene(name, point, contenders, jobs, entry.get("runs", DEFAULT_RUNS), baseline)

    def _new_name(self, given: Any, usual: str) -> str:
        taken = {scene.entry for scene in self.scenes}
        if given is not None and keys.text(given, "name") in taken:
            raise ValueError(f"The name {given!r} is taken. Give each environment its own.")
        numbered = (f"{usual} {number}" for number in range(2, len(taken) + 2))
        return given or next(name for name in (usual, *numbered) if name not in taken)

    def _checked_jobs(
        self, worlds: Worlds, contenders: list[Contender], settings: dict[str, Any]
    ) -> dict[str | None, list[Job]]:
        options = {key: settings[key] for key in RULES if key in settings}
        rounds, jobs = options.pop("rounds", None), {}
        for test, world in worlds.items():
            try:
                rules = Rules.for_environment(world, _rounds(rounds, world), self.seed, **options)
                rules = rules if test is None else dataclasses.replace(rules, curves=False)
                jobs[test] = [Job(contender.algorithm, world, rules) for contender in contenders]
                for job in jobs[test]:
                    # Tests differ only in their numbers, which only the algorithm can object to.
                    job.match() if len(jobs) == 1 else started(job.algorithm, job.problem)
            except ValueError as error:
                raise ValueError(
                    ("" if test is None else f"test {test!r}: ") + str(error)
                ) from None
        return jobs


def _file_text(path: Path) -> str:
    whole(path.stat().st_size, "The size of a study's file, in bytes,", 0, MOST_FILE_BYTES)
    data = path.read_bytes()
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("A study is a TOML file, and TOML is saved as UTF-8 text.") from None


def _inheritable(given: dict[str, Any]) -> dict[str, Any]:
    """The keys that the top of the file may set for every environment, checked where they stand."""
    found = {key: given[key] for key in INHERITED if key in given}
    if "runs" in found:
        found["runs"] = whole(found["runs"], "runs", high=MOST_RUNS)
    if "algorithms" in found:
        found["algorithms"] = _contenders(keys.entries(found["algorithms"], "algorithms"))
    for key in found.keys() & {"rounds", "delay", "batch", "switches"}:
        for value in keys.entries(found[key], key):
            if (key, value) != ("rounds", "traffic"):
                whole(value, key, low=key in ("rounds", "batch"))
    return found


def _rounds(given: Any, world: Environment) -> Any:
    if isinstance(world, Counts) and given in (None, "traffic"):
        return world.traffic
    if given == "traffic":
        raise ValueError('rounds = "traffic" is for a file of counts. Give a number.')
    return given


def _contenders(entries: list[Any]) -> list[Contender]:
    found: list[Contender] = []
    for number, entry in enumerate(entries):
        with at(f"algorithms[{number}]"):
            found += _family(entry)
            whole(len(found), "The number of algorithms", high=MOST_ALGORITHMS)
            [(name, count)] = Counter(contender.name for contender in found).most_common(1)
            if count > 1:
                raise ValueError(f"{name} is listed twice.")
    return found


def _family(entry: Any) -> Iterator[Contender]:
    if not isinstance(entry, Mapping):
        algorithm = as_algorithm(entry)
        yield Contender(algorithm, algorithm.name, algorithm.name, {})
        return
    settings = keys.table(entry, "")
    if "name" not in settings:
        raise ValueError('name is missing. Write, say, { name = "exp3", rate = [0.01, 0.1] }.')
    kind: Any = Algorithm | ExpertAlgorithm
    cls: type = find(keys.text(settings.pop("name"), "name"), kind, "algorithm")
    fixed, points = keys.swept(settings, keys.single_valued(cls))
    for point in points:
        algorithm = as_algorithm(build(cls, fixed | point))
        yield Contender(algorithm, algorithm.name, keys.named(command_name(cls), fixed), point)


def _baseline(entry: dict[str, Any]) -> int:
    names = [contender.name for contender in entry["algorithms"]]
    if (given := entry.get("baseline", names[0])) in names:
        return names.index(given)
    try:
        return names.index(as_algorithm(given).name)
    except ValueError:
        raise unknown("baseline", given, names) from None

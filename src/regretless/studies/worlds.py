"""The environments that one entry of a study stands for."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from regretless.bandits.contract import MOST_ARMS
from regretless.base.checks import unknown, whole, within
from regretless.base.settings import build, find, parse
from regretless.files.sheet import Sheet, read_sheet
from regretless.simulation.counts import count_columns, rows_by_test
from regretless.simulation.environment import Environment
from regretless.simulation.files import read_environment, read_tests
from regretless.simulation.steady import Bernoulli, Gaussian
from regretless.studies.keys import check_keys, entries, parameters, single_valued, text

FILE_KEYS = parameters(read_environment)[1:]
TESTS_KEYS = parameters(read_tests)[1:]
SOURCES = ("means", "gap", "file", "type")

Worlds = dict[str | None, Environment]  # by test, or under None if there is just the one


class OneBest(Bernoulli):
    """Bernoulli arms that are all alike but for the last, whose rate is higher by `gap`.

    Args:
        arms: how many there are.
        gap: the best arm's lead.
        best: the best arm's rate. By default the two rates lie either side of one half.
    """

    def __init__(self, arms: int, gap: float, best: float | None = None) -> None:
        gap = within(gap, "gap", 0, 1)
        best = (1 + gap) / 2 if best is None else within(best, "best", gap, 1)
        super().__init__(
            np.append(np.full(whole(arms, "arms", 2, MOST_ARMS) - 1, best - gap), best)
        )


class Source:
    """What makes an entry's environments: a file, a class, or an environment ready made.

    Attributes:
        keys: the settings that it takes.
        single: those of them that take one value.
        path: its file, if it has one.
    """

    def __init__(self, entry: dict[str, Any], folder: Path, other_keys: Iterable[str]) -> None:
        self.path: Path | None = None
        self._maker: Any
        self.keys: list[str] = []
        self.single: list[str] = []
        if "file" in entry:
            self._maker, self.keys = self._sheet(entry["file"], folder), ["file", *FILE_KEYS]
            self.single = ["test"]
        elif isinstance(maker := _maker(entry, other_keys), Environment):
            self._maker, self.keys = maker, ["type"]
        else:
            self._maker, self.keys = maker, ["type", *parameters(maker)]
            self.single = single_valued(maker)

    def make(self, settings: dict[str, Any]) -> Worlds:
        settings = {key: value for key, value in settings.items() if key not in ("file", "type")}
        if isinstance(self._maker, Sheet):
            return _read(self._maker, settings)
        return {None: build(self._maker, settings) if callable(self._maker) else self._maker}

    def _sheet(self, file: Any, folder: Path) -> Sheet:
        if isinstance(file, str | Path):
            self.path = file = existing(folder / Path(file).expanduser())
        return read_sheet(file)


def existing(path: Path) -> Path:
    if path.is_file():
        return path
    beside = [other.name for other in path.parent.glob("*") if other.is_file()]
    advice = str(unknown("", path.name, beside)).rpartition("Did you mean")
    raise ValueError(f"There is no file {path}." + (" " + "".join(advice[1:])) * bool(advice[1]))


def _maker(entry: dict[str, Any], other_keys: Iterable[str]) -> Any:
    """The class of environment that `entry` names, or the environment itself."""
    kind: Any = Environment
    if isinstance(given := entry.get("type"), Environment):
        return given
    if isinstance(given, type) and issubclass(given, Environment):
        return given
    if given is not None:
        name = text(given, "type")
        return (parse if ":" in name else find)(name, kind, "environment")
    if "means" in entry:
        return Gaussian if "sigma" in entry else Bernoulli
    if "gap" in entry:
        return OneBest
    check_keys(entry, [*SOURCES, *other_keys, "arms", "sigma", "best", *FILE_KEYS])
    raise ValueError("Say what the environment is, with one of: means, arms and gap, file, type.")


def _read(sheet: Sheet, options: dict[str, Any]) -> Worlds:
    for key in options.keys() & {"arm_column", "trials", "successes", "test_column", "date"}:
        text(options[key], key)
    for key in options.keys() & {"arms", "ratings", "features"}:
        options[key] = [text(name, key) for name in entries(options[key], key)]
    if options.get("reward_range") == "none":
        options["reward_range"] = None
    for key in options.keys() & {"losses", "shuffle"}:
        if not isinstance(options[key], bool):
            raise ValueError(f"{key} must be true or false, not {options[key]!r}.")
    if (
        options.keys() <= set(TESTS_KEYS)
        and count_columns(sheet, options.get("trials"), options.get("successes"))
        and len(rows_by_test(sheet, options.get("test_column"))) > 1
    ):
        return dict(read_tests(sheet, **options).items())
    return {None: read_environment(sheet, **options)}

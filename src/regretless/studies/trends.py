"""How regret moves with each swept setting, and how fast it grows."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.studies.findings import Finding
from regretless.studies.keys import Point, named
from regretless.studies.statistics import Estimate

LATE_SHARE = 0.1  # of the rounds: growth within a run is fitted from there on


class Step(NamedTuple):
    value: Any
    regret: Estimate
    bound: float | None
    arms: int


class Sweep(NamedTuple):
    """One setting's effect on one entry of the file, with a line for each choice of all else."""

    entry: str
    setting: str
    family: str | None  # the algorithm whose setting it is, if it is not the environment's
    lines: dict[str, list[Step]]

    @property
    def title(self) -> str:
        return f"{self.entry}: {self.setting}" + (f" of {self.family}" if self.family else "")

    @property
    def size(self) -> str | None:
        """Whether it sweeps the number of "rounds" or of "arms"."""
        steps = next(iter(self.lines.values()))
        if self.family is None and self.setting == "rounds":
            return "rounds" if all(step.value != "traffic" for step in steps) else None
        is_one_world = self.family is None and self.setting != "test"  # tests are unrelated
        is_arms = is_one_world and len({step.arms for step in steps}) == len(steps)
        return "arms" if is_arms else None

    def sizes(self, steps: list[Step]) -> list[float]:
        return [step.value if self.size == "rounds" else step.arms for step in steps]


class Growth(NamedTuple):
    """The p for which mean regret is most like size**p, and the same for its bound."""

    environment: str
    algorithm: str
    over: str
    start: float
    end: float
    exponent: float | None
    margin: float | None
    bound_exponent: float | None


def sweeps(findings: Sequence[Finding]) -> list[Sweep]:
    found: dict[tuple[str, str, str | None], Any] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        scene = finding.scene
        arms = len(scene.first.environment.arms)
        for own, regret, bound in zip(
            scene.contenders, finding.regrets, finding.bounds, strict=True
        ):
            for key, value in scene.point.items():
                line = named(own.name, _without(scene.point, key))
                found[scene.entry, key, None][line].append(Step(value, regret, bound, arms))
            for key, value in own.point.items():
                line = named(named(own.family, _without(own.point, key)), scene.point)
                found[scene.entry, key, own.family][line].append(Step(value, regret, bound, arms))
    every = (Sweep(*key, dict(lines)) for key, lines in found.items())
    return [sweep for sweep in every if len(next(iter(sweep.lines.values()))) > 1]


def _without(point: Point, key: str) -> Point:
    return {other: value for other, value in point.items() if other != key}


def growths(findings: Sequence[Finding], swept: Sequence[Sweep]) -> Iterator[Growth]:
    """Over each sweep of rounds or arms, and within a run where rounds are not swept."""
    for sweep in swept:
        for line, steps in sweep.lines.items() if sweep.size else ():
            _, regrets, bounds, _ = zip(*steps, strict=True)
            yield Growth(
                sweep.entry, line, str(sweep.size), *fit(sweep.sizes(steps), regrets, bounds)
            )
    by_horizon = {sweep.entry for sweep in swept if sweep.size == "rounds"}
    for finding in findings:
        scene = finding.scene
        if scene.has_tests or scene.entry in by_horizon or scene.first.rules.rounds == 1:
            continue
        for own, result in zip(scene.contenders, finding.results[None], strict=True):
            assert result.course
            rounds, summary, bound, _, deviation, runs = result.course
            late = np.flatnonzero(rounds >= LATE_SHARE * rounds[-1])
            regrets = tuple(
                Estimate(mean, spread / math.sqrt(runs - 1) if runs > 1 else None, runs)
                for mean, spread in zip(summary["mean"][late], deviation[late], strict=True)
            )
            bounds = tuple(None if bound is None else bound[point] for point in late)
            fitted = fit(rounds[late].tolist(), regrets, bounds)
            yield Growth(scene.name, own.name, "rounds of a run", *fitted)


def fit(
    sizes: Sequence[float], regrets: Sequence[Estimate], bounds: Sequence[float | None]
) -> tuple[float, float, float | None, float | None, float | None]:
    """The range of sizes, then slopes on log scales: regret's, its margin, and the bound's.

    The points share their random draws, so the margin allows for any correlation between them.
    """
    offsets = np.log(sizes) - np.log(sizes).mean()
    weights = offsets / (offsets @ offsets)

    def slope(values: Sequence[float | None]) -> float | None:
        heights = np.array(values, float)
        return float(weights @ np.log(heights)) if (heights > 0).all() else None

    exponent, margin = slope([regret.mean for regret in regrets]), None
    if exponent is not None and regrets[0].margin is not None:
        margin = float(abs(weights) @ [(regret.margin or 0) / regret.mean for regret in regrets])
    return min(sizes), max(sizes), exponent, margin, slope(bounds)

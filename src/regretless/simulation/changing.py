"""Environments whose success rates move over time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless.bandits.contract import Turn
from regretless.base.arrays import Floats
from regretless.base.checks import finite_array, whole
from regretless.kernel import fma, shared
from regretless.simulation.environment import Environment, named_arms
from regretless.simulation.steady import Names, check_rates, toss


class _Phased(Environment):
    def __init__(
        self, means: ArrayLike, at: Sequence[int] | None, arms: Names, spare_rows: int
    ) -> None:
        self._rates = finite_array(means, "means", (None, None)).copy()
        check_rates(self._rates, "means")
        whole(len(self._rates), "The number of rows of means")
        self.arms = named_arms(arms, self._rates.shape[1])
        self._at = None if at is None else [whole(round, "A round in at") for round in at]
        count = len(self._rates) - spare_rows
        if self._at is not None and (len(self._at) != count or (np.diff(self._at) <= 0).any()):
            raise ValueError(f"at must list {count} rising rounds for these means, not {at}.")


class Switching(_Phased):
    """Bernoulli arms whose rates jump from one row of `means` to the next.

    Args:
        means: a row of rates for each phase.
        at: the round at which each phase after the first begins. By default they are equally long.
        arms: names for the arms.
    """

    def __init__(
        self, means: ArrayLike, at: Sequence[int] | None = None, arms: Names = None
    ) -> None:
        super().__init__(means, at, arms, spare_rows=1)

    def start(self, rounds: int) -> "Path":
        phases = len(self._rates)
        starts = self._at or [1 + rounds * phase // phases for phase in range(1, phases)]
        return _path([1, *starts], self._rates, np.zeros_like(self._rates))


class Drifting(_Phased):
    """Bernoulli arms whose rates move in straight lines through the rows of `means`.

    Args:
        means: a row of rates for each point on the way.
        at: the round of each point. By default they are evenly spread from the first to the last.
        arms: names for the arms.
    """

    def __init__(
        self, means: ArrayLike, at: Sequence[int] | None = None, arms: Names = None
    ) -> None:
        super().__init__(means, at, arms, spare_rows=0)

    def start(self, rounds: int) -> "Path":
        points = np.array(self._at or np.linspace(1, max(rounds, 2), len(self._rates)), float)
        slopes = np.diff(self._rates, axis=0) / np.diff(points)[:, None]
        still = np.zeros((1, len(self.arms)))
        rates = np.vstack([self._rates[:1], self._rates])
        return _path([0, *points], rates, np.vstack([still, slopes, still]))


class Path(NamedTuple):
    starts: Floats
    mean_losses: Floats  # by phase and arm, at the phase's start
    slopes: Floats

    def phase(self, round: int) -> int:
        low, high = 0, len(self.starts)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.starts[middle] <= round else (low, middle)
        return low

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        phase = self.phase(moment.round)
        elapsed = moment.round - self.starts[phase]
        return toss(
            moment, arm, fma(self.slopes[phase, arm], elapsed, self.mean_losses[phase, arm])
        )


def _path(starts: list[float], rates: Floats, slopes: Floats) -> Path:
    return Path(shared(starts), shared(1 - rates), shared(-slopes))

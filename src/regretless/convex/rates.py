"""Learning rates that change from round to round. A plain number is a constant rate."""

import math
from collections.abc import Callable

from regretless.base.checks import positive, within
from regretless.base.settings import Settings


class DecayingRate(Settings):
    """`scale / t**power` in round t, counted from 1."""

    scale: float = 1.0
    power: float = 0.5

    def __post_init__(self) -> None:
        positive(self.scale, "scale")
        within(self.power, "power", 0, 1)

    def __call__(self, round: int) -> float:
        return self.scale / math.pow(round, self.power)


class AdaptiveRate(Settings):
    """`scale / sqrt(offset + S)`, where S sums the squared dual norms of the gradients so far.

    With no `offset`, multiplying every loss by a constant changes no prediction.
    """

    scale: float = 1.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        positive(self.scale, "scale")
        within(self.offset, "offset", 0)


Rate = float | AdaptiveRate | Callable[[int], float]


def checked_rate(rate: Rate | None) -> Rate:
    if rate is None:
        return AdaptiveRate()
    return rate if isinstance(rate, AdaptiveRate) or callable(rate) else positive(rate, "rate")


def rate_at(rate: Rate, round: int, squares: float) -> float:
    """The rate in `round`. It is infinite only while every gradient has been 0."""
    if isinstance(rate, float):
        return rate
    if isinstance(rate, AdaptiveRate):
        total = rate.offset + squares
        return rate.scale / math.sqrt(total) if total else math.inf
    value = rate(round)
    if type(value) is float and 0 < value < math.inf:
        return value
    return positive(value, f"The rate of round {round}")

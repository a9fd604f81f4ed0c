"""Environments whose arms never change."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless.bandits.contract import Turn
from regretless.base.arrays import Floats
from regretless.base.checks import finite_array, positive, whole
from regretless.kernel import kernel, shared, truncate, uniform, where
from regretless.simulation.environment import Environment, named_arms

Names = Iterable[Hashable] | None


class Bernoulli(Environment):
    """Each arm pays 1 with its own probability, and otherwise 0.

    Args:
        means: the probabilities, as a list or as a dict by arm name.
        arms: names for the arms of a list.
    """

    means: Floats

    def __init__(self, means: ArrayLike | Mapping[Any, float], arms: Names = None) -> None:
        self.means, self.arms = _means_and_arms(means, arms)
        check_rates(self.means, "means")

    def start(self, rounds: int) -> "Coins":
        return Coins(shared(1 - self.means))


class Coins(NamedTuple):
    mean_losses: Floats

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        return toss(moment, arm, self.mean_losses[arm])


@kernel
def toss(moment: Turn, arm: int, mean_loss: float) -> tuple[float, float]:
    """A loss of 1 or 0, independent of the other arms', and its mean."""
    return where(moment.uniform(arm) < mean_loss, 1.0, 0.0), mean_loss


def check_rates(rates: Floats, name: str) -> None:
    if (outside := np.argwhere((rates < 0) | (rates > 1))).size:
        place = outside[0].tolist()
        raise ValueError(
            f"{name}{place} is {rates[tuple(place)]:g}, but a success rate lies from 0 to 1. "
            "Write 5% as 0.05; for other rewards, use Gaussian arms."
        )


class Gaussian(Environment):
    """Each arm pays a normal reward with its own mean, and the standard deviation `sigma`."""

    means: Floats
    sigma: float
    bounded = False

    def __init__(
        self, means: ArrayLike | Mapping[Any, float], sigma: float = 1, arms: Names = None
    ) -> None:
        self.means, self.arms = _means_and_arms(means, arms)
        self.sigma = positive(sigma, "sigma")
        if max(self.sigma, abs(self.means).max()) > 1e100:
            raise ValueError("means and sigma must be below 1e100, or their sums may overflow.")

    def start(self, rounds: int) -> "Bells":
        return Bells(shared(1 - self.means), self.sigma)


class Bells(NamedTuple):
    mean_losses: Floats
    sigma: float

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        mean_loss = self.mean_losses[arm]
        return mean_loss + self.sigma * moment.normal(arm), mean_loss


class Ratings(Environment):
    """Each arm pays one of its recorded ratings, drawn at random.

    Args:
        counts: a row for each arm, and a column for each rating, from worst to best. The worst
            pays 0, the best 1, and the others lie evenly between.
        arms: names for the arms.
    """

    means: Floats

    def __init__(self, counts: ArrayLike, arms: Names = None) -> None:
        table = finite_array(counts, "counts", (None, None))
        self.arms = named_arms(arms, len(table))
        whole(table.shape[1], "The number of ratings", low=2)
        if (bad := np.flatnonzero((table < 0).any(axis=1) | (table.sum(axis=1) == 0))).size:
            raise ValueError(f"The arm {self.arms[bad[0]]!r} has a negative count, or no ratings.")
        shares = table / table.sum(axis=1, keepdims=True)
        self.means = shares @ np.linspace(0, 1, table.shape[1])
        self._at_most = shares.cumsum(axis=1)[:, :-1]

    def start(self, rounds: int) -> "Dice":
        return Dice(shared(1 - self.means), shared(self._at_most))


class Dice(NamedTuple):
    mean_losses: Floats
    at_most: Floats  # by arm and rating: the chance of that rating or a worse one

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        draw, steps, missed = moment.uniform(arm), self.at_most.shape[1], 0.0
        for rating in range(steps):
            missed += where(draw < self.at_most[arm, rating], 1.0, 0.0)
        return missed / steps, self.mean_losses[arm]


class LowerBound(Environment):
    """The instance on which every algorithm pays at least min(sqrt(nT), T) / 20.

    All n arms pay 1 half of the time, but for one, drawn anew for each run, whose rate is higher
    by min(sqrt(n / T), 1) / 4 (Auer, Cesa-Bianchi, Freund and Schapire 2002).
    """

    def __init__(self, arms: int) -> None:
        self.arms = named_arms(None, whole(arms, "arms", low=2))

    def gaps(self, rounds: int) -> Floats:
        return np.sign(np.arange(len(self.arms))) * self._edge(rounds)

    def best_mean_loss(self, rounds: int) -> float:
        return 0.5 - self._edge(rounds)

    def start(self, rounds: int) -> "HiddenCoin":
        return HiddenCoin(len(self.arms), self._edge(rounds))

    def _edge(self, rounds: int) -> float:
        return min(math.sqrt(len(self.arms) / rounds), 1) / 4


class HiddenCoin(NamedTuple):
    arms: int
    edge: float

    def pull(self, moment: Turn, arm: int) -> tuple[float, float]:
        hidden = truncate(uniform(moment.key, 0) * self.arms)
        return toss(moment, arm, where(arm == hidden, 0.5 - self.edge, 0.5))


def _means_and_arms(means: Any, arms: Names) -> tuple[Floats, tuple[Hashable, ...]]:
    if hasattr(means, "items"):  # a dict, or a pandas series
        arms = list(means.keys()) if arms is None else arms
        means = [mean for _, mean in means.items()]
    values = finite_array(means, "means", (None,)).copy()
    return values, named_arms(arms, len(values))

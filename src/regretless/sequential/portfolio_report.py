"""The result of `portfolio`."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import listed
from regretless.base.output import PathLike
from regretless.base.reports import Grid, Report, figure
from regretless.files.writing import refuse_overwriting, write_sheet
from regretless.sequential.portfolio_market import Market

if TYPE_CHECKING:
    from regretless.plots.style import Plot

SHOWN_WEIGHT = 5e-4


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Portfolio(Report):
    """How an algorithm fared, from a wealth of 1, beside four baselines that pay the same costs.

    Attributes:
        weight_history: the weights held in each period, and then those for the next.
        log_wealth: the logarithm of wealth at the start and after each period.
        baseline_log_wealth: the same for each baseline.
        best_weights: those of the best rebalanced portfolio. With costs, the best found.
        turnover: the share of wealth bought or sold in an average period.
        regret: the log-wealth lost to the best rebalanced portfolio, both before costs.
        bound: what the algorithm's theorem allows `regret` to be; None if it has none.
    """

    algorithm: str
    market: Market
    cost: float
    weight_history: Floats
    log_wealth: Floats
    baseline_log_wealth: dict[str, Floats]
    best_asset: str
    best_weights: dict[str, float]
    turnover: float
    regret: float
    bound: float | None

    @property
    def wealth(self) -> float:
        """The final wealth."""
        return float(_wealth(self.log_wealth[-1]))

    @property
    def baselines(self) -> dict[str, float]:
        """The final wealth of `best_asset`, `buy_and_hold`, `uniform` and `best_rebalanced`."""
        return {name: float(_wealth(curve[-1])) for name, curve in self.baseline_log_wealth.items()}

    @property
    def weights(self) -> dict[str, float]:
        """The weights for the next period, by asset."""
        return dict(zip(self.market.names, self.weight_history[-1].tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        return {
            "algorithm": self.algorithm,
            "assets": self.market.names,
            "periods": len(self.market.relatives),
            "cost": self.cost,
            "wealth": _finite(self.wealth),
            "log_wealth": float(self.log_wealth[-1]),
            "baselines": {name: _finite(wealth) for name, wealth in self.baselines.items()},
            "best_asset": self.best_asset,
            "best_weights": self.best_weights,
            "weights": self.weights,
            "turnover": self.turnover,
            "regret": self.regret,
            "bound": self.bound,
        }

    def blocks(self) -> list[str | Grid]:
        periods, assets = self.market.relatives.shape
        costs = (
            f"paying {100 * self.cost:g}% of each trade" if self.cost else "with no trading costs"
        )
        rows = [
            [name, figure(float(_wealth(curve[-1])), 5), f"{_deepest_fall(curve):.1%}"]
            for name, curve in self._curves().items()
        ]
        promise = "it has no bound" if self.bound is None else f"its bound is {figure(self.bound)}"
        return [
            *([self.market.series.account("assets")] if self.market.series else []),
            f"Investing 1 in {_count(assets, 'asset')} for {_count(periods, 'period')}, {costs}:",
            Grid(["strategy", "final wealth", "deepest fall"], rows),
            f"Regret in log-wealth{', before costs,' if self.cost else ''} is "
            f"{figure(self.regret)}; {promise}. "
            f"An average period trades {self.turnover:.1%} of wealth.",
            f"Best rebalanced weights: {_largest_first(self.best_weights)}.",
            f"Weights for the next period: {_largest_first(self.weights)}.",
        ]

    def plot(self, path: PathLike | None = None) -> "Plot":
        """Draw wealth and weights over time, and save them if there is a `path`."""
        from regretless.plots.wealth import plot_wealth

        series = self.market.series
        times = series.timeline.times if series else None
        rows = slice(None) if times is None else slice(-len(times), None)
        curves = {name: curve[rows] for name, curve in self._curves().items()}
        return plot_wealth(times, curves, self.market.names, self.weight_history[rows], path)

    def write(self, path: PathLike) -> None:
        """Write a table of each date, the wealth then, and the weights to hold from then on."""
        series = self.market.series
        refuse_overwriting(path, series and series.sheet.origin)
        rows = slice(-len(series.values), None) if series else slice(None)
        columns = {"wealth": _wealth(self.log_wealth[rows])}
        for name, weights in zip(self.market.names, self.weight_history[rows].T, strict=True):
            columns[f"weight_{name}"] = weights
        write_sheet(path, (series.dates() if series else {}) | columns)

    def _curves(self) -> dict[str, Floats]:
        labels = {
            "best_rebalanced": "best rebalanced, in hindsight",
            "best_asset": f"best asset, in hindsight: {self.best_asset}",
            "uniform": "equal weights, rebalanced",
            "buy_and_hold": "equal weights, bought and held",
        }
        baselines = {label: self.baseline_log_wealth[name] for name, label in labels.items()}
        return {self.algorithm: self.log_wealth} | baselines


def _wealth(log_wealth: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(log_wealth)


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _deepest_fall(log_wealth: Floats) -> float:
    return 1 - math.exp(np.min(log_wealth - np.maximum.accumulate(log_wealth)))


def _largest_first(weights: dict[str, float]) -> str:
    least = min(SHOWN_WEIGHT, max(weights.values()))
    ranked = sorted(weights.items(), key=lambda item: -item[1])
    return listed(f"{name} {weight:.1%}" for name, weight in ranked if weight >= least)

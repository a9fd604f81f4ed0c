"""A portfolio's wealth beside its baselines, above the weights that it held."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from numpy.typing import NDArray

from regretless.base.arrays import Floats
from regretless.base.output import PathLike
from regretless.plots.style import COLORS, Plot, color, drawing

DRAWN_POINTS = 3000
LABEL_LENGTH = 44
# Beyond e to this power Matplotlib's logarithmic axis overflows.
LARGEST_LOG = 300


def plot_wealth(
    times: NDArray[np.datetime64] | None,
    log_wealth: Mapping[str, Floats],
    assets: Sequence[str],
    weights: Floats,
    path: PathLike | None = None,
) -> Plot:
    """The first curve is the algorithm's, and the second its target. Each row is one time."""
    rows = np.linspace(0, len(weights) - 1, min(len(weights), DRAWN_POINTS)).astype(int)
    places = rows if times is None else times[rows]
    with drawing(path, (9.5, 6.2)) as plot:
        above, below = plot.subplots(2, sharex=True, height_ratios=[3, 2])
        _draw_wealth(above, places, {name: curve[rows] for name, curve in log_wealth.items()})
        _draw_weights(below, places, assets, weights[rows])
        below.set_xmargin(0)
        above.set_xmargin(0)
        if times is None:
            below.set_xlabel("period")
            below.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        else:
            below.xaxis.set_major_formatter(
                dates.ConciseDateFormatter(below.xaxis.get_major_locator())  # type: ignore[no-untyped-call]
            )
    return plot


def _draw_wealth(axes: Axes, places: NDArray[Any], log_wealth: Mapping[str, Floats]) -> None:
    curves = np.array(list(log_wealth.values()))
    if np.abs(curves).max() > LARGEST_LOG:
        axes.set_title("Wealth, as a power of ten")
        curves /= math.log(10)
    else:
        is_wide = np.ptp(curves) > math.log(5)
        axes.set_title("Wealth, from 1" + (" (logarithmic scale)" if is_wide else ""))
        curves = np.exp(curves)
        if is_wide:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(ticker.NullFormatter())
            if curves.max() < 300 * curves.min():
                axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    lines = axes.plot(places, curves.T, linewidth=1.1)
    lines[0].set(linewidth=2.0, zorder=3)
    lines[1].set(linestyle=(0, (4, 2)), zorder=2.5)  # it often coincides with the next
    _legend(axes, lines, list(log_wealth))


def _draw_weights(axes: Axes, places: NDArray[Any], assets: Sequence[str], weights: Floats) -> None:
    heaviest = np.argsort(-weights.mean(axis=0), kind="stable")[: len(COLORS)]
    layers, names = list(weights.T[heaviest]), [assets[i] for i in heaviest]
    colors = [color(i) for i in range(len(names))]
    if len(assets) > len(names):
        layers.append(1 - np.sum(layers, axis=0))
        names.append(f"{len(assets) - len(names):,} more")
        colors.append("#CCCCCC")
    bands = axes.stackplot(places, layers, colors=colors, linewidth=0, alpha=0.85)
    axes.set_title("Weights")
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    _legend(axes, bands[::-1], names[::-1])


def _legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    labels = [name if len(name) <= LABEL_LENGTH else f"{name[:LABEL_LENGTH]}…" for name in names]
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize="small")

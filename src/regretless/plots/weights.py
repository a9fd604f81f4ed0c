"""Weights over time, and what they gained."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from numpy.typing import NDArray

from regretless.base.arrays import Floats, Ints
from regretless.base.output import PathLike
from regretless.plots.style import COLORS, GREY, Plot, color, drawing

MOST_POINTS = 1500
LONGEST_NAME = 28
OTHERS = "#CCCCCC"


def draw_combination(
    names: Sequence[str],
    when: NDArray[Any],
    weights: Floats,
    scored: NDArray[Any],
    losses: tuple[Floats, Floats, Floats] | None,
    title: str,
    loss: str,
    path: PathLike | None,
) -> Plot:
    """Stacked weights, above running totals of loss.

    `losses` are those of the combination, the plain mean and each expert at the times `scored`,
    less the best fixed mix's.
    """
    with drawing(path, (9, 7 if losses else 4)) as plot:
        panels = plot.subplots(2 if losses else 1, sharex=True, squeeze=False)[:, 0]
        named = stack_weights(panels[0], names, when, weights)
        panels[0].set_title(title)
        if losses:
            _draw_totals(panels[1], scored, *losses, named)
            panels[1].set_title(
                f"Cumulative {loss} loss beyond the best fixed mix; lower is better"
            )
        if when.dtype.kind == "M":
            panels[-1].xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
            panels[-1].xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        else:
            panels[-1].set_xlabel("row")
    return plot


def stack_weights(axes: Axes, names: Sequence[str], when: NDArray[Any], weights: Floats) -> Ints:
    """Draw each column's share over time. Returns the heaviest, which have colours of their own."""
    starts = np.arange(0, len(when), len(when) // MOST_POINTS + 1)
    shares = np.add.reduceat(np.nan_to_num(weights), starts)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
    named = np.sort(np.argsort(-shares.sum(axis=0), kind="stable")[: len(COLORS)])
    bands = list(shares[:, named].T)
    labels = [_shortened(names[column]) for column in named]
    if len(named) < len(names):
        bands.append(np.delete(shares, named, axis=1).sum(axis=1))
        labels.append(f"{len(names) - len(named):,} others")
    areas = axes.stackplot(when[starts], bands, colors=[*COLORS, OTHERS], linewidth=0, step="mid")
    axes.set(ylim=(0, 1), ylabel="weight", xmargin=0)
    axes.legend(areas[::-1], labels[::-1], loc="upper left", bbox_to_anchor=(1, 1))
    return named


def _draw_totals(
    axes: Axes, when: NDArray[Any], combined: Floats, mean: Floats, experts: Floats, named: Ints
) -> None:
    points = np.unique(np.linspace(0, len(when) - 1, MOST_POINTS).astype(int))
    ours, plain, each = (losses.cumsum(axis=0)[points] for losses in (combined, mean, experts))
    for rank, column in enumerate(named):
        axes.plot(when[points], each[:, column], color=color(rank), linewidth=1.2)
    axes.plot(when[points], ours, color="black", linewidth=2.4, label="combined")
    axes.plot(when[points], plain, color=GREY, linestyle="--", label="plain mean")
    axes.axhline(0, color=GREY, linewidth=1, linestyle=":", label="best fixed mix")
    # A poor expert runs off the top, so as not to flatten the lines that matter.
    close = np.concatenate([ours, plain, each.min(axis=1), [0.0]])
    if margin := np.ptp(close):
        axes.set_ylim(close.min() - 0.1 * margin, close.max() + 0.6 * margin)
    axes.set(ylabel="extra loss", xmargin=0)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"

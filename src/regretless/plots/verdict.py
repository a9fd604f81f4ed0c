"""The bounds of a verdict as they narrow."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.output import PathLike
from regretless.plots.style import GREY, Plot, color, drawing


def plot_bounds(
    decisions: Ints,
    bounds: Mapping[str, tuple[Floats, Floats]],
    *,
    leader: str,
    unit: str,
    decided_at: int | None,
    title: str,
    path: PathLike | None,
) -> Plot:
    """One band for each rival: the low and high bounds on `leader`'s lead over it."""
    with drawing(path) as plot:
        axes = plot.subplots()
        for index, (rival, (low, high)) in enumerate(bounds.items()):
            axes.fill_between(decisions, low, high, color=color(index), alpha=0.12, linewidth=0)
            axes.plot(decisions, low, color=color(index), label=f"over {rival}")
            axes.plot(decisions, high, color=color(index), linewidth=0.8)
        axes.axhline(0, color="black", linewidth=1)
        if decided_at:
            axes.axvline(decided_at, color=GREY, linestyle="--", label=f"decided at {decided_at:,}")
        # The first bounds span the whole reward range, and would flatten all the later ones.
        later = np.array(list(bounds.values()))[:, :, len(decisions) // 8 :]
        bottom, top = min(later.min(), 0), max(later.max(), 0)
        margin = 0.1 * (top - bottom)
        axes.set(xlim=(0, decisions[-1]), ylim=(bottom - margin, top + margin))
        axes.set(xlabel="decisions", ylabel=f"bounds on the lead of {leader} ({unit})")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set_title(textwrap.fill(title, 76))
        plot.legend(loc="outside lower center", ncols=4)
    return plot


def plot_options(
    options: Mapping[str, Sequence[tuple[float, int | None, float]]],
    rounds: int,
    path: PathLike | None,
) -> Plot:
    """For each algorithm, points of (share of exploration, median decisions, cost)."""
    with drawing(path) as plot:
        axes = plot.subplots()
        for index, (algorithm, points) in enumerate(options.items()):
            places = [(median or rounds, cost) for _, median, cost in points]
            axes.plot(*zip(*places, strict=True), color=color(index), label=algorithm)
            for place, (explore, median, _) in zip(places, points, strict=True):
                axes.plot(*place, "o" if median else ">", color=color(index))
                label = f"{explore:g}" if median else f"{explore:g}, or later"
                axes.annotate(
                    label, place, (4, -13), textcoords="offset points", color=color(index)
                )
        axes.margins(0.15)
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=min(axes.get_ylim()[0], 0))
        axes.set(xlabel="median decisions until a verdict", ylabel="reward given up until then")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set_title("The time and cost of a verdict, by share of forced exploration")
        plot.legend(loc="outside lower center", ncols=4)
    return plot

"""Regret over time."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from regretless.base.arrays import Floats, Ints
from regretless.base.output import PathLike
from regretless.base.reports import figure
from regretless.plots.style import GREY, Plot, color, drawing


class Curve(NamedTuple):
    name: str
    mean: Floats
    low: Floats
    high: Floats
    bound: Floats | None = None
    draws_bound: bool = True  # a bound that says nothing is only listed


def plot_regret(
    rounds: Ints,
    curves: Sequence[Curve],
    title: str,
    label: str = "regret",
    lower_bound: float | None = None,
    path: PathLike | None = None,
) -> Plot:
    with drawing(path, size=(9.5, 5)) as plot:
        axes = plot.subplots()
        draw_curves(axes, rounds, curves)
        if lower_bound is not None:
            name = f"worst-case lower bound: {figure(lower_bound)}"
            axes.plot(rounds[-1], lower_bound, "<", color=GREY, clip_on=False, label=name)
        axes.set(title=title, ylabel=f"{label}: mean, and 5% to 95% of runs")
        axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize="small", labelspacing=0.9)
    return plot


def draw_curves(axes: Axes, rounds: Ints, curves: Sequence[Curve]) -> None:
    ceiling = _ceiling(curves)
    for index, curve in enumerate(curves):
        shade, label = color(index), f"{curve.name}: {figure(curve.mean[-1])}"
        if ceiling is not None and curve.mean[-1] > ceiling:
            label += " (off the scale)"
        if curve.bound is not None:
            status = "dashed" if curve.draws_bound else "worse than random"
            label += f"\nbound {figure(curve.bound[-1])} ({status})"
            if curve.draws_bound:
                axes.plot(rounds, curve.bound, "--", color=shade, linewidth=1.1)
        axes.fill_between(rounds, curve.low, curve.high, color=shade, alpha=0.18, linewidth=0)
        axes.plot(rounds, curve.mean, color=shade, label=label)
    axes.set(xlabel="round", xlim=(0, rounds[-1]))
    axes.set_ylim(min(0, *(curve.low.min() for curve in curves)), ceiling)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))


def _ceiling(curves: Sequence[Curve]) -> float | None:
    """Where to cut the axis so that one far worse curve, such as an even split, flattens none."""
    *others, worst = sorted(curves, key=lambda curve: curve.mean[-1])
    bounds = [c.bound[-1] for c in curves if c.bound is not None and c.draws_bound]
    reach = max([*(curve.high.max() for curve in others), *bounds], default=0)
    return 1.1 * reach if len(others) > 1 and worst.mean[-1] > 2 * reach > 0 else None

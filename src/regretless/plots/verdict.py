"""The bounds of a verdict as they narrow."""

import textwrap
from collections.abc import Mapping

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

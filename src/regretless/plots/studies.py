"""A study's figures: paired differences, sweeps, and the spread over many tests."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from regretless.base.arrays import Floats
from regretless.base.output import replacing
from regretless.plots.style import COLORS, GREY, STYLE, Plot, color, drawing

WIDTH = 9.5
PANELS_IN_A_ROW = 3
MARKERS = "osD^v"
MOST_TICKS = 10
AS_TEXT: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42}  # and not as outlines
NUMBERS = "{x:,.10g}"


class Line(NamedTuple):
    name: str
    values: Sequence[Any]  # numbers, or words
    means: Sequence[float]
    margins: Sequence[float]
    bounds: Sequence[float] | None = None


def save_for_print(plot: Plot, svg: Path, pdf: Path) -> str:
    """Save `plot` in both forms, the same bytes each time, and return the SVG."""
    with matplotlib.rc_context(STYLE | AS_TEXT), io.StringIO() as text:
        plot.savefig(text, format="svg", metadata={"Date": None})
        plot.set_layout_engine(None)  # it is laid out now, which takes as long as drawing
        with replacing(pdf) as draft:
            plot.savefig(draft, metadata={"CreationDate": None})
        with replacing(svg) as draft:
            draft.write_text(text.getvalue(), encoding="utf-8")
        return text.getvalue()


def plot_differences(panels: Sequence[Line], baseline: int) -> Plot:
    """A panel for each line, whose values name the algorithms."""
    names, columns = panels[0].values, min(len(panels), PANELS_IN_A_ROW)
    rows = math.ceil(len(panels) / columns)
    with drawing(None, (WIDTH, 0.4 + rows * (0.8 + 0.28 * len(names)))) as plot:
        grid = plot.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for axes, panel in zip(grid, panels, strict=False):
            axes.axvline(0, color=GREY, linewidth=1)
            for row, (mean, margin) in enumerate(zip(panel.means, panel.margins, strict=True)):
                fill = "white" if row == baseline else color(row)
                axes.errorbar(mean, row, xerr=margin, fmt="o", color=color(row), mfc=fill, ms=5)
            axes.set_title(textwrap.fill(panel.name, 90 // columns), fontsize="medium")
            axes.xaxis.set_major_formatter(StrMethodFormatter(NUMBERS))
            axes.locator_params(axis="x", nbins=9 // columns + 1)
        for axes in grid[len(panels) :]:
            axes.remove()
        grid[0].set_yticks(range(len(names)), names)
        grid[0].set_ylim(len(names) - 0.5, -0.5)
        label = f"regret minus that of {names[baseline]}: mean and 95% interval"
        plot.supxlabel(label, fontsize="medium")
    return plot


def plot_sweep(lines: Sequence[Line], title: str, setting: str, is_growth: bool) -> Plot:
    """Mean regret against a setting. Growth is drawn on log scales, beside the bounds."""
    values = lines[0].values
    is_number = not any(isinstance(value, str) for value in values)
    with drawing(None, (WIDTH, max(4.6, 0.22 * len(lines)))) as plot:
        axes, handles = plot.subplots(), []
        for index, line in enumerate(lines):
            order = np.argsort(line.values) if is_number else np.arange(len(line.values))
            places = np.array(line.values)[order] if is_number else order
            means, margins = np.array(line.means)[order], np.array(line.margins)[order]
            style = MARKERS[index // len(COLORS) % len(MARKERS)] + "-"
            handles.append(
                axes.errorbar(places, means, margins, fmt=style, color=color(index), ms=4)
            )
            if is_growth and line.bounds:
                axes.plot(places, np.array(line.bounds)[order], "--", color=color(index), lw=1.1)
        if is_number and min(values) > 0 and (is_growth or max(values) >= 10 * min(values)):
            axes.set_xscale("log")
        if is_growth and min(min(line.means) for line in lines) > 0:
            axes.set_yscale("log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(StrMethodFormatter(NUMBERS))
        if not is_number:
            axes.set_xticks(range(len(values)), values)
        elif len(values) <= MOST_TICKS:
            axes.set_xticks(sorted(values))
            axes.xaxis.set_minor_formatter(NullFormatter())
        label = "mean regret, and its 95% interval" + "; bounds are dashed" * is_growth
        axes.set(title=title, xlabel=setting, ylabel=label)
        names = [line.name for line in lines]
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.02, 1), fontsize="small")
    return plot


def plot_shares(shares: Mapping[str, Floats], title: str) -> Plot:
    """For each algorithm, in how many tests it gets at least so far towards the best arm."""
    levels = np.linspace(0, 1, 201)
    with drawing(None, (WIDTH, 4.6)) as plot:
        axes = plot.subplots()
        lines = [axes.plot(np.quantile(row, levels), 1 - levels)[0] for row in shares.values()]
        axes.set(
            title=title,
            xlabel="share of the way from an even split to the best arm",
            ylabel="tests that get at least so far",
            xlim=(max(axes.get_xlim()[0], -0.25), 1),
            ylim=(0, 1.01),
        )
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(lines, shares, loc="upper left", bbox_to_anchor=(1.02, 1), fontsize="small")
    return plot

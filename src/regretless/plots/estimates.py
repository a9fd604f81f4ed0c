"""Estimates with their intervals, a row for each policy."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from regretless.base.output import PathLike
from regretless.plots.style import GREY, Plot, color, drawing

Interval = tuple[float | None, float, float]


def plot_estimates(
    estimates: Mapping[str, Mapping[str, Interval]],
    differences: Mapping[str, Interval],
    *,
    series: Sequence[str],
    logged_mean: float,
    interval: str,
    warning: str | None,
    path: PathLike | None,
) -> Plot:
    """`estimates` is by policy and then estimator. `differences` are from the first policy."""
    policies = list(estimates)
    with drawing(path, (9, 2.2 + 0.8 * len(policies))) as plot:
        ratios = [3, 2] if differences else [1]
        left, *right = plot.subplots(
            1, len(ratios), sharey=True, squeeze=False, width_ratios=ratios
        )[0]
        labelled = set()
        for row, by_estimator in enumerate(estimates.values()):
            for place, (name, estimate) in enumerate(by_estimator.items()):
                height = row + 0.17 * (place - (len(by_estimator) - 1) / 2)
                shade = color(series.index(name) if name in series else len(series))
                _bar(left, height, estimate, shade, None if name in labelled else name)
                labelled.add(name)
        left.axvline(logged_mean, color=GREY, linestyle="--", linewidth=1, label="as logged")
        left.set_yticks(range(len(policies)), [textwrap.fill(name, 24) for name in policies])
        left.set(ylim=(len(policies) - 0.5, -0.5), xlabel=f"mean reward, with its {interval}")
        for axes in right:
            for policy, estimate in differences.items():
                _bar(axes, policies.index(policy), estimate, "black", None)
            axes.axvline(0, color=GREY, linewidth=1)
            axes.set_xlabel(textwrap.fill(f"paired lead over {policies[0]}", 36))
        for axes in (left, *right):
            axes.grid(False, axis="y")
        title = textwrap.fill(warning or "What each policy would have earned", 95)
        plot.suptitle(title, x=0.01, ha="left")
        plot.legend(loc="outside lower center", ncols=3)
    return plot


def _bar(axes: Axes, height: float, estimate: Interval, shade: str, label: str | None) -> None:
    value, low, high = estimate
    axes.plot([low, high], [height, height], color=shade, label=label)
    if value is not None:
        axes.plot(value, height, "o", color=shade, markersize=5)

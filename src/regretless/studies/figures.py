"""A study's findings, put into figures. Importing this loads Matplotlib."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from regretless.plots.regret import Curve, plot_regret
from regretless.plots.studies import Line, plot_differences, plot_shares, plot_sweep
from regretless.plots.style import Plot
from regretless.studies.earnings import Earnings
from regretless.studies.findings import Finding
from regretless.studies.keys import spelled
from regretless.studies.statistics import Estimate
from regretless.studies.trends import Sweep


def regret_figure(finding: Finding) -> Plot:
    scene, curves = finding.scene, []
    for contender, result in zip(scene.contenders, finding.results[None], strict=True):
        assert result.course
        rounds, summary, bound, is_useful, _, runs = result.course
        mean, low, high = summary["mean"], summary["p05"], summary["p95"]
        curves.append(Curve(contender.name, mean, low, high, bound, is_useful))
    title = scene.name + f": the first {runs:,} runs" * (runs < scene.runs)
    plot = plot_regret(rounds, curves, title, f"{scene.first.rules.regret} regret")
    plot.set_figheight(max(plot.get_figheight(), 0.45 * len(curves)))  # room for the legend
    return plot


def shares_figure(finding: Finding, earned: Earnings) -> Plot:
    names = (contender.name for contender in finding.scene.contenders)
    return plot_shares(dict(zip(names, earned.shares, strict=True)), finding.scene.name)


def differences_figure(findings: Sequence[Finding]) -> Plot:
    scene = findings[0].scene
    names = [contender.name for contender in scene.contenders]
    panels = [_line(finding.scene.name, names, finding.from_baseline) for finding in findings]
    return plot_differences(panels, scene.baseline)


def sweep_figure(sweep: Sweep) -> Plot:
    lines = []
    for name, steps in sweep.lines.items():
        values: Sequence[Any] = sweep.sizes(steps) if sweep.size else [s.value for s in steps]
        if not all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
            values = [spelled(value) for value in values]
        bounds = [step.bound for step in steps if step.bound]
        line = _line(name, values, [step.regret for step in steps])
        lines.append(line._replace(bounds=bounds if len(bounds) == len(steps) else None))
    return plot_sweep(lines, sweep.title, sweep.size or sweep.setting, bool(sweep.size))


def _line(name: str, values: Sequence[Any], estimates: Sequence[Estimate]) -> Line:
    margins = [estimate.margin or 0.0 for estimate in estimates]
    return Line(name, values, [estimate.mean for estimate in estimates], margins)

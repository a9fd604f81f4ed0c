"""What a study found."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import unknown
from regretless.base.reports import Grid, Report, figure
from regretless.studies import trends
from regretless.studies.design import Design
from regretless.studies.earnings import Earnings, earnings
from regretless.studies.findings import Finding
from regretless.studies.folder import Folder
from regretless.studies.keys import spelled
from regretless.studies.ledger import Ledger
from regretless.studies.statistics import Estimate

Row = dict[str, Any]

MOST_NOTES = 5  # of one scene


class Study(Report):
    """The result of `study`.

    Attributes:
        folder: where it is stored.
        report: its HTML page.
        played: how many runs were played this time, over all algorithms and environments.
        reused: how many were found stored.
    """

    def __init__(
        self, design: Design, findings: list[Finding], ledger: Ledger, folder: Folder
    ) -> None:
        self.design, self.findings = design, findings
        self.folder, self.report = folder.path, folder.path / "report.html"
        self.played, self.reused = ledger.played, max(ledger.runs - ledger.played, 0)
        self.sweeps = trends.sweeps(findings)
        self.growths = list(trends.growths(findings, self.sweeps))
        self.earnings = {found: earnings(found) for found in findings if found.scene.has_tests}

    @functools.cached_property
    def results(self) -> list[Row]:
        """For each environment and then each algorithm: what `simulate` gives, as plain data."""
        return [
            {
                "environment": finding.scene.label(test),
                "algorithm": contender.name,
                "rounds": result.job.rules.rounds,
                "runs": finding.scene.runs,
                **result.to_dict(),
            }
            for finding in self.findings
            for test, row in finding.results.items()
            for contender, result in zip(finding.scene.contenders, row, strict=True)
        ]

    def regrets(self, environment: str, algorithm: str) -> Floats:
        """Each run's final regret, read from the folder. Runs are paired across algorithms."""
        rows = {
            finding.scene.label(test): (finding, jobs)
            for finding in self.findings
            for test, jobs in finding.scene.jobs.items()
        }
        if environment not in rows:
            raise unknown("environment", environment, rows)
        finding, jobs = rows[environment]
        if algorithm not in (names := [contender.name for contender in finding.scene.contenders]):
            raise unknown("algorithm", algorithm, names)
        return np.concatenate(list(finding.finals(jobs[names.index(algorithm)])))

    def to_dict(self) -> dict[str, Any]:
        return {
            "title": self.design.title,
            "seed": self.design.seed,
            "results": self.results,
            **self.summaries(),
            "played": self.played,
            "reused": self.reused,
            "report": str(self.report),
        }

    def summaries(self) -> dict[str, list[Row]]:
        """The tables that are drawn from the results, by name."""
        return {
            "differences": list(self._differences()),
            "totals": list(self._totals()),
            "sensitivity": list(self._sensitivity()),
            "growth": [growth._asdict() for growth in self.growths],
        }

    def _differences(self) -> Iterator[Row]:
        for finding in self.findings:
            names = [contender.name for contender in finding.scene.contenders]
            for own, row in enumerate(finding.differences):
                for other in range(own):
                    pair = {"algorithm": names[own], "minus": names[other]}
                    yield {"environment": finding.scene.name, **pair, **row[other].to_dict()}

    def _totals(self) -> Iterator[Row]:
        for finding, earned in self.earnings.items():
            for number, contender in enumerate(finding.scene.contenders):
                yield {
                    "environment": finding.scene.name,
                    "algorithm": contender.name,
                    "tests": len(finding.results),
                    "successes": float(earned.successes[number]),
                    "lift": earned.lift(number),
                    "wins": float(earned.wins[number]),
                    **_prefixed(finding.regrets[number]),
                }

    def _sensitivity(self) -> Iterator[Row]:
        for sweep in self.sweeps:
            for line, steps in sweep.lines.items():
                for step in steps:
                    place = {"setting": sweep.setting, "value": spelled(step.value)}
                    row = {"environment": sweep.entry, "algorithm": line, **place}
                    yield {**row, **_prefixed(step.regret), "bound": step.bound}

    def blocks(self) -> Sequence[str | Grid]:
        blocks: list[str | Grid] = [f"{self.design.title}, seed {self.design.seed}."]
        for finding in self.findings:
            blocks += [f"{finding.scene.name}: {self.caption(finding)}", self.grid(finding)]
            blocks += self.notes(finding)
        runs = f"Played {self.played:,} runs, and found {self.reused:,} stored."
        return [*blocks, f"{runs} The report is {self.report}"]

    def caption(self, finding: Finding) -> str:
        scene, earned = finding.scene, self.earnings.get(finding)
        rules, runs = scene.first.rules, f"{scene.runs:,} run{'s' * (scene.runs > 1)}"
        size = (
            f"{len(scene.jobs):,} tests, {runs} of {earned.rounds:,} rounds in all"
            if earned
            else f"{len(scene.first.environment.arms):,} arms, {runs} of {rules.rounds:,} rounds"
        )
        return (
            size
            + f", rewards {rules.delay:,} rounds late" * bool(rules.delay)
            + f", in batches of {rules.batch:,}" * (rules.batch > 1)
            + f". Regret is {rules.regret}"
            + f", with {rules.switches:,} switches allowed" * bool(rules.switches)
            + "; ± gives a 95% interval."
        )

    def grid(self, finding: Finding) -> Grid:
        scene, earned = finding.scene, self.earnings.get(finding)
        further = (
            ["successes", "over even split", "tests won"] if earned else ["5%", "95%", "bound"]
        )
        rows = [
            [
                contender.name,
                with_margin(finding.regrets[number]),
                "" if number == scene.baseline else with_margin(finding.from_baseline[number]),
                *(_earned(earned, number) if earned else _spread(finding, number)),
            ]
            for number, contender in enumerate(scene.contenders)
        ]
        baseline = scene.contenders[scene.baseline].name
        return Grid(["algorithm", "regret", f"minus {baseline}", *further], rows)

    def notes(self, finding: Finding) -> list[str]:
        jobs = [job for row in finding.scene.jobs.values() for job in row]
        said = (note for job in jobs for note in job.algorithm.notes(job.problem))
        notes = list(dict.fromkeys([*jobs[0].environment.remarks, *said]))
        more = len(notes) - MOST_NOTES
        return notes[:MOST_NOTES] + [f"There are {more:,} more such notes."] * (more > 0)


def with_margin(estimate: Estimate) -> str:
    margin = estimate.margin
    return figure(estimate.mean) + ("" if margin is None else f" ± {figure(margin, 2)}")


def _prefixed(regret: Estimate) -> Row:
    return {f"regret_{name}": value for name, value in regret.to_dict().items()}


def _spread(finding: Finding, contender: int) -> list[str]:
    result = finding.results[None][contender]
    return [
        figure(result.percentiles["p05"]),
        figure(result.percentiles["p95"]),
        figure(result.bound),
    ]


def _earned(earned: Earnings, contender: int) -> list[str]:
    lift = earned.lift(contender)
    shown = "-" if lift is None else f"{lift:+z.1%}"
    return [figure(earned.successes[contender]), shown, f"{earned.wins[contender]:.0%}"]

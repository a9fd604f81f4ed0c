"""A study's page, with its figures and tables as files beside it."""

import base64
import itertools
import re
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from regretless.base.reports import Grid, figure
from regretless.files.writing import write_sheet
from regretless.studies.findings import Finding
from regretless.studies.folder import Folder, write_text
from regretless.studies.result import Row, Study
from regretless.studies.trends import Growth

if TYPE_CHECKING:
    from regretless.plots.style import Plot

MOST_DRAWN = 24  # scenes of one entry: the tables hold them all
LONGEST_FILE_NAME = 60


class Heading(NamedTuple):
    text: str


class Picture(NamedTuple):
    description: str
    name: str
    data: str


Block = str | Heading | Grid | Picture


def write_report(study: Study, folder: Folder) -> None:
    import jinja2

    page = _Page(study, folder)
    sections = page.sections()
    page.write_tables()
    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    tables = [path.name for path in page.written if path.suffix == ".csv"]
    text = template.render(
        design=study.design, record=folder.record, sections=sections, tables=tables
    )
    write_text(study.report, text)
    folder.keep_only(page.written)


class _Page:
    def __init__(self, study: Study, folder: Folder) -> None:
        from regretless.studies import figures

        self._study, self._folder, self._figures = study, folder, figures
        self.written: list[Path] = []

    def sections(self) -> list[tuple[str, list[Block]]]:
        by_entry = itertools.groupby(self._study.findings, lambda finding: finding.scene.entry)
        sections = [(entry, list(self._entry(list(findings)))) for entry, findings in by_entry]
        sections += [("Sensitivity", list(self._sensitivity())), ("Growth", list(self._growth()))]
        return [(title, blocks) for title, blocks in sections if blocks]

    def _entry(self, findings: list[Finding]) -> Iterator[Block]:
        study, drawn = self._study, findings[:MOST_DRAWN]
        for finding in findings:
            name, earned = finding.scene.name, study.earnings.get(finding)
            if finding.scene.point:
                yield Heading(name)
            yield study.caption(finding)
            yield study.grid(finding)
            yield from study.notes(finding)
            if earned:
                yield (
                    f"An even split earns {figure(earned.even)} successes, and the best arm of "
                    f"each test {figure(earned.best)}. The observed rates are taken as true. That "
                    "overstates the differences between arms, and so what any algorithm gains."
                )
            if finding in drawn and not earned:
                yield self._saved(self._figures.regret_figure(finding), "regret", name)
            elif finding in drawn and earned and earned.shares.size:
                yield self._saved(self._figures.shares_figure(finding, earned), "tests", name)
        if len(drawn) < len(findings):
            yield f"Only the first {MOST_DRAWN} of these are drawn."
        if len((scene := findings[0].scene).contenders) > 1:
            yield Heading("Paired differences")
            yield (
                "In each run, all algorithms face the same rewards. Left of the line is better. "
                "Each interval holds by itself, with no allowance for how many there are."
            )
            yield self._saved(self._figures.differences_figure(drawn), "differences", scene.entry)

    def _sensitivity(self) -> Iterator[Block]:
        for sweep in self._study.sweeps:
            if not sweep.size:
                yield self._saved(self._figures.sweep_figure(sweep), "sensitivity", sweep.title)

    def _growth(self) -> Iterator[Block]:
        if not self._study.growths:
            return
        yield (
            "The power of the rounds or arms that fits mean regret best, beside the power that "
            "fits the algorithm's proved bound over the same range. In rounds, 1 is linear, 0.5 is "
            "a square root, and a logarithm gives 1 / ln(rounds), about 0.1. On its worst world, "
            "no algorithm does better than 0.5 in either."
        )
        header = ["environment", "algorithm", "growth in", "from", "to", "fitted", "theory"]
        yield Grid(header, [_growth_row(growth) for growth in self._study.growths], labels=3)
        for sweep in self._study.sweeps:
            if sweep.size:
                yield self._saved(self._figures.sweep_figure(sweep), "growth", sweep.title)

    def _saved(self, plot: "Plot", kind: str, title: str) -> Picture:
        from regretless.plots.studies import save_for_print

        stem = "-".join([kind, *re.findall(r"[^\W_]+", title.lower())])[:LONGEST_FILE_NAME]
        taken = {path.stem for path in self.written}
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        name = next(name for name in names if name not in taken)
        paths = [self._folder.output("figures", name + suffix) for suffix in (".svg", ".pdf")]
        self.written += paths
        image = base64.b64encode(save_for_print(plot, *paths).encode()).decode()
        return Picture(f"{kind.capitalize()}: {title}", name, image)

    def write_tables(self) -> None:
        results = self._study.results
        tables = {
            "results": list(map(_result_row, results)),
            "curves": list(self._curve_rows()),
            **self._study.summaries(),
        }
        for name, rows in tables.items():
            if rows:
                self.written.append(path := self._folder.output("tables", f"{name}.csv"))
                write_sheet(path, {column: [row[column] for row in rows] for column in rows[0]})

    def _curve_rows(self) -> Iterator[Row]:
        for finding in self._study.findings:
            results = finding.results.get(None, [])
            for contender, result in zip(finding.scene.contenders, results, strict=False):
                assert result.course
                rounds, summary, bound, *_ = result.course
                for point, round in enumerate(rounds.tolist()):
                    yield {
                        "environment": finding.scene.name,
                        "algorithm": contender.name,
                        "round": round,
                        **{f"regret_{name}": curve[point] for name, curve in summary.items()},
                        "bound": None if bound is None else bound[point],
                    }


def _result_row(result: Row) -> Row:
    return {
        **{key: result[key] for key in ("environment", "algorithm", "rounds", "runs")},
        **{f"regret_{name}": value for name, value in result["regret"].items()},
        "bound": result["bound"],
    }


def _growth_row(growth: Growth) -> Sequence[str]:
    fitted, margin, theory = ("-" if value is None else f"{value:z.2f}" for value in growth[5:])
    fitted += "" if growth.margin is None else f" ± {margin}"
    return [*growth[:3], f"{growth.start:,.0f}", f"{growth.end:,.0f}", fitted, theory]

"""Options and printing that the commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from regretless.plots.formats import plot_path

if TYPE_CHECKING:
    from regretless.base.reports import Report

JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
PlotOption = Annotated[
    Path | None,
    typer.Option(
        help="Save a plot to this PNG, SVG or PDF file.",
        callback=lambda path: path and plot_path(path),
    ),
]


def show(report: "Report", as_json: bool) -> None:
    print(json.dumps(report.to_dict(), allow_nan=False) if as_json else report)


def numbers(text: str, option: str) -> list[float]:
    """The comma-separated numbers that were given to `option`."""
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ValueError(f"{option} takes numbers with commas between, not {text!r}.") from None

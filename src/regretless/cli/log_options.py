"""The options that say how to read a decision log."""

from pathlib import Path
from typing import Annotated, Any

import typer

from regretless.cli.common import numbers


def _column(holds: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column of {holds}, if it has another name.")


LogArgument = Annotated[
    Path,
    typer.Argument(
        metavar="LOG",
        help="CSV, Parquet or JSON Lines with the columns arm, probability and reward; "
        "or an Open Bandit Dataset or Vowpal Wabbit log.",
    ),
]
ArmColumn = Annotated[str | None, _column("the arm played")]
ProbabilityColumn = Annotated[str | None, _column("that arm's probability")]
RewardColumn = Annotated[str | None, _column("rewards")]
CostColumn = Annotated[str | None, _column("costs, in place of rewards")]
TimeColumn = Annotated[str | None, _column("times")]
IdColumn = Annotated[str | None, _column("ids, of decisions or visitors")]
Split = Annotated[
    str | None,
    typer.Option(metavar="a=0.5,b=0.5", help="The fixed split, for a log with no probabilities."),
]
RewardRange = Annotated[
    str | None,
    typer.Option(metavar="LOW,HIGH", help="The lowest and highest possible reward. [default: 0,1]"),
]
SkipBadRows = Annotated[
    bool, typer.Option("--skip-bad-rows", help="Leave out and count bad rows; do not refuse them.")
]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
]


def log_options(
    split: str | None,
    reward_range: str | None,
    skip_bad_rows: bool,
    day_first: bool | None,
    **columns: str | None,
) -> dict[str, Any]:
    """The keywords that `evaluate` and `verdict` share."""
    return {
        "split": split,
        "reward_range": None if reward_range is None else numbers(reward_range, "--reward-range"),
        "skip_bad_rows": skip_bad_rows,
        "day_first": day_first,
        "columns": {role: name for role, name in columns.items() if name is not None},
    }

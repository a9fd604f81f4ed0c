from typing import Annotated

import typer

from regretless.cli import log_options as options
from regretless.cli.common import JsonOption, PlotOption, show

app = typer.Typer()


@app.command()
def verdict(
    log: options.LogArgument,
    alpha: Annotated[float, typer.Option(help="The chance of ever naming a false winner.")] = 0.05,
    max_arms: Annotated[
        int | None, typer.Option(help="The most arms that there will ever be.")
    ] = None,
    retired: Annotated[
        list[str] | None,
        typer.Option(metavar="ARM", help="An arm that a winner need not beat. Repeatable."),
    ] = None,
    split: options.Split = None,
    reward_range: options.RewardRange = None,
    arm: options.ArmColumn = None,
    probability: options.ProbabilityColumn = None,
    reward: options.RewardColumn = None,
    cost: options.CostColumn = None,
    time: options.TimeColumn = None,
    id: options.IdColumn = None,
    day_first: options.DayFirst = None,
    skip_bad_rows: options.SkipBadRows = False,
    plot: PlotOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name the winner of an experiment, by a rule that stays valid however often you look."""
    from regretless.inference import verdicts

    columns = {"arm": arm, "probability": probability, "reward": reward, "cost": cost}
    reading = options.log_options(
        split, reward_range, skip_bad_rows, day_first, **columns, time=time, id=id
    )
    result = verdicts.verdict(log, alpha=alpha, max_arms=max_arms, retired=retired or (), **reading)
    if plot:
        result.plot(plot)
    show(result, as_json)

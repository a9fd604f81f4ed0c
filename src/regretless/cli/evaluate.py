from typing import Annotated

import typer

from regretless.cli import log_options as options
from regretless.cli.common import JsonOption, PlotOption, show

app = typer.Typer()


POLICY = (
    "uniform; logged; available (an even split among the arms on offer); an arm; a=0.2,b=0.8; "
    "column:NAME (its probability for the arm played); columns:PREFIX (for every arm); "
    "choice:NAME (a column of arms); function:my_file.my_policy; a saved learner.json; or an "
    "algorithm to replay. Repeat it to compare each with the first. [default: uniform]"
)


@app.command()
def evaluate(
    log: options.LogArgument,
    policy: Annotated[list[str] | None, typer.Option("--policy", "-p", help=POLICY)] = None,
    arms: Annotated[
        int | None, typer.Option(help="How many arms there are, if the log may lack some.")
    ] = None,
    estimators: Annotated[str, typer.Option(help="Which estimates to give.")] = "ips,snips,dm,dr",
    features: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="The columns known before each decision, or ''. Only these narrow intervals.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="A regressor, such as sklearn.linear_model.Ridge."),
    ] = None,
    fit: Annotated[
        str, typer.Option(help="Fit on 'earlier' rows or, if the logger did not learn, in 'folds'.")
    ] = "earlier",
    confidence: Annotated[float, typer.Option(help="The level of the intervals.")] = 0.95,
    seed: Annotated[int, typer.Option(help="Fixes the draws of a replay.")] = 0,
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
    """Estimate from a log what another policy would have earned."""
    from regretless.inference import evaluating

    columns = {"arm": arm, "probability": probability, "reward": reward, "cost": cost}
    reading = options.log_options(
        split, reward_range, skip_bad_rows, day_first, **columns, time=time, id=id
    )
    result = evaluating.evaluate(
        log,
        policy or "uniform",
        arms=arms,
        estimators=_names(estimators),
        features=None if features is None else _names(features),
        model=model,
        fit=fit,
        confidence=confidence,
        seed=seed,
        **reading,
    )
    if plot:
        result.plot(plot)
    show(result, as_json)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]

"""`regretless simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from regretless.cli.common import JsonOption, PlotOption, numbers, show

if TYPE_CHECKING:
    from regretless.simulation.environment import Environment

app = typer.Typer()

Text = str | None


@app.command()
def simulate(
    file: Annotated[
        Path | None,
        typer.Argument(help="Counts with a row for each arm, or rewards with a column for each."),
    ] = None,
    means: Annotated[Text, Option(help="Success rates, such as 0.4,0.5.")] = None,
    sigma: Annotated[float | None, Option(help="Make --means Gaussian, with this spread.")] = None,
    environment: Annotated[
        Text, Option(help="Any environment, such as lower-bound:arms=5 or my_file.MyWorld.")
    ] = None,
    algorithm: Annotated[
        list[str] | None,
        Option("--algorithm", "-a", help="NAME or NAME:key=value,... Repeat it to compare."),
    ] = None,
    rounds: Annotated[int | None, Option(help="[default: 100,000, or a table's length]")] = None,
    runs: Annotated[int | None, Option(help="[default: 1,000, or 200 with --verdict]")] = None,
    seed: Annotated[int | None, Option(help="[default: drawn, and printed]")] = None,
    threads: Annotated[int | None, Option(help="[default: one for each core]")] = None,
    regret: Annotated[
        Text, Option(help="pseudo, realized, expected, realized-vs-mean, dynamic or experts.")
    ] = None,
    delay: Annotated[int, Option(help="Rounds that each reward takes to arrive.")] = 0,
    batch: Annotated[int, Option(help="Hand rewards over once in so many rounds.")] = 1,
    switches: Annotated[int, Option(help="Let the best sequence change arms so often.")] = 0,
    verdict: Annotated[
        bool, Option("--verdict", help="Report how long a verdict takes, and what it costs.")
    ] = False,
    explore: Annotated[
        Text, Option(help="Verdict: shares of forced exploration. [default: 0.1,0.25,0.5]")
    ] = None,
    alpha: Annotated[
        float | None, Option(help="Verdict: the chance of a false winner. [default: 0.05]")
    ] = None,
    plot: PlotOption = None,
    as_json: JsonOption = False,
    arm_column: Annotated[Text, Option(help="Counts: the column that names the arms.")] = None,
    trials: Annotated[Text, Option(help="Counts: the column of trials.")] = None,
    successes: Annotated[Text, Option(help="Counts: the column of successes.")] = None,
    ratings: Annotated[Text, Option(help="Counts: columns of ratings, worst first.")] = None,
    test: Annotated[Text, Option(help="Counts: which test, in a file of many.")] = None,
    test_column: Annotated[Text, Option(help="Counts: the column that names the tests.")] = None,
    arms: Annotated[Text, Option(help="Table: the columns of arms, such as a,b.")] = None,
    features: Annotated[Text, Option(help="Table: the columns that make the context.")] = None,
    losses: Annotated[bool, Option("--losses", help="Table: lower values are better.")] = False,
    reward_range: Annotated[Text, Option(help="Table: LOW,HIGH or none. [default: 0,1]")] = None,
    date: Annotated[Text, Option(help="Table: the column that orders rows, or none.")] = None,
    shuffle: Annotated[bool, Option("--shuffle", help="Table: mix the rows first.")] = False,
) -> None:
    """Compare bandit algorithms over many runs, against their bounds."""
    import regretless as rl

    reading: dict[str, Any] = {
        "arm_column": arm_column,
        "trials": trials,
        "successes": successes,
        "ratings": _names(ratings),
        "test": test,
        "test_column": test_column,
        "arms": _names(arms),
        "features": _names(features),
        "losses": losses,
        "reward_range": reward_range,
        "date": date,
        "shuffle": shuffle,
    }
    world = _world(file, means, sigma, environment, {k: v for k, v in reading.items() if v})
    options: dict[str, Any] = {"rounds": rounds, "runs": runs, "seed": seed, "threads": threads}
    options |= {"delay": delay, "batch": batch, "regret": regret, "switches": switches or None}
    options |= {"explore": explore and numbers(explore, "--explore"), "alpha": alpha}
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() & ({"regret", "switches"} if verdict else {"explore", "alpha"}):
        raise ValueError(f"--{name} {'does not go' if verdict else 'goes'} with --verdict.")
    result = (rl.plan if verdict else rl.simulate)(algorithm or None, world, **options)
    if plot:
        result.plot(plot)
    show(result, as_json)


def _world(
    file: Path | None, means: Text, sigma: float | None, spelled: Text, reading: dict[str, Any]
) -> "Environment":
    import regretless as rl
    from regretless.base.settings import parse

    if sum(source is not None for source in (file, means, spelled)) != 1:
        raise ValueError("Give one of: a file, --means 0.4,0.5, or --environment NAME.")
    if sigma is not None and means is None:
        raise ValueError("--sigma goes with --means.")
    if file is not None:
        if ends := reading.get("reward_range"):
            is_none = ends.lower() == "none"
            reading["reward_range"] = None if is_none else tuple(numbers(ends, "--reward-range"))
        return rl.read_environment(file, **reading)
    if reading:
        raise ValueError(f"--{next(iter(reading)).replace('_', '-')} goes with a file.")
    if spelled is not None:
        return parse(spelled, rl.Environment, "environment")  # type: ignore[type-abstract]
    rates = numbers(means or "", "--means")
    return rl.Bernoulli(rates) if sigma is None else rl.Gaussian(rates, sigma)


def _names(text: Text) -> list[str] | None:
    return [name.strip() for name in text.split(",")] if text else None

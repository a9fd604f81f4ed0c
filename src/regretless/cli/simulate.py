"""`regretless simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from regretless.cli.common import JsonOption, PlotOption, numbers, show

app = typer.Typer()


@app.command()
def simulate(
    file: Annotated[
        Path | None,
        typer.Argument(help="Counts with a row for each arm, or rewards with a column for each."),
    ] = None,
    means: Annotated[str | None, typer.Option(help="Success rates, such as 0.4,0.5.")] = None,
    algorithm: Annotated[
        list[str] | None,
        typer.Option("--algorithm", "-a", help="NAME or NAME:key=value,... Repeat to compare."),
    ] = None,
    rounds: Annotated[int | None, typer.Option(help="Default: 100,000, or a table's.")] = None,
    runs: int = 1000,
    seed: int | None = None,
    threads: Annotated[int | None, typer.Option(help="Default: one for each core.")] = None,
    plot: PlotOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare bandit algorithms over many runs, against their bounds."""
    import regretless as rl

    environment = rl.Bernoulli(numbers(means or "", "--means"))
    result = rl.simulate(
        algorithm, environment, rounds=rounds, runs=runs, seed=seed, threads=threads
    )
    if plot:
        result.plot(plot)
    show(result, as_json)

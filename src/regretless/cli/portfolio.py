"""`regretless portfolio`"""

from pathlib import Path
from typing import Annotated

import typer

from regretless.cli.common import JsonOption, PlotOption, show

app = typer.Typer()


@app.command()
def portfolio(
    file: Annotated[Path, typer.Argument(help="A table with a column of prices for each asset.")],
    relatives: Annotated[
        bool, typer.Option("--relatives", help="Each number is a price over the previous price.")
    ] = False,
    algorithm: Annotated[
        str,
        typer.Option(
            "--algorithm",
            "-a",
            help="Also exponentiated-gradient, online-gradient-descent or ada-grad. The customary "
            "Newton step, which has no guarantee, is online-newton-step:delta=0.125.",
        ),
    ] = "online-newton-step",
    cost: Annotated[
        float, typer.Option(help="The share lost of each amount bought or sold: 0.001 is 0.1%.")
    ] = 0.0,
    assets: Annotated[
        str | None, typer.Option(help="The columns to invest in, with commas between.")
    ] = None,
    date: Annotated[
        str | None, typer.Option(help="The columns that order the rows, or 'none'.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    check: Annotated[
        bool, typer.Option(help="Refuse prices that look like relatives, and the reverse.")
    ] = True,
    out: Annotated[
        Path | None, typer.Option(help="Write each date's wealth and weights to this table.")
    ] = None,
    plot: PlotOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run an online portfolio through past prices, beside the best fixed ones."""
    from regretless.base.settings import parse
    from regretless.convex.recipes.recipe import Recipe
    from regretless.files.writing import refuse_overwriting, sheet_path
    from regretless.sequential.portfolio import portfolio

    refuse_overwriting(out and sheet_path(out), file)
    result = portfolio(
        file,
        parse(algorithm, Recipe),  # type: ignore[type-abstract]
        relatives=relatives,
        cost=cost,
        assets=assets,
        date=date,
        day_first=day_first,
        check=check,
    )
    if out:
        result.write(out)
    if plot:
        result.plot(plot)
    show(result, as_json)

"""`regretless combine`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from regretless.base.output import replacing, writable
from regretless.cli.common import JsonOption, PlotOption, show

app = typer.Typer()


@app.command()
def combine(
    file: Annotated[Path, typer.Argument(help="A table with a column for each expert.")],
    outcome: Annotated[str, Option(help="The column that the experts forecast.")],
    algorithm: Annotated[
        str | None,
        Option("--algorithm", "-a", help="ml-poly (default), boa, ada-hedge, fixed-share, hedge."),
    ] = None,
    experts: Annotated[
        str | None, Option(help="The experts' columns, as a,b,c. By default they are found.")
    ] = None,
    date: Annotated[
        str | None, Option(help="The columns that order the rows, or none. By default, found.")
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    loss: Annotated[
        str | None, Option(help="squared (default), absolute, percentage or pinball.")
    ] = None,
    quantile: Annotated[float | None, Option(help="The level for pinball loss, as 0.9.")] = None,
    delay: Annotated[
        int | None, Option(help="Outcomes arrive this many rows late; 0 by default.")
    ] = None,
    gradient: Annotated[
        bool | None,
        Option(
            help="Compete with the best mix, not the best expert. On for ml-poly, boa, ada-hedge."
        ),
    ] = None,
    damp_outliers: Annotated[
        bool | None,
        Option(
            "--damp-outliers/--keep-outliers",
            help="Learn a row that dwarfs all before it as an ordinary one. On by default.",
        ),
    ] = None,
    skip_missing: Annotated[
        bool, Option("--skip-missing", help="Pass over earlier rows with no outcome or forecast.")
    ] = False,
    state: Annotated[
        Path | None, Option(help="Continue from this file if it exists, and save to it.")
    ] = None,
    out: Annotated[Path | None, Option(help="Write forecasts and weights to this table.")] = None,
    plot: PlotOption = None,
    as_json: JsonOption = False,
) -> None:
    """Combine several forecasts into one, with weights learned from past outcomes."""
    from regretless.base.saving import dumps
    from regretless.files.writing import refuse_overwriting, sheet_path
    from regretless.sequential.combining import job

    refuse_overwriting(out and sheet_path(out), file, state)
    refuse_overwriting(state, file, plot)
    result = job.combine(
        file,
        outcome,
        algorithm,
        experts=experts,
        date=date,
        day_first=day_first,
        loss=loss,
        quantile=quantile,
        delay=delay,
        gradient=gradient,
        damp_outliers=damp_outliers,
        skip_missing=skip_missing,
        resume=_saved(state) if state and writable(state).exists() else None,
    )
    if out:
        result.write(out)
    if plot:
        result.plot(plot)
    show(result, as_json)
    if state:  # last, so that a run that fails can be made again
        with replacing(state) as draft:
            draft.write_text(dumps(result.combiner), encoding="utf-8")


def _saved(state: Path) -> Any:
    from regretless.base.saving import loads

    try:
        return loads(state.read_bytes())
    except ValueError as error:
        raise ValueError(f"Cannot continue from {state}. {error}") from None

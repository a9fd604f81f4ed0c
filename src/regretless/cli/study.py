"""`regretless study`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from regretless.cli.common import JsonOption, show

app = typer.Typer()


@app.command()
def study(
    file: Annotated[Path, typer.Argument(help="A TOML file of algorithms and environments.")],
    out: Annotated[Path, Option(help="The folder for stored runs and the report.")],
    threads: Annotated[int | None, Option(help="[default: one for each core]")] = None,
    workers: Annotated[
        int | None, Option(help="Use so many Dask processes on this machine.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use the Dask scheduler at this address.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run a whole grid of simulations from one file, and write its report.

    Run it again to resume, or after a change: only what is new is played.
    """
    import regretless as rl

    show(rl.study(file, out, threads=threads, workers=workers, cluster=cluster), as_json)

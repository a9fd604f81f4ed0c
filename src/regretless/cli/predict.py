"""`regretless predict`."""

from pathlib import Path
from typing import Annotated

import typer

from regretless.cli.common import JsonOption, show
from regretless.cli.train import AllowMissing, Examples, Format

app = typer.Typer()


@app.command()
def predict(
    file: Examples,
    model: Annotated[Path, typer.Option(help="A model that train saved.")],
    out: Annotated[
        Path | None, typer.Option(help="Write the predictions as CSV, JSON Lines or Parquet.")
    ] = None,
    format: Format = None,
    allow_missing: AllowMissing = False,
    as_json: JsonOption = False,
) -> None:
    """Predict each row of a file with a trained model."""
    from regretless.sequential.training import jobs

    show(jobs.predict(file, model, out=out, format=format, allow_missing=allow_missing), as_json)

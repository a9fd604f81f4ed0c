"""`regretless train`."""

from pathlib import Path
from typing import Annotated

import typer

from regretless.cli.common import JsonOption, show

app = typer.Typer()

Examples = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="Vowpal Wabbit text, LIBSVM text or a table. - is standard input."
    ),
]
Format = Annotated[
    str | None, typer.Option(help="vw, libsvm or table, if the guess from the file is wrong.")
]
AllowMissing = Annotated[
    bool, typer.Option("--allow-missing", help="Leave a table's empty numbers out of their rows.")
]


@app.command()
def train(
    file: Examples,
    model: Annotated[
        Path | None, typer.Option(help="Save the model here. One that is there is continued.")
    ] = None,
    loss: Annotated[str | None, typer.Option(help="logistic (the default) or squared.")] = None,
    alpha: Annotated[float | None, typer.Option(help="The learning rate. Default: 0.1.")] = None,
    beta: Annotated[float | None, typer.Option(help="Damps the first steps. Default: 1.")] = None,
    l1: Annotated[float | None, typer.Option(help="More gives fewer weights. Default: 0.")] = None,
    l2: Annotated[float | None, typer.Option(help="Shrinks the weights. Default: 0.")] = None,
    bits: Annotated[
        int | None, typer.Option(help="Hash features into 2^bits slots. Default: 20.")
    ] = None,
    positive: Annotated[
        str | None, typer.Option(help="The label that counts as 1; all others count as 0.")
    ] = None,
    format: Format = None,
    label: Annotated[str | None, typer.Option(help="The column to predict.")] = None,
    importance: Annotated[str | None, typer.Option(help="A column of row weights.")] = None,
    categorical: Annotated[
        list[str] | None, typer.Option(help="Columns whose numbers are categories: a,b.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="Columns to leave out: a,b.")] = None,
    allow_missing: AllowMissing = False,
    as_json: JsonOption = False,
) -> None:
    """Learn a sparse linear model from a stream, by FTRL-Proximal."""
    from regretless.sequential.training import jobs

    result = jobs.train(
        file,
        model,
        loss=loss,
        alpha=alpha,
        beta=beta,
        l1=l1,
        l2=l2,
        bits=bits,
        positive=positive,
        format=format,
        label=label,
        importance=importance,
        categorical=_names(categorical),
        ignore=_names(ignore),
        allow_missing=allow_missing,
    )
    show(result, as_json)


def _names(lists: list[str] | None) -> list[str]:
    return [name for names in lists or () for name in names.split(",")]

"""DuckDB, which reads large text files and Parquet, kept to local files."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from regretless.files.cells import Labels

Error = duckdb.Error
Connection = duckdb.DuckDBPyConnection


def connect() -> Connection:
    """A connection for one thread, whose temporary tables end with it."""
    connection = _database(os.getpid()).cursor()
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection


@functools.cache
def _database(process: int) -> Connection:
    """Starting one takes longer than most queries. A forked process needs its own."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})


def fetch(expressions: list[str], source: str) -> list[NDArray[Any]]:
    """An array for each expression, masked where it is null."""
    chosen = ", ".join(f"{expression} AS e{at}" for at, expression in enumerate(expressions))
    with connect() as connection:
        return list(connection.execute(f"SELECT {chosen} FROM {source}").fetchnumpy().values())


def fetch_labels(expression: str, source: str, spell: Callable[[str], str]) -> Labels:
    """Text, coded before it reaches Python, which then holds each distinct word once."""
    with connect() as connection:
        connection.execute(
            f"CREATE TEMP TABLE cells AS SELECT coalesce({expression}, '') AS cell FROM {source};"
            "CREATE TEMP TABLE words AS SELECT DISTINCT cell FROM cells"
        )
        pairs = connection.execute(
            "SELECT cells.rowid::UINTEGER AS row, words.rowid::UINTEGER AS code "
            "FROM cells JOIN words USING (cell)"
        ).fetchnumpy()
        words = connection.execute("SELECT cell FROM words ORDER BY rowid").fetchnumpy()["cell"]
    codes = np.empty(len(pairs["row"]), np.uint32)
    codes[pairs["row"]] = pairs["code"]
    return Labels.coded(codes, [spell(word) for word in words.tolist()])


def copy_to(path: Path, columns: dict[str, NDArray[Any]], options: str) -> None:
    """Write `columns` as COPY's `options` say. NaN and None become null."""
    arrays = {f"c{at}": np.ascontiguousarray(values) for at, values in enumerate(columns.values())}
    chosen = ", ".join(f"c{at} AS {identifier(name)}" for at, name in enumerate(columns))
    try:
        with connect() as connection:
            connection.register("sheet", arrays)
            target = literal(str(path))
            connection.execute(f"COPY (SELECT {chosen} FROM sheet) TO {target} ({options})")
    except Error as error:
        raise OSError(f"Cannot write the table: {cause(error)}") from None


def cause(error: Exception) -> str:
    """DuckDB's message without its advice, which is about options that users do not have."""
    return str(error).partition("\n\n")[0]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def one_file(path: Path) -> str:
    """`path` as SQL that names this file alone, though DuckDB takes it for a pattern."""
    return literal(re.sub(r"[*?\[]", r"[\g<0>]", str(path.resolve())))

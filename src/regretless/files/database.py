"""DuckDB, which reads large text files and Parquet, kept to local files."""

import re
from pathlib import Path
from typing import Any

import duckdb

Error = duckdb.Error


def connect() -> duckdb.DuckDBPyConnection:
    offline: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": ""}
    connection = duckdb.connect(config=offline)
    connection.execute("SET enable_progress_bar = false")
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def one_file(path: Path) -> str:
    """`path` as SQL that names this file alone, though DuckDB takes it for a pattern."""
    return literal(re.sub(r"[*?\[]", r"[\g<0>]", str(path.resolve())))

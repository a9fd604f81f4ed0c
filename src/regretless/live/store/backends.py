"""All that differs between SQLite and PostgreSQL: connecting, locking and waiting."""

import os
import random
import re
import sqlite3
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from regretless.base.checks import require_extra
from regretless.base.output import PathLike, writable
from regretless.live.errors import NotFoundError, StoreError

PATIENCE = 30  # seconds to wait for another writer
POOL: dict[str, Any] = {
    "pool_size": 8,
    "max_overflow": 8,
    "pool_timeout": PATIENCE,
    "pool_reset_on_return": None,
    "pool_use_lifo": True,
}
MISSPELLED_URL = re.compile(r"password\s*=|:[^\\/].*@|^postgres[\w+]*:", re.IGNORECASE)

_jitter = random.SystemRandom()


class Backend(ABC):
    """Connections commit each statement by itself, unless `lock` has begun a transaction."""

    engine: sa.Engine
    address: str  # opens the same store from any folder
    label: str  # safe to show: it holds no password
    tables: str  # SQL that lists them
    is_shared: bool  # whether other programs' tables may stand beside ours

    @abstractmethod
    def lock(self, experiment: int) -> str:
        """SQL that begins a transaction as the only writer of `experiment`; 0 is the catalogue."""

    def prepare(self, cursor: Any) -> None:  # noqa: B027
        """Set up a database that is about to get our tables."""

    def execute(self, cursor: Any, sql: str, parameters: tuple[Any, ...] = ()) -> Any:
        return cursor.execute(sql, parameters)

    def check_presence(self) -> None:  # noqa: B027
        """Raise if the database is gone and the driver would not notice."""

    def failure(self, error: BaseException) -> Exception:
        """The error to show for one of the driver's."""
        cause = " ".join(str(getattr(error, "orig", error)).split())
        return StoreError(f"The store {self.label} failed: {cause}")

    def foreign(self) -> ValueError:
        return ValueError(f"{self.label} is not a regretless store. It has been left as it was.")


def backend_for(location: PathLike, create: bool) -> Backend:
    if not isinstance(location, str | os.PathLike):
        raise ValueError(f"A store is a file's path or a URL, not {type(location).__name__}.")
    text = os.fspath(location)
    if "://" not in text:
        if MISSPELLED_URL.search(text):  # as a file's name it would be shown, password and all
            raise ValueError(
                "Give a database as a URL, in text: postgresql://user:password@host/name."
            )
        return Sqlite(text, create)
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        # Neither the text nor the cause is shown, since either may hold a password.
        raise ValueError("The store's URL is not like postgresql://user@host:port/name.") from None
    match url.get_backend_name():
        case "sqlite":
            return Sqlite(url.database or "", create)
        case "postgresql" | "postgres":
            if text.count("@") > 1:  # part of the password would be taken for the host
                raise ValueError("In the store's URL, write an @ in a name or password as %40.")
            return Postgres(url)
        case other:
            raise ValueError(f"A store is a SQLite file or a postgresql:// URL, not {other}://.")


class Sqlite(Backend):
    tables = "SELECT name FROM sqlite_master"
    is_shared = False

    def __init__(self, name: str, create: bool) -> None:
        if name in ("", ":memory:"):
            raise ValueError(
                "A store must outlive its process. Give a file name, such as trial.db."
            )
        path = Path(name).expanduser()
        if create and not path.is_file():
            writable(path).touch()
        if not path.is_file():
            raise NotFoundError(f"There is no store {name}. Create an experiment to make one.")
        self.address, self.label = str(path.resolve()), name
        self._file = os.stat(self.address).st_ino  # noqa: PTH116
        self.engine = sa.create_engine(
            "sqlite://", creator=self._connect, poolclass=sa.QueuePool, **POOL
        )

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{Path(self.address).as_uri()}?mode=rw",
            uri=True,
            timeout=0,
            isolation_level=None,
            check_same_thread=False,
        )
        self.execute(connection, "PRAGMA synchronous = FULL")
        return connection

    def lock(self, experiment: int) -> str:
        return "BEGIN IMMEDIATE"

    def prepare(self, cursor: Any) -> None:
        self.execute(cursor, "PRAGMA journal_mode = WAL").fetchall()

    def execute(self, cursor: Any, sql: str, parameters: tuple[Any, ...] = ()) -> Any:
        # SQLite's own waiting backs off to 100 ms a try, in which a busy writer starves the rest.
        deadline = None
        while True:
            try:
                return cursor.execute(sql, parameters)
            except sqlite3.OperationalError as error:
                deadline = deadline or time.monotonic() + PATIENCE
                is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.002 * _jitter.random())

    def check_presence(self) -> None:
        """SQLite would go on writing to a deleted file, and acknowledge what is already lost."""
        try:
            file = os.stat(self.address).st_ino  # noqa: PTH116
        except OSError as error:
            self.engine.dispose()
            raise StoreError(f"The store {self.label} is out of reach: {error.strerror}.") from None
        if file != self._file:
            self.engine.dispose()
            self._file = file

    def failure(self, error: BaseException) -> Exception:
        code = getattr(getattr(error, "orig", error), "sqlite_errorcode", None)
        return self.foreign() if code == sqlite3.SQLITE_NOTADB else super().failure(error)


class Postgres(Backend):
    tables = "SELECT relname FROM pg_class WHERE relkind = 'r' AND pg_table_is_visible(oid)"
    is_shared = True
    LOCKS = 0x72656772  # sets our advisory locks apart from other programs'
    SETTINGS = f"""
        SET lock_timeout = '{PATIENCE}s';
        SET idle_in_transaction_session_timeout = '{PATIENCE}s';
        SET enable_seqscan = off;
        SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off'
    """  # With no sequential scans, a plan made while the log was short stays good as it grows.

    def __init__(self, url: sa.URL) -> None:
        require_extra("postgres", "psycopg", "A PostgreSQL store")
        self.address = url.render_as_string(hide_password=False)
        self.label = url.set(query={}).render_as_string(hide_password=True)
        timeouts = {"connect_timeout": "10", "tcp_user_timeout": str(PATIENCE * 1000)}
        self.engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg", query={**timeouts, **url.query}),
            isolation_level="AUTOCOMMIT",
            paramstyle="format",
            pool_pre_ping=True,
            **POOL,
        )
        sa.event.listen(self.engine, "connect", self._configure)

    def _configure(self, connection: Any, _: Any) -> None:
        connection.execute(self.SETTINGS)

    def lock(self, experiment: int) -> str:
        return (
            "BEGIN ISOLATION LEVEL READ COMMITTED; "
            f"SELECT pg_advisory_xact_lock({self.LOCKS}, {experiment:d})"
        )

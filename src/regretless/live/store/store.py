"""Opening a store, and keeping its schema current."""

import os
import weakref
from pathlib import Path

import sqlalchemy as sa

from regretless.base.output import PathLike
from regretless.live.errors import NotFoundError
from regretless.live.store.backends import backend_for
from regretless.live.store.session import CATALOGUE, Session
from regretless.live.store.statements import compiled_for

MIGRATIONS = Path(__file__).with_name("migrations")
VERSIONS = ("1",)  # the revisions in MIGRATIONS, oldest first; known here to spare loading Alembic
VERSION_TABLE = "regretless_version"

_open_stores: weakref.WeakSet["Store"] = weakref.WeakSet()


class Store:
    """A SQLite file or a PostgreSQL database that holds any number of experiments."""

    def __init__(self, location: PathLike, create: bool = False) -> None:
        self._backend = backend = backend_for(location, create)
        self.address, self.label = backend.address, backend.label
        self._sql = compiled_for(backend.engine.dialect)
        weakref.finalize(self, backend.engine.dispose)
        _open_stores.add(self)
        try:
            with backend.engine.connect() as connection:
                self._bring_up_to_date(connection, create)
        except (sa.exc.SQLAlchemyError, backend.engine.dialect.loaded_dbapi.Error) as error:
            raise backend.failure(error) from None

    def reading(self, experiment: int = CATALOGUE) -> Session:
        return Session(self._backend, self._sql, experiment, False)

    def writing(self, experiment: int = CATALOGUE) -> Session:
        return Session(self._backend, self._sql, experiment, True)

    def names(self) -> list[str]:
        with self.reading() as session:
            return session.names()

    def close(self) -> None:
        """Close idle connections. Later calls open new ones."""
        self._backend.engine.dispose()

    def _bring_up_to_date(self, connection: sa.Connection, create: bool) -> None:
        backend, cursor = self._backend, connection.connection.cursor()
        tables = {name for (name,) in backend.execute(cursor, backend.tables).fetchall()}
        if VERSION_TABLE in tables:
            query = f"SELECT max(version_num) FROM {VERSION_TABLE}"
            [(version,)] = backend.execute(cursor, query).fetchall()
            if version == VERSIONS[-1]:
                return
            if version not in VERSIONS:
                raise ValueError(
                    f"The store {self.label} has schema version {version}, and this release "
                    f"reads up to {VERSIONS[-1]}. Upgrade regretless."
                )
        elif tables and not backend.is_shared:
            raise backend.foreign()
        elif not create:
            raise NotFoundError(f"The store {self.label} holds no experiments.")
        backend.prepare(cursor)
        backend.execute(cursor, backend.lock(CATALOGUE))
        try:
            _migrate(connection)
            backend.execute(cursor, "COMMIT")
        except BaseException:
            connection.invalidate()
            raise


def _migrate(connection: sa.Connection) -> None:
    """Run the migrations that are due, inside the caller's transaction."""
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    # Alembic's commands keep their context in globals, which threads would share.
    scripts = ScriptDirectory(MIGRATIONS)
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    due = scripts.iterate_revisions("head", context.get_current_revision())
    for script in reversed(list(due)):
        script.module.upgrade(Operations(context))
        context.stamp(scripts, script.revision)


def _close_before_fork() -> None:
    """A connection that crosses a fork shares its socket, or loses its file locks."""
    for store in list(_open_stores):
        store.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_before_fork)

"""One connection's work on one experiment."""

from types import TracebackType
from typing import Any, Self

import sqlalchemy as sa

from regretless.live.events import Event
from regretless.live.store.backends import Backend
from regretless.live.store.statements import Statements

CATALOGUE = 0  # stands for the list of experiments, in place of one experiment's number


class Session:
    """A context manager. If `writing`, it holds the experiment's lock and commits at the end.

    Reading needs no lock or transaction, since the log only grows, and in order of steps.
    """

    __slots__ = ("_backend", "_connection", "_cursor", "_experiment", "_sql", "_writing")

    def __init__(self, backend: Backend, sql: Statements, experiment: int, writing: bool) -> None:
        self._backend, self._sql = backend, sql
        self._experiment, self._writing = experiment, writing
        self._connection: Any = None

    def __enter__(self) -> Self:
        self._backend.check_presence()
        try:
            self._connection = self._backend.engine.raw_connection()
            self._cursor = self._connection.cursor()
            if self._writing:
                self._run(self._backend.lock(self._experiment))
        except BaseException as error:
            self._abandon(error)
            raise
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is not None and not isinstance(error, ValueError):
            self._abandon(error)
            return
        try:
            if self._writing:
                self._run("ROLLBACK" if error else "COMMIT")
        except BaseException as failure:
            self._abandon(failure)
            raise
        self._connection.close()

    def _abandon(self, error: BaseException) -> None:
        """Drop the connection, which rolls back. Raise the driver's errors as our own."""
        if self._connection is not None:
            self._connection.invalidate()
        driver = self._backend.engine.dialect.loaded_dbapi
        if isinstance(error, driver.Error | sa.exc.SQLAlchemyError):
            raise self._backend.failure(error) from None

    def _run(self, sql: str, *parameters: Any) -> Any:
        return self._backend.execute(self._cursor, sql, parameters)

    def _rows(self, sql: str, *parameters: Any) -> list[Any]:
        rows: list[Any] = self._run(sql, self._experiment, *parameters).fetchall()
        return rows

    def names(self) -> list[str]:
        return sorted(name for (name,) in self._run(self._sql.names).fetchall())

    def find(self, name: str) -> tuple[int, str] | None:
        """An experiment's number and saved plan."""
        return next(iter(self._run(self._sql.find, name).fetchall()), None)

    def plan(self) -> str | None:
        return next((plan for (plan,) in self._rows(self._sql.plan)), None)

    def register(self, name: str, plan: str) -> None:
        self._run(self._sql.register, name, plan)

    def append(self, events: list[Event]) -> None:
        self._cursor.executemany(self._sql.append, [(self._experiment, *e) for e in events])

    def cut_after(self, step: int) -> None:
        self._run(self._sql.cut_after, self._experiment, step)

    def span(self, first: int, last: int) -> list[Event]:
        return list(map(Event._make, self._rows(self._sql.span, first, last)))

    def event(self, step: int) -> Event | None:
        return next(iter(self.span(step, step)), None)

    def keyed(self, key: str) -> Event | None:
        return next(map(Event._make, self._rows(self._sql.keyed, key)), None)

    def answers(self, decision: int) -> list[tuple[str, float]]:
        """The kind and value of each reward that was sent for a decision, oldest first."""
        return self._rows(self._sql.answers, decision)

    def length(self) -> int:
        return self._rows(self._sql.length)[0][0] or 0

    def to_score(self, first: int, last: int) -> list[Any]:
        return self._rows(self._sql.to_score, first, last)

    def to_export(self, first: int, last: int) -> list[Any]:
        return self._rows(self._sql.to_export, first, last)

    def snapshot(self, part: str) -> str | None:
        return next((state for (state,) in self._rows(self._sql.snapshot, part)), None)

    def forget(self, part: str) -> None:
        self._run(self._sql.forget, self._experiment, part)

    def remember(self, part: str, state: str) -> None:
        self.forget(part)
        self._run(self._sql.remember, self._experiment, part, state)

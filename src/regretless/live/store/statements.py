"""Every query, written once and compiled once for each database.

They run on the driver's own cursor: executing through SQLAlchemy costs as much as a commit.
"""

from typing import Any, NamedTuple

import sqlalchemy as sa

from regretless.live.events import ADD, DECISION, LATE, RETIRE, REWARD, Event


def _table(name: str, *columns: str) -> sa.TableClause:
    return sa.table(f"regretless_{name}", *map(sa.column, columns))


def _kind(name: str) -> sa.ColumnElement[Any]:
    return sa.literal_column(f"'{name}'")


experiments = _table("experiments", "id", "name", "plan")
events = _table("events", "experiment", *Event._fields)
snapshots = _table("snapshots", "experiment", "part", "state")

given: Any = sa.bindparam
_event = sa.select(*(events.c[field] for field in Event._fields)).where(
    events.c.experiment == given("experiment")
)
_span = events.c.step.between(given("first"), given("last"))
_snapshot = (snapshots.c.experiment == given("experiment")) & (snapshots.c.part == given("part"))
_answers = events.alias("answers")


def _latest(kind: str) -> sa.ScalarSelect[Any]:
    return (
        sa.select(_answers.c.reward)
        .where(_answers.c.experiment == events.c.experiment, _answers.c.decision == events.c.step)
        .where(_answers.c.kind == _kind(kind))
        .order_by(_answers.c.step.desc())
        .limit(sa.literal_column("1"))
        .offset(sa.literal_column("0"))
        .scalar_subquery()
    )


def _insert(table: sa.TableClause) -> sa.Insert:
    return table.insert().values({column: given(column.name) for column in table.c})


def _outcomes(*columns: Any) -> sa.Select[Any]:
    return sa.select(*columns).where(events.c.experiment == given("experiment"), _span)


class Statements(NamedTuple):
    """Each takes its parameters in the order in which they appear here."""

    names: Any = sa.select(experiments.c.name)
    find: Any = sa.select(experiments.c.id, experiments.c.plan).where(
        experiments.c.name == given("name")
    )
    plan: Any = sa.select(experiments.c.plan).where(experiments.c.id == given("experiment"))
    register: Any = experiments.insert().values(name=given("name"), plan=given("plan"))

    append: Any = _insert(events)
    cut_after: Any = events.delete().where(
        events.c.experiment == given("experiment"), events.c.step > given("step")
    )
    span: Any = _event.where(_span).order_by(events.c.step)
    keyed: Any = _event.where(events.c.key == given("key"))
    answers: Any = (
        sa.select(events.c.kind, events.c.reward)
        .where(events.c.experiment == given("experiment"), events.c.decision == given("decision"))
        .order_by(events.c.step)
    )
    length: Any = sa.select(sa.func.max(events.c.step)).where(
        events.c.experiment == given("experiment")
    )
    to_score: Any = (
        _outcomes(
            *events.c["kind", "time", "arm", "name", "allowed", "distribution"], _latest(REWARD)
        )
        .where(events.c.kind.in_([_kind(DECISION), _kind(ADD), _kind(RETIRE)]))
        .order_by(events.c.step)
    )
    to_export: Any = (
        _outcomes(
            *events.c["step", "token", "time", "key", "arm", "distribution", "context"],
            *(_latest(REWARD), _latest(LATE)),
        )
        .where(events.c.kind == _kind(DECISION))
        .order_by(events.c.step)
    )

    snapshot: Any = sa.select(snapshots.c.state).where(_snapshot)
    forget: Any = snapshots.delete().where(_snapshot)
    remember: Any = _insert(snapshots)


def compiled_for(dialect: sa.Dialect) -> Statements:
    return Statements(*(str(statement.compile(dialect=dialect)) for statement in Statements()))

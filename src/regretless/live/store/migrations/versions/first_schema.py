"""Experiments, their logs, and snapshots that spare replaying a log."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "1"
down_revision = None


def upgrade(schema: Operations) -> None:
    schema.create_table(
        "regretless_experiments",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("plan", sa.Text, nullable=False),
    )
    schema.create_table(
        "regretless_events",
        sa.Column("experiment", sa.Integer, primary_key=True),
        sa.Column("step", sa.BigInteger, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("token", sa.BigInteger, nullable=False),
        sa.Column("arm", sa.Integer, nullable=False),
        sa.Column("round", sa.BigInteger, nullable=False),
        sa.Column("probability", sa.Double, nullable=False),
        sa.Column("note", sa.Double, nullable=False),
        sa.Column("allowed", sa.LargeBinary, nullable=False),
        sa.Column("distribution", sa.LargeBinary, nullable=False),
        sa.Column("context", sa.Text),
        sa.Column("key", sa.Text),
        sa.Column("decision", sa.BigInteger),
        sa.Column("reward", sa.Double),
        sa.Column("replaces", sa.Double),
        sa.Column("name", sa.Text),
        sqlite_with_rowid=False,
    )
    # Unless the second holds all that its queries read, SQLite prefers to scan the experiment.
    for name, columns in [("keys", ["key"]), ("answers", ["decision", "step", "kind", "reward"])]:
        present = sa.column(columns[0]).is_not(None)
        schema.create_index(
            f"regretless_{name}",
            "regretless_events",
            ["experiment", *columns],
            unique=True,
            sqlite_where=present,
            postgresql_where=present,
        )
    schema.create_table(
        "regretless_snapshots",
        sa.Column("experiment", sa.Integer, primary_key=True),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
    )

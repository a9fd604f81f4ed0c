import os
import secrets
import time

import pytest
import sqlalchemy as sa
from live.helpers import Server, run_sql

import regretless as rl


@pytest.fixture
def sqlite(tmp_path):
    return str(tmp_path / "trial.db")


@pytest.fixture
def postgres(unavailable):
    """The URL of an empty database."""
    if not (cluster := os.environ.get("REGRETLESS_TEST_POSTGRES")):
        unavailable("needs PostgreSQL: source .ci/services")
    name = f"test_{secrets.token_hex(6)}"
    run_sql(cluster, f"CREATE DATABASE {name}")
    yield sa.make_url(cluster).set(database=name).render_as_string(hide_password=False)
    run_sql(cluster, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def create(store, clock):
    """With the clock held still, no window closes on a slow machine."""

    def create(arms=("a", "b", "c"), algorithm="exp3", name="trial", **settings):
        settings = {"reward_window": 60, "seed": 1, **settings}
        return rl.Experiment.create(store, name, arms, algorithm, **settings)

    return create


@pytest.fixture
def clock(monkeypatch):
    """Experiments' time in this process, which moves only when a test moves `clock.now`."""

    class Clock:
        now = float(int(time.time())) - 10**6

    monkeypatch.setattr("regretless.live.clerk.clock", lambda: Clock.now)
    return Clock


@pytest.fixture
def serve(tmp_path):
    """Start `regretless serve`, and stop it after the test."""
    servers = []

    def serve(store, *arguments, **environment):
        servers.append(Server(tmp_path, store, *arguments, **environment))
        return servers[-1]

    yield serve
    for server in servers:
        server.kill()

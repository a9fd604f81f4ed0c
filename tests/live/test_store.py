"""Creating, opening, copying and moving."""

import datetime
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from alembic.script import ScriptDirectory
from live.helpers import play, run_sql, state

import regretless as rl
from regretless.live.store.store import MIGRATIONS, VERSIONS

RATES = {"a": 0.2, "b": 0.5, "c": 0.3}


class Stubborn(rl.Algorithm):
    def start(self, problem):
        return StubbornState(np.ones(problem.arms))


class StubbornState(NamedTuple):
    scores: np.ndarray

    def choose(self, turn):
        return rl.best(turn, self.scores)

    def learn(self, turn, decision, loss):
        pass


def test_creating_again_opens_and_other_settings_are_refused(create, store):
    create().choose()
    again = create(reward_window=datetime.timedelta(minutes=1), seed=None)
    assert again.report().decisions == 1
    create(name="other", explore=0.3)
    with pytest.raises(ValueError, match="exists .* explore is 0.3, not 0.1"):
        create(name="other", explore=0.1)
    with pytest.raises(ValueError, match="seed differs"):
        create(seed=2)
    with pytest.raises(ValueError, match="Unknown experiment 'trail'. Did you mean 'trial'"):
        rl.Experiment.open(store, "trail")
    assert rl.Experiment.names(store) == ["other", "trial"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "a/b"}, "cannot name an experiment"),
        ({"arms": ["a"]}, "from 2 to 100"),
        ({"arms": ["a", "A"]}, "already an arm 'a'"),
        ({"arms": ["a", "b\n"]}, "no space at either end"),
        ({"arms": ["a", 1.5]}, "cannot name an arm"),
        ({"algorithm": "exp9"}, "Unknown algorithm"),
        ({"algorithm": Stubborn()}, "stubborn cannot run a live experiment.* no revise"),
        ({"reward_window": "soon"}, "like 90s"),
        ({"reward_window": 0}, "reward_window"),
        ({"reward_range": (1, 5)}, "give default_reward"),
        ({"default_reward": 2}, "outside the range"),
        ({"explore": 1.5}, "explore must be from 0 to 1"),
        ({"alpha": 0}, "alpha"),
        ({"max_arms": 1}, "max_arms"),
    ],
)
def test_bad_settings_are_refused_before_a_store_is_made(sqlite, settings, message):
    with pytest.raises(ValueError, match=message):
        rl.Experiment.create(sqlite, **{"name": "trial", "arms": ["a", "b"], **settings})
    assert not Path(sqlite).exists()


def test_a_file_that_is_not_our_store_is_left_alone(tmp_path):
    (text := tmp_path / "notes.db").write_text("arm,reward\n" * 100)
    run_sql(str(theirs := tmp_path / "shop.db"), "CREATE TABLE orders (id)")
    for path in (text, theirs):
        before = path.read_bytes()
        with pytest.raises(ValueError, match="not a regretless store"):
            rl.Experiment.create(path, "trial", 2)
        assert path.read_bytes() == before
    with pytest.raises(ValueError, match="There is no store"):
        rl.Experiment.open(tmp_path / "typo.db", "trial")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.db", "shop.db"]


def test_a_store_from_a_newer_release_is_refused(create, store):
    create()
    run_sql(store, "UPDATE regretless_version SET version_num = '99'")
    with pytest.raises(ValueError, match="schema version 99.*Upgrade"):
        create()


def test_the_known_versions_are_the_migrations():
    scripts = ScriptDirectory(MIGRATIONS).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == VERSIONS


def test_a_migration_runs_on_opening_and_one_that_fails_changes_nothing(
    create, store, tmp_path, monkeypatch
):
    create().choose()
    later = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr("regretless.live.store.store.MIGRATIONS", later)
    monkeypatch.setattr("regretless.live.store.store.VERSIONS", (*VERSIONS, "next"))
    script = (
        f"revision, down_revision = 'next', {VERSIONS[-1]!r}\n"
        "def upgrade(schema):\n"
        "    schema.execute('ALTER TABLE regretless_events ADD COLUMN extra TEXT')\n"
    )
    (later / "versions" / "next.py").write_text(script + "    schema.execute('FAIL')\n")
    with pytest.raises(rl.StoreError):
        rl.Experiment.open(store, "trial")
    (later / "versions" / "next.py").write_text(script)
    assert rl.Experiment.open(store, "trial").report().decisions == 1
    assert run_sql(
        store, "SELECT extra, version_num FROM regretless_events, regretless_version"
    ) == [(None, "next")]


def test_the_first_stored_format_keeps_opening(tmp_path, caplog):
    sample = shutil.copy(Path(__file__).with_name("samples") / "version_1.db", tmp_path)
    experiment = rl.Experiment.open(sample, "sample")
    report = experiment.report()
    assert (report.decisions, report.late_rewards, report.winner) == (301, 1, "b")
    assert [arm["status"] for arm in report.arms] == ["paused", "active", "retired"]
    assert experiment.choose("visitor").repeated
    assert experiment.choose(context={"age": 0.5}).arm == "b"
    assert not caplog.text  # its snapshots were usable


@pytest.mark.parametrize("spelling", ["{0}:{1}@{2}", "{0}:x@{1}@{2}", "{0}@{2}?password={1}"])
def test_a_password_is_never_shown(postgres, spelling):
    place = postgres.rpartition("@")[2]
    with pytest.raises((ValueError, rl.StoreError)) as caught:
        rl.Experiment.open("postgresql://" + spelling.format("regretless", "hunter2", place), "x")
    assert "hunter2" not in str(caught.value) and caught.value.__cause__ is None
    password = postgres.split(":")[2].partition("@")[0]
    assert password not in repr(rl.Experiment.create(postgres, "trial", 2))


@pytest.mark.parametrize(
    "location",
    [
        Path("postgresql://me:hunter2@127.0.0.1:1/shop"),
        "postgresql//me:hunter2@127.0.0.1:1/shop",
        "me:hunter2@127.0.0.1",
        "host=127.0.0.1 password = hunter2",
        "postgresql://me:x@127.0.0.1:1?hunter2@127.0.0.1:1/shop",
        None,
    ],
)
def test_a_misspelled_url_is_not_shown_or_taken_for_a_file(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="URL") as caught:
        rl.Experiment.create(location, "trial", 2, "exp3")
    assert "hunter2" not in str(caught.value) and not list(tmp_path.iterdir())


def test_a_backup_can_be_read_and_then_brought_up_to_date(create, clock, tmp_path):
    experiment, backup = create(), tmp_path / "backup.db"
    play(experiment, RATES, 3, clock, size=3000)
    waiting, copy = experiment.choose(), experiment.copy_to(backup)
    assert state(copy) == state(experiment)
    experiment.reward(waiting.id, 1)
    clock.now += 60
    assert copy.report().open_decisions == 0
    experiment.copy_to(backup)
    assert copy.report().verdict.to_dict() == experiment.report().verdict.to_dict()

    copy.choose()
    with pytest.raises(ValueError, match="that the original lacks"):
        experiment.copy_to(backup)
    assert copy.report().decisions == 9002


def test_moving_to_postgres_loses_nothing_and_shuts_old_workers_out(sqlite, postgres, clock):
    experiment = rl.Experiment.create(sqlite, "trial", list(RATES))
    play(experiment, RATES, 30, clock)
    old_worker = rl.Experiment.open(sqlite, "trial")
    waiting, before = old_worker.choose("visitor"), experiment.report().to_dict()
    moved = experiment.move_to(postgres)
    assert moved.report().to_dict() == before
    with pytest.raises(ValueError, match="moved to another store"):
        old_worker.reward(waiting.id, 1)
    assert old_worker.report().moved
    assert state(experiment.move_to(postgres)) == state(moved)
    assert moved.choose("visitor").id == waiting.id and moved.reward(waiting.id, 1).counted


def test_a_store_is_no_backup_of_itself(create, store):
    with pytest.raises(ValueError, match="already"):
        create().copy_to(store)


def test_moving_to_the_same_database_by_another_address_is_refused(postgres):
    experiment = rl.Experiment.create(postgres, "trial", 2, "exp3")
    with pytest.raises(ValueError, match="already"):
        experiment.move_to(f"{postgres}?application_name=other")
    assert experiment.choose()


@pytest.mark.parametrize("query", ["span", "keyed", "answers", "to_score", "to_export"])
def test_no_query_scans_a_whole_experiment(create, store, query):
    """Plans are made while the log is short, and kept as it grows."""
    opened = create().clerk.store
    sql = getattr(opened._sql, query)
    explain, mark = ("EXPLAIN", "%s") if "://" in store else ("EXPLAIN QUERY PLAN", "?")
    with opened.reading() as session:
        steps = session._run(f"{explain} {sql}", *["1"] * sql.count(mark)).fetchall()
    searches = [line for *_, line in steps if re.search("SEARCH|SCAN|Seq Scan|Index Cond", line)]
    assert searches and all(" AND " in line for line in searches)

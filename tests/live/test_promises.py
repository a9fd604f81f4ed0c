"""Durability, sharing and rebuilding, on both stores."""

import multiprocessing
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from live.helpers import play, run_sql, set_reachable, state

import regretless as rl
from regretless.bandits.naming import as_algorithm
from regretless.base.settings import catalogue

RATES = {"a": 0.2, "b": 0.5, "c": 0.3, "d": 0.4}
WORKER = """
import itertools, sys
import regretless as rl
experiment = rl.Experiment.create(sys.argv[1], "trial", ["a", "b", "c"], "exp3")
for visitor in range(int(sys.argv[2])):
    decision = experiment.choose(visitor if visitor % 2 else None)
    print("decided", decision.id, decision.arm, flush=True)
    experiment.reward(decision.id, 1)
    print("rewarded", decision.id, decision.arm, flush=True)
"""
SIZE_LIMIT = """
import resource, sys
import regretless as rl
experiment = rl.Experiment.open(sys.argv[1], "trial")
experiment.choose()
_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, most))
acknowledged = 1
try:
    for _ in range(1000):
        acknowledged += len(experiment.choose_many(7))
except rl.StoreError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
experiment.reward(experiment.choose().id, 1)
print(acknowledged + 1)
"""


def worker(store, visitors):
    command = [sys.executable, "-c", WORKER, store, str(visitors)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def assert_follows_from_its_log(experiment):
    before = state(experiment), experiment.report().verdict.to_dict()
    experiment.rebuild()
    assert (state(experiment), experiment.report().verdict.to_dict()) == before


def test_what_was_acknowledged_survives_kill_9(store):
    with worker(store, 10**6) as first, worker(store, 10**6) as second:
        lines = [process.stdout.readline() for process in (first, second) for _ in range(150)]
        for process in (first, second):
            process.kill()
        lines += [*first.stdout, *second.stdout]
    experiment = rl.Experiment.open(store, "trial")
    log = experiment.log(include_open=True)
    stored = dict(zip(log["id"], zip(log["arm"], log["reward"], strict=True), strict=True))
    for what, id, arm in (line.split() for line in lines if line.endswith("\n")):
        assert stored[id][0] == arm
        assert what == "decided" or stored[id][1] == 1
    experiment.choose()
    assert_follows_from_its_log(experiment)


def test_processes_create_and_share_one_experiment(store):
    workers = [worker(store, 300) for _ in range(3)]
    outputs = [process.communicate()[0].splitlines() for process in workers]
    assert [process.returncode for process in workers] == [0, 0, 0]
    assert outputs[0][2::4] == outputs[1][2::4] == outputs[2][2::4]  # the visitors with keys
    experiment = rl.Experiment.open(store, "trial")
    assert experiment.report().decisions == experiment.report().rewards == 150 + 3 * 150
    assert_follows_from_its_log(experiment)


def test_threads_share_one_experiment_and_a_reward_counts_once(create, store):
    handles = [create(), rl.Experiment.open(store, "trial")]

    def visit(number):
        experiment = handles[number % 2]
        if number % 50 == 0:
            experiment.report()
            with pytest.raises(ValueError, match="no decision"):
                experiment.reward("nothing", 1)
        return experiment.reward(experiment.choose(number // 4).id, 1)

    with ThreadPoolExecutor(12) as pool:
        receipts = list(pool.map(visit, range(1200)))
    assert sum(not receipt.repeated for receipt in receipts) == 300
    assert handles[0].report().decisions == handles[1].report().rewards == 300
    assert state(handles[0]) == state(handles[1])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_experiment_crosses_a_fork_and_a_pickle(create):
    experiment = create()
    experiment.choose()
    context = multiprocessing.get_context("fork")
    has_begun, is_closed = context.Event(), context.Event()

    def work():
        experiment.choose_many(5)
        has_begun.set()
        is_closed.wait(60)
        experiment.choose_many(5)

    child = context.Process(target=work)
    child.start()
    assert has_begun.wait(60)
    experiment.close()
    is_closed.set()
    child.join()
    assert pickle.loads(pickle.dumps(experiment)).report().decisions == 11


@pytest.mark.slow
@pytest.mark.parametrize("name", catalogue(rl.Algorithm))
def test_every_algorithm_runs_live_and_replays_or_is_refused_by_name(sqlite, clock, name):
    needs = {"explore-then-commit": ":gap=0.3"}
    try:
        algorithm = as_algorithm(name + needs.get(name, ""))
        experiment = rl.Experiment.create(sqlite, "trial", 3, algorithm, horizon=2000, seed=1)
    except ValueError as refusal:
        assert re.match(f"{name}.* (needs every arm's loss|has no revise)", str(refusal))
        return
    random, waiting = np.random.default_rng(0), []
    for number in range(700):
        waiting.append(experiment.choose(context=algorithm.example_context(3, random)))
        if number >= 20 and random.random() < (0.1, 0.2, 0.9)[(oldest := waiting[-21]).arm]:
            experiment.reward(oldest, 1)
    clock.now += 3600
    assert experiment.report().winner == 2
    assert state(rl.Experiment.open(sqlite, "trial")) == state(experiment)
    assert_follows_from_its_log(experiment)


@pytest.mark.parametrize("algorithm", [None, "thompson", "ucb1"])
def test_the_log_alone_gives_the_same_learner(create, store, clock, algorithm):
    experiment = create(algorithm=algorithm, max_arms=4, reward_window=5)
    play(experiment, RATES, 12, clock)
    waiting = experiment.choose(allowed=["a", "b"])
    experiment.add_arm("d")
    experiment.retire_arm("a")
    experiment.reward(waiting.id, 0.5)
    play(experiment, RATES, 12, clock)
    experiment.report()
    assert run_sql(store, "SELECT count(*) FROM regretless_snapshots") == [(2,)]
    assert state(rl.Experiment.open(store, "trial")) == state(experiment)
    assert_follows_from_its_log(experiment)


def test_a_damaged_snapshot_is_rebuilt_and_a_damaged_log_is_refused(create, store, caplog):
    experiment = create()
    play(experiment, RATES, 1, size=1100)
    run_sql(store, "UPDATE regretless_snapshots SET state = '{'")
    assert state(rl.Experiment.open(store, "trial")) == state(experiment)
    assert "Rebuilding the replica from the log" in caplog.text
    run_sql(store, "DELETE FROM regretless_events WHERE step = 7")
    with pytest.raises(rl.StoreError, match="steps are missing"):
        rl.Experiment.open(store, "trial").choose()


def test_a_full_disk_under_sqlite_is_an_error_and_work_goes_on(sqlite):
    experiment = rl.Experiment.create(sqlite, "trial", 3, "exp3")
    command = [sys.executable, "-c", SIZE_LIMIT, sqlite]
    message, acknowledged = subprocess.check_output(command, text=True).splitlines()
    assert message.startswith(f"The store {sqlite} failed: ")
    assert experiment.report().decisions == int(acknowledged)
    assert run_sql(sqlite, "PRAGMA integrity_check") == [("ok",)]
    assert_follows_from_its_log(experiment)


def test_a_full_disk_under_postgres_is_an_error_and_work_goes_on(postgres):
    experiment = rl.Experiment.create(postgres, "trial", 3, "exp3")
    decision, before = experiment.choose(), state(experiment)
    run_sql(
        postgres,
        """CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN RAISE disk_full; END';
           CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON regretless_events
           INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION full_disk()""",
    )
    with pytest.raises(rl.StoreError, match="disk_full"):
        experiment.reward(decision.id, 1)
    assert state(experiment) == before
    run_sql(postgres, "DROP FUNCTION full_disk CASCADE")
    assert not experiment.reward(decision.id, 1).repeated
    assert_follows_from_its_log(experiment)


def test_a_lost_database_is_an_error_and_work_goes_on_when_it_returns(create, store):
    experiment = create()
    decision = experiment.choose()
    set_reachable(store, False)
    for call in (experiment.choose, experiment.report, lambda: experiment.reward(decision.id, 1)):
        with pytest.raises(rl.StoreError):
            call()
    set_reachable(store, True)
    assert not experiment.reward(decision.id, 1).repeated
    assert experiment.report().decisions == 1
    assert_follows_from_its_log(experiment)


def test_a_worker_notices_that_the_log_was_rolled_back_under_it(create, store):
    experiment = create()
    lost = experiment.choose_many(5)[-1]
    run_sql(store, "DELETE FROM regretless_events WHERE step > 2")
    other = rl.Experiment.open(store, "trial")
    other.reward(other.choose_many(4)[0].id, 1)
    with pytest.raises(ValueError, match="no decision with the id"):
        experiment.reward(lost.id, 1)
    assert state(experiment) == state(other)

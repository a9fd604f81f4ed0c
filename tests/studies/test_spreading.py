"""Real processes, on loopback: Dask's, and a study's own that is killed."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from regretless.studies.cluster import local_cluster

EXAMPLES = Path(__file__).parents[2] / "examples"
LONG = """
rounds = 100_000
runs = 6_000
algorithms = ["exp3", "ucb1"]
[[environments]]
means = [0.4, 0.5]
"""


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as client:
        yield client


@pytest.fixture
def long(tmp_path):
    (file := tmp_path / "long.toml").write_text(LONG)
    return file


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [found for process in processes for found in process.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}


def test_a_worker_killed_midway_changes_nothing(run, client, long, tmp_path):
    pids = client.run(os.getpid)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run, long, cluster=client.scheduler.address)
        wait_until(lambda: running.done() or any(tmp_path.glob("out/pieces/[!.]*")))
        busy = wait_until(lambda: [name for name, keys in client.processing().items() if keys])
        os.kill(pids[busy[0]], signal.SIGKILL)
        assert not running.done()
        study = running.result()
    assert study.played == 12_000
    assert study.results == run(long, "threads").results


def test_workers_get_the_users_code_as_it_now_is(run, client, small, tmp_path):
    (file := tmp_path / "own.toml").write_text(
        'rounds = 300\nruns = 40\nalgorithms = ["exp3"]\n'
        'environments = [{ type = "constrained.Constrained", arms = 2, gap = 0.2 }]'
    )
    source, means = (EXAMPLES / "constrained.py").read_text(), set()
    for text in (source, source.replace("growth: float = 1.6", "growth: float = 3")):
        (tmp_path / "constrained.py").write_text(text)
        sys.modules.pop("constrained", None)
        shutil.rmtree(tmp_path / "threads", ignore_errors=True)
        found = run(file, cluster=client).results
        assert found == run(file, "threads").results
        means.add(found[0]["regret"]["mean"])
    del sys.modules["constrained"]
    assert len(means) == 2


def test_a_worker_with_other_source_is_refused(run, client, small, tmp_path, monkeypatch):
    monkeypatch.setattr("regretless.studies.cluster.source_digest", lambda: "edited")
    with pytest.raises(ValueError, match="cluster: the worker .* Its regretless differs"):
        run(small, cluster=client)
    assert not (tmp_path / "out").exists()


def test_a_plain_script_can_start_workers(run, small, tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import json, regretless as rl\n"
        f"print(json.dumps(rl.study({small!r}, 'dask', workers=2).results))"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout) == run(small).results, done.stderr


def test_a_killed_study_resumes(run, long, tmp_path):
    command = [sys.executable, "-m", "regretless", "study", long, "--out", tmp_path / "out"]
    with subprocess.Popen([*command, "--threads", "1"]) as process:
        wait_until(lambda: any(tmp_path.glob("out/pieces/[!.]*")))
        process.kill()
    resumed = run(long)
    assert 0 < resumed.played < 12_000
    assert resumed.results == run(long, "whole").results

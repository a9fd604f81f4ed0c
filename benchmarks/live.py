"""Live experiments with durability on, beside the floors that SQLite and FastAPI set.

These are wall times, since waiting for the disk is the point. The HTTP rows need `wrk`.
"""

import contextlib
import gc
import itertools
import re
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from fastapi import FastAPI
from harness import Row

import regretless as rl

ARMS = ["a", "b", "c"]
RATES = {"a": 10, "b": 12, "c": 8}  # per hundred
SHORT, LONG = 10**3, 10**6
POST = 'wrk.method = "POST"; wrk.body = "{}"; wrk.headers["Content-Type"] = "application/json"'

empty = FastAPI()


@empty.post("/experiments/trial/decisions")
async def nothing():
    return {}


def measure() -> Iterator[Row]:
    # Not the system's temporary folder, which may be in memory.
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent) as name:
        for rows in (embedded, over_http, as_the_log_grows):
            yield from rows(Path(name))


def embedded(folder: Path) -> Iterator[Row]:
    experiment = rl.Experiment.create(folder / "embedded.db", "trial", ARMS)
    bare = sqlite3.connect(folder / "bare.db", isolation_level=None)
    bare.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE numbers (number)"
    )

    def two_commits() -> None:
        for number in range(2):
            bare.execute("INSERT INTO numbers VALUES (?)", (number,))

    ours, floor = by_turns(lambda: decide_and_reward(experiment), two_commits, 512)
    yield Row("a decision and its reward", "µs", ours * 1e6, "two commits", floor * 1e6, 0.5)
    bare.close()


def over_http(folder: Path) -> Iterator[Row]:
    store = folder / "served.db"
    rl.Experiment.create(store, "trial", ARMS, reward_window=1)  # short, so that scoring runs too
    (script := folder / "post.lua").write_text(POST)
    floor_command = ["uvicorn", "live:empty", "--app-dir", Path(__file__).parent]
    with (
        serving("regretless", "serve", "--store", store) as ours,
        serving(*floor_command, "--log-level", "warning") as floor,
    ):
        rates = [[wrk(url, script) for url in (ours, floor)] for _ in range(3)]
    our_cost, floor_cost = (1e6 / statistics.median(side) for side in zip(*rates, strict=True))
    yield Row(
        "a decision over HTTP, 64 connections", "µs", our_cost, "empty FastAPI", floor_cost, 0.4
    )


def as_the_log_grows(folder: Path) -> Iterator[Row]:
    stores = [folder / "long.db", folder / "short.db"]
    long, short = map(filled, stores, (LONG, SHORT))

    def open_and_decide(experiment: rl.Experiment) -> None:
        rl.Experiment.open(experiment.store, "trial").choose()

    for work, call, calls in [
        ("report", rl.Experiment.report, 5),
        ("open and decide", open_and_decide, 2),
        ("decide and reward", decide_and_reward, 20),
    ]:
        ours, floor = by_turns(partial(call, long), partial(call, short), calls)
        yield Row(f"{work} after 10^6 decisions", "ms", ours * 1e3, "after 10^3", floor * 1e3, 0.5)


def filled(store: Path, decisions: int) -> rl.Experiment:
    experiment = rl.Experiment.create(store, "trial", ARMS, reward_window=0.5, seed=1)
    for first in range(0, decisions, SHORT):
        made = experiment.choose_many(range(first, first + SHORT))
        experiment.reward_many({d.id: 1 for n, d in enumerate(made) if n % 100 < RATES[d.arm]})
    time.sleep(0.5)
    return experiment


def decide_and_reward(experiment: rl.Experiment) -> None:
    experiment.reward(experiment.choose().id, 1.0)


def by_turns(ours: Callable[[], object], floor: Callable[[], object], calls: int) -> list[float]:
    """Each side's median seconds a call. Taking turns shares out a disk's good and bad spells."""
    timings: dict[object, list[float]] = {ours: [], floor: []}
    for _, work in itertools.product(range(7), timings):
        timings[work].append(timeit.timeit(work, gc.enable, number=calls) / calls)
    return [statistics.median(side) for side in timings.values()]


@contextlib.contextmanager
def serving(*arguments: object) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *map(str, arguments), "--port", str(port)]
    url = f"http://127.0.0.1:{port}/experiments/trial/decisions"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            retrying = ["--retry", "60", "--retry-delay", "1", "--retry-connrefused"]
            subprocess.run(["curl", "-fsd", "", *retrying, url], check=True, capture_output=True)
            yield url
        finally:
            server.terminate()


def wrk(url: str, script: Path) -> float:
    """Requests a second."""
    output = subprocess.check_output(["wrk", "-t1", "-c64", "-d3s", "-s", script, url], text=True)
    if "Non-2xx" in output or "Socket errors" in output:
        raise SystemExit(f"Some requests failed:\n{output}")
    return float(re.findall(r"Requests/sec: +([\d.]+)", output)[0])

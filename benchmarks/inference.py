"""Off-policy estimates beside vw-estimators, a large log beside reading it, and a long verdict."""

import copy
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
from harness import Row, rivals, seconds

import regretless as rl

ARRAY_ROWS = 1_000_000
LOG_ROWS = 10_000_000

# In a process of its own, so that its peak memory is that of this work alone.
LARGE_LOG = """
import json, sys, time
import regretless as rl
from regretless.files.sheet import read_sheet

rl.evaluate({"arm": [1, 2], "probability": [0.5, 0.5], "reward": [1, 0]})
start = time.process_time()
sheet = read_sheet(sys.argv[1])
read = time.process_time() - start
rl.evaluate(sheet)
total = time.process_time() - start
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(json.dumps([read, total, int(peak) / 1024]))
"""


def on_arrays() -> Iterator[Row]:
    """The rivals' workload: ten arms, and a logger that prefers those the policy avoids."""
    rng, means = np.random.default_rng(0), np.linspace(0.1, 0.9, 10)
    policy = means / means.sum()
    played = rng.choice(10, ARRAY_ROWS, p=policy[::-1])
    arrays = policy[::-1][played], 1.0 * (rng.random(ARRAY_ROWS) < means[played]), policy[played]
    error = abs(rl.evaluate_arrays(*arrays).estimates["ips"].value - policy @ means)
    [rival] = (row for row in rivals("evaluate") if row["rival"] == "vw-estimators")
    quality = f"error {error:.4f}; theirs {rival['quality']:.4f}, on other draws"
    log = {"arm": played, "probability": arrays[0], "reward": arrays[1]}
    both = ["ips", "snips"]
    for work, call, target in [
        ("IPS and self-normalized IPS on arrays", lambda: rl.evaluate_arrays(*arrays), 5),
        ("the same on a dict of columns", lambda: rl.evaluate(log, policy, estimators=both), 5),
        ("all four estimators on a dict of columns", lambda: rl.evaluate(log, policy), 2),
    ]:
        cost, theirs = seconds(call) * 1e9 / ARRAY_ROWS, 1e9 / rival["value"]
        yield Row(work, "ns/row", cost, "vw-estimators, IPS alone", theirs, target, quality)


def on_a_large_log() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        duckdb.sql(
            "SELECT range AS id, ['a', 'b', 'c', 'd'][1 + (hash(range) % 4)::INT] AS arm, "
            f"0.25 AS probability, (random() < 0.1)::INT AS reward FROM range({LOG_ROWS})"
        ).write_csv(str(path))
        done = subprocess.run(
            [sys.executable, "-c", LARGE_LOG, path], check=True, capture_output=True
        )
    read, total, megabytes = json.loads(done.stdout)
    work = "read, check and evaluate 10^7 rows of CSV"
    return Row(work, "s", total, "reading alone", read, 1 / 3, f"peak memory {megabytes:,.0f} MB")


def on_a_long_verdict() -> Row:
    rng, rows = np.random.default_rng(0), 100_000
    chances = np.full((rows, 2), 0.5)

    def draw() -> tuple:
        return rng.integers(2, size=rows), 1.0 * (rng.random(rows) < 0.1), chances

    def cost(referee: rl.Referee) -> float:
        def work() -> None:
            twin = copy.deepcopy(referee)
            twin.observe_many(*batch)
            twin.verdict()

        batch = draw()
        return seconds(work) * 1e9 / rows

    referee = rl.Referee(2)
    fresh = cost(referee)
    for _ in range(LOG_ROWS // rows):
        referee.observe_many(*draw())
    return Row("a verdict, after 10^7 rows", "ns/row", cost(referee), "its first rows", fresh, 0.9)


def measure():
    yield from on_arrays()
    yield on_a_large_log()
    yield on_a_long_verdict()

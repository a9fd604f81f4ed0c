"""`study`: what it adds to its kernels, what a second worker gives, and what a piece costs."""

import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import wait
from pathlib import Path

from harness import RIVALS, Row, seconds

from regretless.simulation import pieces
from regretless.simulation.match import play
from regretless.simulation.pieces import cut_up
from regretless.studies.cluster import cluster_pool, local_cluster
from regretless.studies.design import Design
from regretless.studies.ledger import Ledger
from regretless.studies.store import BLOCK, MOST_VALUES_IN_A_TASK

EXAMPLE = Path(__file__).parents[1] / "examples" / "headlines.toml"
COUNTS = RIVALS.parent / "data" / "upworthy" / "counts.csv"
LONG = """
rounds = 100_000
runs = {runs}
algorithms = ["exp3", "tsallis-inf", "thompson"]
[[environments]]
means = [0.4, 0.45, 0.5]
"""
LONG_SECONDS = 65


def study_seconds(text: str, *options: object) -> float:
    """The wall time of the whole command, into a new folder."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "study.toml")).write_text(text)
        command = [sys.executable, "-m", "regretless", "study", file, "--out", Path(folder, "out")]
        start = time.perf_counter()
        subprocess.run([*command, *map(str, options)], check=True, capture_output=True)
        return time.perf_counter() - start


def kernel_seconds(text: str) -> float:
    """The time inside compiled code alone, for all of a study's runs."""
    total = 0.0
    for scene in Design(tomllib.loads(text)).scenes:
        for job in (job for row in scene.jobs.values() for job in row):
            packed = job.packed(scene.runs)
            advance = packed.bind(play, 0, 1, long=True)
            start = time.perf_counter()
            advance(0, job.rules.rounds)
            total += (time.perf_counter() - start) * scene.runs / packed.width
    return total


def headlines() -> Row:
    text = EXAMPLE.read_text().replace('"headlines.csv"', f"'{COUNTS.resolve()}'")
    kernels = kernel_seconds(text)  # which also compiles them
    ours = study_seconds(text, "--threads", 1)
    return Row("2,437 tests, 5 algorithms, 32 runs", "s", ours, "kernels alone", kernels, 1 / 1.5)


def two_workers() -> Row:
    runs = round(LONG_SECONDS / kernel_seconds(LONG.format(runs=32)) * 32)
    one, two = (study_seconds(LONG.format(runs=runs), "--workers", count) for count in (1, 2))
    return Row("a study of a minute on two workers", "s", two, "one worker", one, 1.7)


def piece() -> Row:
    """What one more piece with curves costs the coordinator and its scheduler, and a worker."""
    with local_cluster(1) as client, tempfile.TemporaryDirectory() as folder:
        ledger = Ledger(Design(tomllib.loads(LONG.format(runs=BLOCK))), Path(folder))
        [cut] = next(cut_up(ledger.missing(), 1, MOST_VALUES_IN_A_TASK))
        playing = seconds(lambda: pieces.play([cut]))
        finished = [(cut, *pieces.play([cut]))] * 20
        storing = seconds(lambda: ledger.keep([finished])) / len(finished)
        with cluster_pool(client, list(ledger.keys), {}) as pool:
            empty = [[cut._replace(runs=0)]] * 100  # so that the scheduler is never idle
            handing = seconds(lambda: wait([pool.submit(task, bool) for task in empty])) / len(
                empty
            )
    work = f"coordinating a piece: {cut.runs} runs of exp3"
    parts = f"Dask {handing * 1000:.1f} ms, Parquet {storing * 1000:.1f} ms"
    return Row(work, "ms", (handing + storing) * 1000, "playing it", playing * 1000, None, parts)


def measure():
    yield headlines()
    yield two_workers()
    yield piece()

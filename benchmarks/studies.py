"""`study`: what it adds to its kernels, what a second worker gives, and what a piece costs."""

import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from harness import RIVALS, Row

from regretless.simulation.match import play
from regretless.simulation.pieces import cut_up, spread
from regretless.studies.cluster import cluster_pool, local_cluster
from regretless.studies.design import Design
from regretless.studies.ledger import Ledger
from regretless.studies.store import BLOCK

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
    """What the coordinator and scheduler spend on a full-sized piece, and what a worker does."""
    design = tomllib.loads(LONG.format(runs=BLOCK))
    with local_cluster(1) as client, tempfile.TemporaryDirectory() as folder:
        ledger = Ledger(Design(design), Path(folder))
        wanted = ledger.missing()
        with cluster_pool(client, list(ledger.keys), {}) as pool:
            list(spread([cut._replace(runs=32) for cut in wanted], pool, False))  # warms it up
            ours, theirs = time.process_time(), sum(client.run(time.process_time).values())
            ledger.keep(spread(wanted, pool, False))
            ours = time.process_time() - ours
            theirs = sum(client.run(time.process_time).values()) - theirs
    each = 1000 / len(list(cut_up(wanted, 1)))
    return Row("coordinating a piece on Dask", "ms", ours * each, "playing it", theirs * each)


def measure():
    yield headlines()
    yield two_workers()
    yield piece()

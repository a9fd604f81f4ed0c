"""`simulate`: many runs of several algorithms, spread over threads."""

import os
import secrets
import threading
from collections.abc import Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from regretless.bandits.contract import Algorithm
from regretless.bandits.naming import as_algorithm
from regretless.base.checks import whole
from regretless.base.progress import Progress
from regretless.kernel import WIDTH
from regretless.kernel.packing import words_in
from regretless.simulation.environment import Environment
from regretless.simulation.job import Job, Piece, Rules
from regretless.simulation.lineup import usual_lineup
from regretless.simulation.result import Outcome, Simulation

MOST_THREADS = 1024
MOST_BYTES = 8 * 2**30
PIECES_FOR_A_THREAD = 8  # enough that all threads finish at nearly the same time
LEAST_ROUNDS_IN_A_PIECE = 2_000_000  # over all its runs; less would not repay setting it up


def simulate(
    algorithms: Algorithm | str | Iterable[Algorithm | str] | None,
    environment: Environment,
    *,
    rounds: int | None = None,
    runs: int = 1000,
    seed: int | None = None,
    threads: int | None = None,
    regret: str | None = None,
    delay: int = 0,
    batch: int = 1,
    switches: int = 0,
    progress: bool = True,
) -> Simulation:
    """Compare algorithms over many runs. In each run, all of them face the same rewards.

    Args:
        algorithms: their settings or names. None compares EXP3, Tsallis-INF, Thompson sampling and
            an even split, and explore-then-commit if it can commit.
        environment: the world to play in.
        rounds: decisions in a run: by default 100,000, or a table's length.
        runs: how many runs.
        seed: fixes the result, whatever the threads. If None, one is drawn and reported.
        threads: by default, one for each core.
        regret: "pseudo" (the default for random arms), "realized" (for tables), "expected",
            "realized-vs-mean", or "dynamic" (with contexts).
        delay: rounds that each reward takes to arrive.
        batch: rewards are handed over only once in so many rounds.
        switches: measure regret against the best sequence of arms with so many changes.
        progress: whether long work shows a bar, in a terminal or notebook.
    """
    if not isinstance(environment, Environment):
        raise ValueError(f"{environment!r} is not an environment. Try rl.Bernoulli([0.4, 0.5]).")
    seed = secrets.randbelow(10**6) if seed is None else seed
    rules = Rules.for_environment(environment, rounds, seed, regret, delay, batch, switches)
    runs = whole(runs, "runs")
    threads = cores() if threads is None else whole(threads, "threads", high=MOST_THREADS)
    notes = list(environment.remarks)
    if algorithms is None:
        algorithms, left_out = usual_lineup(environment, rules)
        notes = [*notes, *left_out]
    elif isinstance(algorithms, str) or not isinstance(algorithms, Iterable):
        algorithms = [algorithms]
    jobs = [Job(as_algorithm(algorithm), environment, rules) for algorithm in algorithms]
    whole(len(jobs), "The number of algorithms")
    _check_memory(jobs, runs, threads)
    with Progress("Simulating", len(jobs) * runs * rules.rounds, progress) as bar:
        played = _play(jobs, runs, threads, bar)
    return Simulation([Outcome(job, piece) for job, piece in zip(jobs, played, strict=True)], notes)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _check_memory(jobs: list[Job], runs: int, threads: int) -> None:
    curves = 2 * len(jobs) * runs * len(jobs[0].rules.checkpoints)
    states = 2 * threads * WIDTH * max(words_in(job.match()) for job in jobs)
    if (needed := 8 * (curves + states)) > MOST_BYTES:
        advice = "fewer runs, or a study" if curves > states else "fewer threads or arms"
        raise ValueError(
            f"This needs {needed / 2**30:,.0f} GB of memory, and the most is "
            f"{MOST_BYTES // 2**30} GB. Use {advice}."
        )


def _play(jobs: list[Job], runs: int, threads: int, bar: Progress) -> list[Piece]:
    cuts = []
    for job in jobs:
        width = job.packed(runs).width  # compiles here, where Ctrl-C can stop it
        even = runs // (PIECES_FOR_A_THREAD * threads) if threads > 1 else runs
        size = max(1, max(even, LEAST_ROUNDS_IN_A_PIECE // job.rules.rounds) // width) * width
        cuts.append([(first, min(size, runs - first)) for first in range(0, runs, size)])
    stop, played = threading.Event(), _Counter()
    with ThreadPoolExecutor(1 if jobs[0].environment.interpreted else threads) as pool:
        try:
            futures = [
                [pool.submit(job.run, first, count, runs, stop, played.add) for first, count in cut]
                for job, cut in zip(jobs, cuts, strict=True)
            ]
            pending: Any = [future for row in futures for future in row]
            while pending:
                finished, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                bar.update(played.total)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return [_joined([future.result() for future in row]) for row in futures]


class _Counter:
    total = 0

    def add(self, count: int) -> None:
        self.total += count  # a lost update only holds the bar back a little


def _joined(pieces: list[Piece]) -> Piece:
    regret, chance, pulls = zip(*pieces, strict=True)
    return Piece(np.concatenate(regret), np.concatenate(chance), np.sum(pulls, axis=0))

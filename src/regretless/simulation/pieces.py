"""Cutting runs into pieces, and playing them on a pool. `simulate` and `study` both do it here."""

import itertools
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from regretless.base.checks import whole
from regretless.base.progress import Progress
from regretless.kernel import Mode
from regretless.simulation.job import Job, Piece

MOST_THREADS = 1024
# Effort is counted in rounds of one run with few arms, on vector instructions: a few nanoseconds.
LEAST_EFFORT = 2**21  # less would not repay handing a task out
MOST_EFFORT = 2**27  # more would be much to lose when a worker dies
FEW_HANDS = 8  # with more, tasks grow, so that they finish no faster than they can be stored
SETUP_EFFORT = 2**16
SLOWNESS = {Mode.LANES: 1, Mode.SINGLE: 8, Mode.PYTHON: 4000}
TASKS_FOR_A_HAND = 32  # enough that all hands finish at nearly the same time
TASKS_AHEAD = 3  # for each hand


class Cut(NamedTuple):
    """`runs` runs of a job, from number `first`, out `of` so many in all."""

    job: Job
    first: int
    runs: int
    of: int


Task = list[Cut]


class Pool(NamedTuple):
    """Somewhere to `play` tasks: threads, or a cluster."""

    hands: int  # how many it plays at once
    submit: Callable[[Task, Callable[[int], object]], "Future[list[Piece]]"]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(threads: int | None) -> int:
    return cores() if threads is None else whole(threads, "threads", high=MOST_THREADS)


@contextmanager
def thread_pool(threads: int, jobs: Sequence[Job]) -> Iterator[Pool]:
    if any(job.environment.interpreted for job in jobs):
        threads = 1
    stop, executor = threading.Event(), ThreadPoolExecutor(threads)
    try:
        yield Pool(threads, lambda task, played: executor.submit(play, task, stop, played))
    finally:
        stop.set()
        executor.shutdown(cancel_futures=True)


def play(
    task: Task,
    stop: threading.Event | None = None,
    played: Callable[[int], object] = lambda _: None,
) -> list[Piece]:
    return [cut.job.run(cut.first, cut.runs, cut.of, stop, played) for cut in task]


def spread(
    wanted: Sequence[Cut], pool: Pool, shown: bool, most_values: int = sys.maxsize
) -> Iterator[list[tuple[Cut, Piece]]]:
    """Play `wanted`, and yield whatever has finished at least ten times a second.

    Only a few tasks are out at once, each of about `most_values` numbers at most, so memory
    does not grow with the work.
    """
    tasks, played = cut_up(wanted, pool.hands, most_values), 0
    out: dict[Future[list[Piece]], Task] = {}

    def count(rounds: int) -> None:
        nonlocal played
        played += rounds  # a lost update only holds the bar back a little

    with Progress("Simulating", sum(map(rounds_in, wanted)), shown) as bar:
        while True:
            for task in itertools.islice(tasks, TASKS_AHEAD * pool.hands - len(out)):
                out[pool.submit(task, count)] = task
            if not out:
                return
            finished = wait(out, timeout=0.1, return_when=FIRST_COMPLETED).done
            yield [
                pair
                for future in finished
                if not future.cancelled() and not future.exception()
                for pair in zip(out.pop(future), future.result(), strict=True)
            ]
            for failed in finished & out.keys():
                failed.result()
            bar.update(played)


def rounds_in(cut: Cut) -> int:
    return cut.runs * cut.job.rules.rounds


def cut_up(wanted: Sequence[Cut], hands: int, most_values: int) -> Iterator[Task]:
    """Tasks of about equal effort: a long job makes many, and short jobs share one."""
    paces = _paces(wanted)
    total = sum(cut.runs * effort for cut, (effort, _) in zip(wanted, paces, strict=True))
    share = total // (TASKS_FOR_A_HAND * hands) if hands > 1 else total
    budget = min(max(share, LEAST_EFFORT), MOST_EFFORT * math.ceil(hands / FEW_HANDS))
    task: Task = []
    spent = held = 0
    for (job, start, count, of), (effort, width) in zip(wanted, paces, strict=True):
        points = len(job.rules.checkpoints)
        size = max(1, min(budget // effort, most_values // points) // width) * width
        for first in range(start, start + count, size):
            runs = min(size, start + count - first)
            if task and (spent + runs * effort > budget or held + runs * points > most_values):
                yield task
                task, spent, held = [], 0, 0
            task.append(Cut(job, first, runs, of))
            spent += runs * effort + SETUP_EFFORT
            held += runs * points + job.problem.arms
    if task:
        yield task


def _paces(wanted: Sequence[Cut]) -> list[tuple[int, int]]:
    """For each cut, the effort of one run, and how many runs are played at once."""
    ways: dict[Any, tuple[Mode, int]] = {}
    paces = []
    for job, _, _, of in wanted:
        if (kind := (id(job.algorithm), type(job.environment), of)) not in ways:
            packed = job.packed(of)  # compiles here, where Ctrl-C can stop it
            ways[kind] = packed.mode, packed.width
        mode, width = ways[kind]
        paces.append((job.rules.rounds * (1 + job.problem.arms // 16) * SLOWNESS[mode], width))
    return paces


def joined(pieces: Sequence[Piece]) -> Piece:
    regret, chance, pulls = zip(*pieces, strict=True)
    return Piece(np.concatenate(regret), np.concatenate(chance), np.sum(pulls, axis=0))

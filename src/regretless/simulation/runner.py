"""`simulate`: many runs of several algorithms, spread over threads."""

import secrets
from collections.abc import Iterable

from regretless.bandits.contract import Algorithm
from regretless.bandits.naming import as_algorithm
from regretless.base.checks import whole
from regretless.kernel import WIDTH
from regretless.kernel.packing import words_in
from regretless.simulation.environment import Environment
from regretless.simulation.job import Job, Piece, Rules
from regretless.simulation.lineup import usual_lineup
from regretless.simulation.pieces import Cut, joined, spread, thread_count, thread_pool
from regretless.simulation.result import Outcome, Simulation

MOST_BYTES = 8 * 2**30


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
            an even split, and explore-then-commit if it can commit. With contexts, LinUCB and
            SquareCB take the place of the first two.
        environment: the world to play in.
        rounds: decisions in a run: by default 100,000, or a table's length.
        runs: how many runs.
        seed: fixes the result, whatever the threads. If None, one is drawn and reported.
        threads: by default, one for each core.
        regret: "pseudo" (the default for random arms), "realized" (for tables), "expected",
            "realized-vs-mean", "dynamic" (with contexts), or "experts" (with advice).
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
    threads = thread_count(threads)
    notes = list(environment.remarks)
    if algorithms is None:
        algorithms, left_out = usual_lineup(environment, rules)
        notes = [*notes, *left_out]
    elif isinstance(algorithms, str) or not isinstance(algorithms, Iterable):
        algorithms = [algorithms]
    jobs = [Job(as_algorithm(algorithm), environment, rules) for algorithm in algorithms]
    whole(len(jobs), "The number of algorithms")
    _check_memory(jobs, runs, threads)
    pieces: dict[Job, dict[int, Piece]] = {job: {} for job in jobs}
    with thread_pool(threads, jobs) as pool:
        for finished in spread([Cut(job, 0, runs, runs) for job in jobs], pool, progress):
            for cut, piece in finished:
                pieces[cut.job][cut.first] = piece
    played = (joined([piece for _, piece in sorted(pieces.pop(job).items())]) for job in jobs)
    return Simulation(list(map(Outcome, jobs, played)), notes)


def _check_memory(jobs: list[Job], runs: int, threads: int) -> None:
    curves = 2 * len(jobs) * runs * len(jobs[0].rules.checkpoints)
    states = 2 * threads * WIDTH * max(words_in(job.match()) for job in jobs)
    if (needed := 8 * (curves + states)) > MOST_BYTES:
        advice = "fewer runs, or a study" if curves > states else "fewer threads or arms"
        raise ValueError(
            f"This needs {needed / 2**30:,.0f} GB of memory, and the most is "
            f"{MOST_BYTES // 2**30} GB. Use {advice}."
        )

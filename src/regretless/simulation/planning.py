"""Planning an experiment: how long a verdict takes, and what it costs."""

import dataclasses
import math
import secrets
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm
from regretless.bandits.default import default_algorithm
from regretless.bandits.naming import as_algorithm
from regretless.bandits.uniform import Uniform
from regretless.base.checks import listed, whole, within
from regretless.base.output import PathLike
from regretless.base.progress import Progress
from regretless.base.reports import Grid, Report, figure
from regretless.inference.referee import Referee
from regretless.simulation import trial
from regretless.simulation.environment import Environment
from regretless.simulation.job import Job, Rules
from regretless.simulation.pieces import thread_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXPLORE = (0.1, 0.25, 0.5)
RUNS = 200
RUNS_IN_A_PIECE = 10


class Option(NamedTuple):
    """How one algorithm fared with one share of forced exploration."""

    algorithm: str
    explore: float
    median: int | None  # decisions to a verdict; None if too few runs reached one
    p80: int | None
    decided: float  # the share of runs that named a winner
    wrong: float  # the share that named an arm which was not the best
    cost: float  # mean reward given up until the verdict, or the last round


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Plan(Report):
    """The result of `plan`: an option for each algorithm and share of forced exploration."""

    options: Sequence[Option]
    environment: str
    rounds: int
    runs: int
    alpha: float
    delay: int
    seed: int
    notes: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        settings = ("environment", "rounds", "runs", "alpha", "delay", "seed")
        return {
            "results": [option._asdict() for option in self.options],
            **{name: getattr(self, name) for name in settings},
            "notes": list(self.notes),
        }

    def blocks(self) -> list[str | Grid]:
        def decisions(count: int | None) -> str:
            return f"over {self.rounds:,}" if count is None else f"{count:,}"

        header = ["algorithm", "explore", "median", "80% by", "decided", "wrong", "cost"]
        rows = [
            [
                *(option.algorithm, f"{option.explore:g}"),
                *(decisions(option.median), decisions(option.p80)),
                *(f"{option.decided:.1%}", f"{option.wrong:.1%}", figure(option.cost)),
            ]
            for option in self.options
        ]
        return [
            f"Decisions until a verdict at alpha {self.alpha:g}, in {self.runs:,} runs of at most "
            f"{self.rounds:,} (seed {self.seed}).",
            Grid(header, rows),
            "The cost is the mean reward given up until the verdict, or the last round, "
            "against always playing the best arm.",
            *self.notes,
        ]

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Each option's cost against its time to a verdict: the lower left is best."""
        from regretless.plots.verdict import plot_options

        points: dict[str, list[tuple[float, int | None, float]]] = {}
        for option in self.options:
            points.setdefault(option.algorithm, []).append(
                (option.explore, option.median, option.cost)
            )
        return plot_options(points, self.rounds, path)


def plan(
    algorithms: Algorithm | str | Iterable[Algorithm | str] | None,
    environment: Environment,
    *,
    explore: float | Iterable[float] | None = None,
    rounds: int | None = None,
    runs: int | None = None,
    alpha: float = 0.05,
    delay: int = 0,
    batch: int = 1,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Plan:
    """Simulate experiments that stop at their verdict, which is checked after every decision.

    Each arm is drawn with probability (1 - explore) p + explore / arms, where p is the
    algorithm's own. More exploration brings the verdict sooner, and gives up more on the way.

    Args:
        algorithms: Their settings or names. None compares an even split, Thompson sampling and
            the default algorithm.
        environment: The rewards that you expect, such as `Bernoulli([0.10, 0.12])`.
        explore: The shares of forced exploration to try: by default 0.1, 0.25 and 0.5.
        rounds: The most decisions in a run: by default 100,000, or a table's length.
        runs: How many runs: by default 200.
        alpha: The chance of ever naming a false winner.
        delay: Decisions that go by before a reward is known, to the algorithm and the verdict.
        batch: The algorithm is handed rewards only once in so many decisions.
        seed: Fixes the result, whatever the threads. If None, one is drawn and reported.
        threads: By default, one for each core.
        progress: Whether long work shows a bar, in a terminal or notebook.
    """
    if not isinstance(environment, Environment):
        raise ValueError(f"{environment!r} is not an environment. Try rl.Bernoulli([0.1, 0.12]).")
    if not environment.bounded:
        raise ValueError(
            f"A verdict needs rewards in a known range, and {environment.name} has none."
        )
    alpha = Referee(len(environment.arms), alpha).alpha
    seed = secrets.randbelow(10**6) if seed is None else seed
    rules = Rules.for_environment(environment, rounds, seed, delay=delay, batch=batch)
    runs = RUNS if runs is None else whole(runs, "runs")
    threads = thread_count(threads)
    explore = (
        EXPLORE if explore is None else explore if isinstance(explore, Iterable) else [explore]
    )
    shares = [within(share, "explore", 0, 1) for share in explore]
    jobs = [Job(algorithm, environment, rules) for algorithm in _lineup(algorithms, environment)]
    cells = [
        (job, share)
        for job in jobs
        for share in ([1.0] if type(job.algorithm) is Uniform else shares)
    ]
    whole(len(cells), "The number of algorithms and shares")
    for job, share in cells:
        trial.prepared(job, share)  # compiles here, where Ctrl-C can stop it

    pieces = [
        range(first, min(first + RUNS_IN_A_PIECE, runs))
        for first in range(0, runs, RUNS_IN_A_PIECE)
    ]
    pool = ThreadPoolExecutor(1 if environment.interpreted else threads)
    endings: list[trial.Ending] = []
    try:
        futures = [
            pool.submit(trial.endings, *cell, alpha, piece) for cell in cells for piece in pieces
        ]
        with Progress("Planning", len(cells) * runs, progress) as bar:
            for future in futures:
                endings += future.result()
                bar.update(len(endings))
    finally:
        pool.shutdown(cancel_futures=True)
    options = [
        _option(job.algorithm.name, share, endings[at * runs : (at + 1) * runs])
        for at, (job, share) in enumerate(cells)
    ]
    notes = list(environment.remarks)
    if integrated := [job.algorithm.name for job in jobs if job.algorithm.integrates]:
        notes.append(
            f"The probabilities of {listed(integrated)} were refreshed every "
            f"{trial.FIRST_REFRESHES} decisions at first, and then each time that the decisions "
            f"grew by {trial.REFRESH_SHARE:.0%}. Arms were drawn with exactly those."
        )
    return Plan(
        options, environment.name, rules.rounds, runs, alpha, rules.delay, rules.seed, notes
    )


def _lineup(given: Any, environment: Environment) -> list[Algorithm]:
    if given is None:
        return list(dict.fromkeys([Uniform(), as_algorithm("thompson"), default_algorithm()]))
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    algorithms = [as_algorithm(algorithm) for algorithm in ([given] if is_one else given)]
    for algorithm in algorithms:
        if algorithm.sees_all_losses:
            raise ValueError(f"{algorithm.name} needs every arm's loss; an experiment sees one.")
        if algorithm.integrates and environment.context:
            raise ValueError(
                f"{algorithm.name} would have to integrate its probabilities for every context, "
                "which is too slow to plan with. Try an algorithm that gives them directly."
            )
    return algorithms


def _option(algorithm: str, explore: float, endings: list[trial.Ending]) -> Option:
    decisions, is_wrong, cost = np.array(endings).T
    median, p80 = (
        int(count) if math.isfinite(count) else None
        for count in np.quantile(decisions, [0.5, 0.8], method="inverted_cdf")
    )
    decided = float(np.isfinite(decisions).mean())
    return Option(
        algorithm, explore, median, p80, decided, float(is_wrong.mean()), float(cost.mean())
    )

"""What a simulation found."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import unknown
from regretless.base.output import PathLike
from regretless.base.reports import Grid, Report, figure
from regretless.simulation.job import Job, Piece
from regretless.simulation.regret import MEANINGS

if TYPE_CHECKING:
    from regretless.plots.style import Plot

LISTED_ARMS = 10
PERCENTILES = {"p05": 5, "p50": 50, "p95": 95}


class Outcome:
    """One algorithm's runs.

    Attributes:
        algorithm: its name.
        curves: regret by run and checkpoint.
        regret: each run's final regret. Runs are paired across algorithms.
        pulls: the mean number of plays, by arm.
        bound: the theorem's bound on mean regret, or None where its assumptions fail.
        chance: the mean regret of playing at random.
    """

    def __init__(self, job: Job, piece: Piece) -> None:
        self.job, self.algorithm = job, job.algorithm.name
        self.curves, self.regret = piece.regret, piece.regret[:, -1]
        self.pulls: Floats = piece.pulls / len(self.regret)
        self.bound = job.bound(job.rules.rounds)
        self.chance = float(piece.chance.mean())

    @property
    def mean(self) -> float:
        return float(self.regret.mean())

    @property
    def standard_error(self) -> float | None:
        runs = len(self.regret)
        if runs == 1:
            return None
        return float((self.regret - self.regret[0]).std(ddof=1) / math.sqrt(runs))

    @property
    def regret_by_arm(self) -> Floats | None:
        """Pulls times gap, for steady arms. It sums to the mean pseudo-regret."""
        means = self.job.environment.means
        return None if means is None else self.pulls * (means.max() - means)

    @property
    def bound_is_useful(self) -> bool:
        return self.bound is not None and self.bound < self.chance

    @cached_property
    def summary(self) -> dict[str, Floats]:
        """The mean and percentiles of regret at each checkpoint."""
        ranked = np.sort(self.curves, axis=0)
        ranks = np.arange(len(ranked))
        summary = {"mean": self.curves.mean(axis=0)}
        for name, percent in PERCENTILES.items():
            rank = ranks[-1] * percent / 100
            below, above = ranked[math.floor(rank)], ranked[math.ceil(rank)]
            summary[name] = below + (above - below) * (rank % 1)
        return summary

    def bound_curve(self) -> Floats | None:
        if self.bound is None:
            return None
        return np.array([self.job.bound(int(t)) for t in self.job.rules.checkpoints], float)

    def by_arm(self, values: Floats | None) -> dict[str, float] | None:
        arms = map(str, self.job.environment.arms)
        return None if values is None else dict(zip(arms, values.tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        final = {name: float(curve[-1]) for name, curve in self.summary.items()}
        return {
            "algorithm": self.algorithm,
            "regret": {**final, "mean": self.mean, "standard_error": self.standard_error},
            "bound": self.bound,
            "pulls": self.by_arm(self.pulls),
            "regret_by_arm": self.by_arm(self.regret_by_arm),
            "curve": {name: curve.tolist() for name, curve in self.summary.items()},
        }


class Simulation(Report):
    """The result of `simulate`. Index it by position or by name for an algorithm's `Outcome`."""

    def __init__(self, results: list[Outcome], notes: list[str]) -> None:
        self.results = results
        self.environment, self.rules = results[0].job.environment, results[0].job.rules
        self.runs = len(results[0].regret)
        jobs = (outcome.job for outcome in results)
        self.notes = [*notes, *(note for job in jobs for note in job.algorithm.notes(job.problem))]

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.results)

    def __getitem__(self, algorithm: int | str) -> Outcome:
        if isinstance(algorithm, int | np.integer):
            return self.results[algorithm]
        by_name = {outcome.algorithm: outcome for outcome in self}
        if algorithm not in by_name:
            raise unknown("algorithm", algorithm, by_name)
        return by_name[algorithm]

    @property
    def checkpoints(self) -> Ints:
        return self.rules.checkpoints

    @property
    def lower_bound(self) -> float | None:
        """The regret that no bandit algorithm avoids on its worst world of this size."""
        arms, rounds = len(self.environment.arms), self.rules.rounds
        if arms < 2 or not self.environment.bounded:
            return None
        return self.environment.scale * min(math.sqrt(arms * rounds), rounds) / 20

    def to_dict(self) -> dict[str, Any]:
        rules = self.rules
        return {
            "environment": self.environment.name,
            "arms": [str(arm) for arm in self.environment.arms],
            "rounds": rules.rounds,
            "runs": self.runs,
            "seed": rules.seed,
            "regret_kind": rules.regret,
            "delay": rules.delay,
            "batch": rules.batch,
            "switches": rules.switches,
            "lower_bound": self.lower_bound,
            "checkpoints": self.checkpoints.tolist(),
            "results": [outcome.to_dict() for outcome in self],
            "notes": self.notes,
        }

    def to_frame(self, curves: bool = False, library: str = "pandas") -> Any:
        """A data frame with a row for each algorithm, or with `curves` for each checkpoint too.

        `library` is "pandas", "polars" or "pyarrow".
        """
        import narwhals

        rows = [
            {
                "algorithm": outcome.algorithm,
                "round": int(self.checkpoints[point]),
                **{name: float(curve[point]) for name, curve in outcome.summary.items()},
                **({} if curves else {"standard_error": outcome.standard_error}),
                "bound": outcome.bound and outcome.job.bound(int(self.checkpoints[point])),
            }
            for outcome in self
            for point in (range(len(self.checkpoints)) if curves else [-1])
        ]
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        backend: Any = library
        try:
            return narwhals.from_dict(columns, backend=backend).to_native()
        except ImportError:
            raise ValueError(
                f"to_frame needs {library}. Install it, or name another library."
            ) from None

    def plot(self, path: PathLike | None = None) -> "Plot":
        """Regret over time with its spread and bounds, saved to `path` (PNG, SVG, PDF) if given."""
        from regretless.plots.regret import Curve, plot_regret

        curves = [
            Curve(
                outcome.algorithm,
                outcome.summary["mean"],
                outcome.summary["p05"],
                outcome.summary["p95"],
                outcome.bound_curve(),
                outcome.bound_is_useful,
            )
            for outcome in self
        ]
        label = f"{self.rules.regret} regret"
        return plot_regret(self.checkpoints, curves, self._title(), label, self.lower_bound, path)

    def _title(self) -> str:
        rules, arms = self.rules, len(self.environment.arms)
        return (
            f"{self.environment.name}, {arms:,} arm{'s' * (arms > 1)}: "
            f"{self.runs:,} run{'s' * (self.runs > 1)} of {rules.rounds:,} rounds"
            + f", rewards {rules.delay:,} rounds late" * bool(rules.delay)
            + f", in batches of {rules.batch:,}" * (rules.batch > 1)
        )

    def blocks(self) -> Sequence[str | Grid]:
        rules = self.rules
        meaning = MEANINGS[rules.regret]
        if rules.switches:
            meaning += f", with {rules.switches:,} switch{'es' * (rules.switches > 1)} allowed"
        rows = [
            [
                outcome.algorithm,
                figure(outcome.mean),
                figure(outcome.standard_error, 2),
                *(figure(outcome.summary[name][-1]) for name in PERCENTILES),
                figure(outcome.bound)
                + "*" * (outcome.bound is not None and not outcome.bound_is_useful),
            ]
            for outcome in self
        ]
        return [
            f"{self._title()}, seed {rules.seed}.",
            f"Regret ({rules.regret}): {meaning}.",
            Grid(["algorithm", "regret", "std. error", "5%", "median", "95%", "bound"], rows),
            *self._bound_notes(),
            *self._arm_blocks(),
            *self.notes,
        ]

    def _bound_notes(self) -> Iterator[str]:
        if any(outcome.bound is not None and not outcome.bound_is_useful for outcome in self):
            yield f"* No better than playing at random, which costs {figure(self[0].chance)}."
        has_bandit = not all(outcome.job.algorithm.sees_all_losses for outcome in self)
        if self.lower_bound is not None and has_bandit:
            yield (
                "On its worst world of this size, every bandit algorithm pays at least "
                f"{figure(self.lower_bound)}."
            )

    def _arm_blocks(self) -> Iterator[str | Grid]:
        arms, means = self.environment.arms, self.environment.means
        listed = np.arange(len(arms))
        caption = "Mean pulls by arm" + " (and pulls times gap)" * (means is not None)
        if len(arms) > LISTED_ARMS:
            merit = sum(outcome.pulls for outcome in self) if means is None else means
            listed = np.argsort(-np.asarray(merit), kind="stable")[:LISTED_ARMS]
            caption += f", for the {LISTED_ARMS} {'most played' if means is None else 'best'} arms"
        columns = [[str(arms[arm]) for arm in listed]]
        if means is not None:
            columns.append([figure(means[arm]) for arm in listed])
        for outcome in self:
            costs = outcome.regret_by_arm
            columns.append(
                [
                    figure(outcome.pulls[arm], 3)
                    + ("" if costs is None else f" ({figure(costs[arm], 3)})")
                    for arm in listed
                ]
            )
        yield caption + ":"
        header = ["arm", *["mean"] * (means is not None), *(outcome.algorithm for outcome in self)]
        yield Grid(header, list(zip(*columns, strict=True)))

"""Print the tables of docs/choosing-an-algorithm.md.

python docs/scripts/choosing.py [PART...] [--runs N] [--data FOLDER]
"""

import argparse
import csv
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import regretless as rl
from regretless.bandits.contract import Decision, Problem, Turn, plain_turn
from regretless.base.arrays import Floats, Ints
from regretless.base.settings import catalogue
from regretless.kernel import truncate, where
from regretless.live.limits import DEFAULT_EXPLORE

CLICK_RATES = np.array([0.008, 0.011, 0.013, 0.015, 0.02])
CONTENDERS = ("thompson", "tsallis-inf", "adaptive")
NEED_CONTEXTS = ("exp4", "lin-ucb", "linear-thompson", "square-cb")
UPWORTHY_RUNS = 32


class World(NamedTuple):
    environment: rl.Environment
    rounds: int
    options: dict[str, Any] | None = None

    def regrets(self, algorithm: rl.Algorithm | str, runs: int, seed: int = 2) -> Floats:
        options = {"rounds": self.rounds, "runs": runs, "seed": seed, **(self.options or {})}
        return rl.simulate(algorithm, self.environment, progress=False, **options)[0].regret


def one_better(best: float, others: float) -> list[float]:
    return [best] + [others] * 7


def flipping(rounds: int) -> rl.Switching:
    """The first arm always leads by 1/8, but all rates flip, in phases that grow by 1.6."""
    starts = 1 + np.cumsum(np.ceil(1.6 ** np.arange(40))).astype(int)
    at = starts[starts <= rounds].tolist()
    phases = itertools.cycle([one_better(1, 0.875), one_better(0.125, 0)])
    return rl.Switching(list(itertools.islice(phases, len(at) + 1)), at)


def swinging() -> rl.Drifting:
    """The click rates, on a base that swings 0.006 either way, five times."""
    return rl.Drifting(CLICK_RATES + 0.006 * np.sin(np.linspace(0, 10 * np.pi, 101))[:, None])


STEADY = rl.Bernoulli(one_better(0.5, 0.4))
WORLDS = {
    "steady": World(STEADY, 20_000),
    "clicks": World(rl.Bernoulli(CLICK_RATES), 100_000),
    "swinging": World(swinging(), 100_000),
    "flipping": World(flipping(20_000), 20_000),
    "lower bound": World(rl.LowerBound(8), 20_000),
    "100 arms": World(rl.Bernoulli(np.linspace(0.1, 0.9, 100)), 10_000),
    "delayed": World(STEADY, 20_000, {"delay": 1000}),
    "drifting": World(
        rl.Drifting([[0.6, 0.5, 0.3, 0.2], [0.3, 0.4, 0.6, 0.5]]), 20_000, {"switches": 1}
    ),
    "switching": World(rl.Switching(0.4 + 0.2 * np.eye(4)), 20_000, {"switches": 3}),
}


class Live(rl.Algorithm):
    """`algorithm` as an experiment runs it, with rewards that take `wait` decisions to come."""

    algorithm: rl.Algorithm
    wait: int

    def start(self, problem: Problem) -> "LiveState":
        rings = np.zeros(self.wait, np.int64), *(np.zeros(self.wait) for _ in range(3))
        return LiveState(self.algorithm.start(problem), np.zeros(problem.arms), *rings)


class LiveState(NamedTuple):
    inner: Any
    chances: Floats
    arms: Ints  # these four are rings, by round
    probabilities: Floats
    notes: Floats
    losses: Floats

    def choose(self, turn: Turn) -> Decision:
        asking = Turn(turn.round, turn.key, False, None, False, None, True, self.chances, None)
        own, draw, count = self.inner.choose(asking), turn.uniform(2**23), len(self.chances)
        arm = where(draw < DEFAULT_EXPLORE, truncate(draw / DEFAULT_EXPLORE * count), own.arm)
        return turn.decide(
            arm, (1 - DEFAULT_EXPLORE) * self.chances[arm] + DEFAULT_EXPLORE / count, own.note
        )

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self.inner.learn(turn, decision, 1.0)
        wait = len(self.arms)
        slot = turn.round % wait
        if turn.round > wait:
            past = Decision(self.arms[slot], self.probabilities[slot], self.notes[slot])
            self.inner.revise(plain_turn(turn.round - wait, turn.key), past, 1.0, self.losses[slot])
        self.arms[slot], self.probabilities[slot], self.notes[slot] = decision
        self.losses[slot] = loss


def upworthy(folder: Path) -> Iterator[World]:
    """Each headline test at its observed click rates, for as many rounds as it really ran."""
    tests = defaultdict(list)
    with (folder / "upworthy" / "counts.csv").open() as file:
        for row in csv.DictReader(file):
            tests[row["test_id"]].append((int(row["clicks"]), int(row["impressions"])))
    for clicks, impressions in (np.transpose(arms) for arms in tests.values()):
        yield World(rl.Bernoulli(clicks / impressions), int(impressions.sum()))


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in itertools.chain([header, ["---"] + ["---:"] * (len(header) - 1)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def contest(name: str, regrets: Iterable[Floats]) -> list[str]:
    """Each contender's mean and 95th percentile, and the last one's over the others' best."""
    figures = np.array([(each.mean(), np.percentile(each, 95)) for each in regrets])
    ratios = figures[-1] / figures[:-1].min(axis=0)
    cells = [f"{mean:,.0f} ({high:,.0f})" for mean, high in figures]
    return [name, *cells, f"{ratios[0]:.2f} ({ratios[1]:.2f})"]


def print_contests(rows: Iterable[list[str]]) -> None:
    print_table(["world", *CONTENDERS, "ratio"], rows)


def print_default(runs: int, _data: Path) -> None:
    print_contests(
        contest(name, (world.regrets(algorithm, runs) for algorithm in CONTENDERS))
        for name, world in WORLDS.items()
    )


def print_real(_runs: int, data: Path) -> None:
    tests = list(upworthy(data))
    sums = (
        sum(test.regrets(algorithm, UPWORTHY_RUNS, seed) for seed, test in enumerate(tests))
        for algorithm in CONTENDERS
    )
    captions = World(rl.read_environment(data / "caption_contest" / "contest_651.csv"), 100_000)
    print_contests(
        [
            contest(f"{len(tests):,} Upworthy tests, summed", sums),
            contest("9,250 captions", (captions.regrets(each, 32) for each in CONTENDERS)),
        ]
    )


def print_live(runs: int, _data: Path) -> None:
    algorithms = [catalogue(rl.Algorithm)[name]() for name in CONTENDERS]
    print_contests(
        contest(
            f"{name}, {wait:,} late",
            (WORLDS[name].regrets(Live(algorithm, wait), runs // 8) for algorithm in algorithms),
        )
        for name in ("steady", "clicks", "flipping", "switching")
        for wait in (100, 1000)
    )


def print_catalogue(runs: int, _data: Path) -> None:
    def mean(algorithm: str, world: World) -> float:
        try:
            return float(world.regrets(algorithm, runs // 8).mean())
        except ValueError:  # it needs a setting that this world cannot supply
            return np.inf

    worlds = ("steady", "clicks", "flipping", "delayed", "drifting", "switching")
    names = [name for name in catalogue(rl.Algorithm) if name not in NEED_CONTEXTS]
    means = np.array([[mean(name, WORLDS[world]) for world in worlds] for name in names])
    ratios = means / means.min(axis=0)

    def row(index: int) -> list[str]:
        cells = [
            "-" if np.isinf(value) else f"**{value:,.0f}**" if ratio == 1 else f"{value:,.0f}"
            for value, ratio in zip(means[index], ratios[index], strict=True)
        ]
        return [f"`{names[index]}`", *cells]

    print_table(["algorithm", *worlds], map(row, np.argsort(np.log(ratios).sum(axis=1))))


PARTS = {
    "default": print_default,
    "real": print_real,
    "live": print_live,
    "catalogue": print_catalogue,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=1024)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.runs, arguments.data)

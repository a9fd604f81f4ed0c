"""Print the tables of docs/validity.md: python docs/scripts/validity.py [PART...] [--runs N]."""

import argparse
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

import regretless as rl

ROUNDS = 20_000
CONTEXTS = 8


def _equal(*rates: float, arms: int = 2) -> list[list[float]]:
    return [[rate] * arms for rate in rates]


JUMP = rl.Switching(_equal(0.05, 0.3), at=[ROUNDS // 4])
# Each has the algorithm, the environment, and how late rewards come. No arm is ever better.
EQUAL_ARMS = {
    "steady at .10, even split": ("uniform", rl.Bernoulli([0.1, 0.1]), 0),
    "steady at .10": ("thompson", rl.Bernoulli([0.1, 0.1]), 0),
    "steady at .50": ("thompson", rl.Bernoulli([0.5, 0.5]), 0),
    "ramp from .05 to .30": ("thompson", rl.Drifting(_equal(0.05, 0.3)), 0),
    "jump from .05 to .30": ("thompson", JUMP, 0),
    "jump, rewards 500 decisions late": ("thompson", JUMP, 500),
    "jump, Tsallis-INF": ("tsallis-inf", JUMP, 0),
    "jump, five arms": ("thompson", rl.Switching(_equal(0.05, 0.3, arms=5), at=[ROUNDS // 4]), 0),
}


def false_winners(case: str, runs: int) -> float:
    algorithm, environment, delay = EQUAL_ARMS[case]
    plan = rl.plan(
        algorithm, environment, explore=0.1, rounds=ROUNDS, runs=runs, delay=delay, seed=1
    )
    return plan.options[0].decided


def time_to_verdict(algorithms: list[str], runs: int) -> "rl.Plan":
    return rl.plan(algorithms, rl.Bernoulli([0.10, 0.12]), runs=runs, seed=1)


class World(NamedTuple):
    rows: int
    arms: int
    rate: float
    spread: float  # of the logarithms of the logger's probabilities
    drifts: bool = False  # whether the logger drifts towards the arms that have paid most


WORLDS = {
    "30% clicks, mild weights": World(2_000, 4, 0.3, 0.5),
    "30% clicks, 50 rows": World(50, 4, 0.3, 0.5),
    "30% clicks, heavy weights": World(10_000, 80, 0.3, 1.5),
    "30% clicks, a logger that learns": World(2_000, 4, 0.3, 0.5, drifts=True),
    "1% clicks, mild weights": World(10_000, 4, 0.01, 0.5),
    "1% clicks, 300 rows": World(300, 4, 0.01, 0.5),
    "1% clicks, heavy weights": World(10_000, 80, 0.01, 1.5),
    "0.4% clicks, heavy weights": World(10_000, 80, 0.004, 1.5),
}


def draw_log(world: World, rng: np.random.Generator) -> tuple[dict, np.ndarray]:
    """A log from a new random world, and each arm's true mean reward over the log's contexts."""
    rates = world.rate * rng.uniform(0.2, 1.8, (CONTEXTS, world.arms))
    liking = np.exp(world.spread * rng.normal(size=rates.shape))
    context = rng.integers(CONTEXTS, size=world.rows)
    arm, probability = np.zeros(world.rows, int), np.zeros(world.rows)
    reward = np.zeros(world.rows)
    for rows in np.array_split(np.arange(world.rows), 20 if world.drifts else 1):
        paid = np.bincount(arm, reward, world.arms)
        chances = liking * np.sqrt(1 + paid) ** 3
        chances /= chances.sum(axis=1, keepdims=True)
        ladder = (chances.cumsum(axis=1) + np.arange(CONTEXTS)[:, None]).ravel()
        arm[rows] = ladder.searchsorted(context[rows] + rng.random(len(rows))) % world.arms
        probability[rows] = chances[context[rows], arm[rows]]
        reward[rows] = rng.random(len(rows)) < rates[context[rows], arm[rows]]
    log = {"arm": arm, "probability": probability, "reward": reward, "context": context}
    return log, rates.mean(axis=0)


def coverage(case: str, runs: int) -> dict[str, float]:
    """How often each interval holds the truth, and the median width of ours over the normal one."""
    world, rng = WORLDS[case], np.random.default_rng(1)
    rows = []
    for _ in range(runs):
        log, means = draw_log(world, rng)
        truth = means.mean()
        uniform, one_arm = rl.evaluate(log, ["uniform", 0], arms=world.arms).policies
        scores = log["reward"] / log["probability"] / world.arms
        margin = 1.96 * scores.std(ddof=1) / np.sqrt(world.rows)
        ips, lead = uniform.estimates["ips"], one_arm.difference
        rows.append(
            [
                *(
                    uniform.estimates[name].low <= truth <= uniform.estimates[name].high
                    for name in ("ips", "snips", "dr")
                ),
                lead.low <= means[0] - truth <= lead.high,
                abs(scores.mean() - truth) <= margin,
                (ips.high - ips.low) / max(2 * margin, 1e-9),
            ]
        )
    *covered, widths = np.array(rows).T
    names = ("ips", "snips", "dr", "difference", "normal")
    return dict(zip(names, np.mean(covered, axis=1), strict=True)) | {"width": np.median(widths)}


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print("| " + " | ".join(header) + " |\n|---" + "|--:" * (len(header) - 1) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
    print()


def print_false_winners(runs: int) -> None:
    rows = ([case, f"{false_winners(case, runs):.1%}"] for case in EQUAL_ARMS)
    print_table(["equal arms", "false winners"], rows)


def print_times(runs: int) -> None:
    rows = (
        [
            each.algorithm,
            f"{each.explore:g}",
            *(f"{count:,}" if count else "never" for count in (each.median, each.p80)),
            f"{each.cost:.0f}",
        ]
        for each in time_to_verdict(["uniform", "thompson", "tsallis-inf"], runs).options
    )
    print_table(["algorithm", "explore", "median", "80% by", "reward given up"], rows)


def print_coverage(runs: int) -> None:
    def row(case: str) -> list[str]:
        *shares, width = coverage(case, runs).values()
        return [case, *(f"{share:.1%}" for share in shares), f"{width:.1f}"]

    header = ["log", "IPS", "self-normalized", "doubly robust", "paired lead", "normal", "width"]
    print_table(header, map(row, WORLDS))


PARTS: dict[str, Callable[[int], None]] = {
    "winners": print_false_winners,
    "times": print_times,
    "coverage": print_coverage,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=500)
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.runs)

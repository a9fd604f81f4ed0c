"""The headline: `simulate` on one core, beside the fastest rival, on the rivals' own workload."""

import subprocess

import numpy as np
from harness import Row, rivals, seconds

import regretless as rl

ROUNDS = 10_000
PATIENCE = 60  # seconds; JAX unrolls its loops over arms, and compiling 1,000 can exhaust memory
TARGETS = {10: 3, 100: 5, 1000: 10}
# The rivals' Tsallis-INF uses the reduced-variance estimator.
ALGORITHMS = {
    "exp3": "exp3",
    "tsallis-inf": "tsallis-inf:estimator=rv",
    "ucb1": "ucb1",
    "thompson": "thompson",
    "kl-ucb": "kl-ucb",
}


def time_ours(algorithm, arms: int, runs: int = 512) -> tuple[float, float]:
    """Nanoseconds for one round of one run, through the public call, and the mean regret."""
    world, results = rl.Bernoulli(np.linspace(0.1, 0.9, arms)), []

    def work():
        results.append(rl.simulate(algorithm, world, rounds=ROUNDS, runs=runs, seed=1, threads=1))

    return seconds(work) * 1e9 / (ROUNDS * runs), results[-1][0].mean


def fastest_rival(name: str, arms: int) -> dict:
    """The faster of hand-tuned NumPy and JAX. The libraries step in Python, far behind both."""
    rows = rivals("simulate", name, arms, only="numpy")
    try:
        rows += rivals("simulate", name, arms, only="jax", patience=PATIENCE)
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        rows[0]["rival"] += " (JAX did not finish)"
    return min(rows, key=lambda row: row["value"])


def measure():
    for arms, target in TARGETS.items():
        for name, algorithm in ALGORITHMS.items():
            rival = fastest_rival(name, arms)
            cost, regret = time_ours(algorithm, arms, runs=1024 if arms < 1000 else 256)
            quality = f"regret {regret:,.0f}; theirs {rival['quality']:,.0f}"
            work = f"{name}, {arms:,} arms"
            yield Row(work, "ns/round", cost, rival["rival"], rival["value"], target, quality)

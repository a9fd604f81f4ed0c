"""The unglamorous cases of `simulate`, each beside the same algorithm's usual cost."""

import subprocess
import sys
import time

import numpy as np
from harness import Row, seconds

import regretless as rl

RNG = np.random.default_rng(7)
PEAK = """
import pathlib, regretless as rl
rl.simulate(["exp3", "tsallis-inf"], rl.Bernoulli([0.1, 0.2, 0.3]), rounds=10**6, runs=1000)
# Not ru_maxrss, which starts from the peak of the process that spawned this one.
print(int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024)
"""


def nanoseconds(algorithm, world, rounds=20_000, runs=128, threads=1, **options):
    def work():
        rl.simulate(algorithm, world, rounds=rounds, runs=runs, seed=1, threads=threads, **options)

    return seconds(work, time.perf_counter, repeats=2) * 1e9 / (rounds * runs)


def measure():
    ten = rl.Bernoulli(RNG.random(10))
    cases = {
        "2 arms": {"world": rl.Bernoulli([0.02, 0.03])},
        "10,000 arms": {"world": rl.Bernoulli(RNG.random(10_000)), "rounds": 50_000, "runs": 32},
        "one long run": {"world": ten, "rounds": 2_000_000, "runs": 1},
        "three runs": {"world": ten, "rounds": 500_000, "runs": 3},
        "a table": {"world": rl.Table(rewards=RNG.random((20_000, 10)))},
        "a drifting world": {"world": rl.Drifting(RNG.random((5, 10)))},
        "a delay of 100": {"world": ten, "delay": 100},
    }
    for name in ("exp3", "tsallis-inf", "ucb1", "thompson", "adaptive"):
        usual = nanoseconds(name, ten)
        for case, options in cases.items():
            yield Row(f"{name}, {case}", "ns/round", nanoseconds(name, **options), "10 arms", usual)
    fixed, tsallis = nanoseconds("exp3", ten), nanoseconds("tsallis-inf", ten)
    anytime = nanoseconds("exp3:anytime=true", ten)
    yield Row("exp3, anytime rate", "ns/round", anytime, "fixed rate", fixed)
    yield Row("adaptive", "ns/round", nanoseconds("adaptive", ten), "tsallis-inf", tsallis, 1 / 2)
    one, two = (nanoseconds("tsallis-inf", ten, 200_000, 1024, threads) for threads in (1, 2))
    yield Row("two threads", "ns/round", two, "one thread", one, 1.8)
    peak = float(subprocess.run([sys.executable, "-c", PEAK], capture_output=True).stdout)
    yield Row("1,000 runs of 10^6 rounds", "MB", peak, "the allowance", 400, 1)
    for arms in (10, 10_000):
        bandit = rl.Bandit(arms, seed=1)
        cost = seconds(lambda bandit=bandit: rl.loads(rl.dumps(bandit)), time.perf_counter)
        fresh = seconds(lambda arms=arms: rl.Bandit(arms), time.perf_counter)
        yield Row(f"save and load, {arms:,} arms", "ms", cost * 1e3, "a new Bandit", fresh * 1e3)

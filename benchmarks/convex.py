"""Convex learners beside bare NumPy, and `portfolio` beside universal-portfolios."""

import json
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
from harness import RIVALS, RIVALS_PYTHON, Row, seconds

import regretless as rl

ROUNDS = 20_000
MARKET = RIVALS.parent / "data" / "olps" / "nyse_o.csv"
# Runs in the rivals' interpreter, and prints nothing if the library is absent.
UNIVERSAL = """
import importlib.util, json, sys, time
if importlib.util.find_spec("universal"):
    import pandas
    from universal import algos
    relatives = pandas.read_csv(sys.argv[1])
    prices = pandas.concat([relatives[:1] ** 0, relatives.cumprod()], ignore_index=True)
    algorithm, timings = getattr(algos, sys.argv[2]), []
    for _ in range(2):
        start = time.process_time()
        wealth = algorithm().run(prices, log_progress=False).total_wealth
        timings.append(time.process_time() - start)
    print(json.dumps([min(timings), wealth]))
"""


def steps(dimension: int) -> Iterator[Row]:
    """One predict and update, beside the same rule in NumPy with no checks and no regret."""
    gradients = list(np.random.default_rng(0).normal(size=(ROUNDS, dimension)))

    def ours(learner: rl.ConvexLearner) -> np.ndarray:
        for gradient in gradients:
            learner.predict()
            learner.update(gradient)
        return learner.predict()

    def exponential_weights() -> np.ndarray:
        total = np.zeros(dimension)
        for gradient in gradients:
            total += gradient
            weights = np.exp(0.1 * (total.min() - total))
            weights /= weights.sum()
        return weights

    def projected_descent() -> np.ndarray:
        point, counts = np.full(dimension, 1 / dimension), np.arange(1, dimension + 1)
        for gradient in gradients:
            aim = point - 0.1 * gradient
            point = np.maximum(aim - ((np.sort(aim)[::-1].cumsum() - 1) / counts).max(), 0)
        return point

    for form, regularizer, plain in [
        (rl.Ftrl, rl.Entropy(), exponential_weights),
        (rl.MirrorDescent, rl.Euclidean(), projected_descent),
    ]:

        def run(form: type = form, regularizer: rl.Regularizer = regularizer) -> np.ndarray:
            return ours(form(regularizer, rl.Simplex(dimension), 0.1))

        work = f"{form.__name__} step, {regularizer.name} on the simplex of {dimension:,}"
        costs = [seconds(job) / ROUNDS * 1e6 for job in (run, plain)]
        gap = f"points differ by {np.abs(run() - plain()).max():.0e}"
        yield Row(work, "µs", costs[0], "unchecked NumPy", costs[1], quality=gap)


def portfolios() -> Iterator[Row]:
    """Our time includes all four baselines; the rival's is for the algorithm alone."""
    relatives = np.loadtxt(MARKET, delimiter=",", skiprows=1)
    for theirs, algorithm in [
        ("EG", rl.ExponentiatedGradient()),
        ("ONS", rl.OnlineNewtonStep(delta=0.125)),
    ]:

        def run(algorithm: rl.Recipe = algorithm) -> float:
            return rl.portfolio(relatives, algorithm, relatives=True).wealth

        command = [RIVALS_PYTHON, "-c", UNIVERSAL, MARKET, theirs]
        if not (printed := subprocess.run(command, check=True, capture_output=True).stdout):
            print("Skipped portfolios: RIVALS_PYTHON lacks universal-portfolios.", file=sys.stderr)
            return
        cost, wealth = json.loads(printed)
        work, quality = (
            f"portfolio on nyse_o, {algorithm.name}",
            f"wealth {run():.2f}, {wealth:.2f}",
        )
        yield Row(work, "ms", 1e3 * seconds(run), "universal-portfolios", 1e3 * cost, 2, quality)


def measure() -> Iterator[Row]:
    for dimension in (10, 1000):
        yield from steps(dimension)
    yield from portfolios()

"""One checked `choose` and `learn` from Python, beside the fastest library's step."""

import time

import numpy as np
from harness import Row, rivals

import regretless as rl

ROUNDS, ARMS, FEATURES = 10_000, 10, 20
REPEATS, SEEDS, TURNS = 3, 10, 3
ALGORITHMS = {
    "exp3": rl.Exp3(),
    "ucb1": rl.Ucb1(),
    "epsilon-greedy": rl.EpsilonGreedy(epsilon=0.05),
    "the default": None,
    "thompson": rl.Thompson(),
}


def coins(seed: int):
    """The rivals' workloads, drawn as they draw them: contexts, rewards and means by round."""
    means = np.tile(np.linspace(0.1, 0.9, ARMS), (ROUNDS, 1))
    return [None] * ROUNDS, 1.0 * (np.random.default_rng(seed).random(means.shape) < means), means


def planes(seed: int):
    rng = np.random.default_rng(seed)
    contexts = rng.normal(size=(ROUNDS, FEATURES)) / FEATURES**0.5
    means = contexts @ rng.normal(size=(FEATURES, ARMS))
    return list(contexts), means + rng.normal(scale=0.1, size=means.shape), means


def trial(algorithm, workload, seed: int, **options) -> tuple[float, float]:
    """Microseconds for a step, and the regret. As for the rivals, only the loop is timed."""
    contexts, rewards, means = workload(seed)
    rounds, played = zip(contexts, rewards.tolist(), strict=True), []
    bandit = rl.Bandit(ARMS, algorithm, horizon=ROUNDS, seed=seed, **options)
    start = time.process_time()
    for context, row in rounds:
        choice = bandit.choose(context)
        bandit.learn(choice, reward=row[choice.arm])
        played.append(choice.arm)
    cost = (time.process_time() - start) * 1e6 / ROUNDS
    return cost, (means.max(axis=1) - means[range(ROUNDS), played]).sum()


def time_ours(algorithm, workload=coins, **options) -> tuple[float, float]:
    """The best of three mean costs, and the mean regret over the seeds."""
    trials = [trial(algorithm, workload, seed, **options) for seed in range(REPEATS * SEEDS)]
    costs, regrets = np.transpose(trials)
    return costs.reshape(REPEATS, SEEDS).mean(axis=1).min(), regrets.mean()


def measure():
    steps = [row for row in rivals("step") if row["algorithm"] != "hedge"]
    fastest = min(steps, key=lambda row: row["value"])
    name = f"{fastest['rival']} {fastest['algorithm']}"
    # A shared host's speed drifts, so both sides are timed in turn, and each keeps its best.
    theirs, ours = [fastest["value"]], {work: [] for work in ALGORITHMS}
    for _ in range(TURNS):
        for work, algorithm in ALGORITHMS.items():
            ours[work].append(time_ours(algorithm))
        theirs.append(rivals("step", fastest["algorithm"], only=fastest["rival"])[0]["value"])
    for work, timings in ours.items():
        (cost, regret), target = min(timings), None if work == "thompson" else 2
        quality = f"regret {regret:,.0f}; theirs {fastest['quality']:,.0f}"
        yield Row(f"{work}, one step", "µs", cost, name, min(theirs), target, quality)

    linear = rivals("linear")
    fastest = min(linear, key=lambda row: row["value"])
    cost, regret = time_ours(rl.LinUcb(intercept=False), planes, reward_range=None)
    quality = f"regret {regret:,.0f}; the best library's {min(r['quality'] for r in linear):,.0f}"
    work = f"lin-ucb, one step, {FEATURES} features"
    yield Row(work, "µs", cost, fastest["rival"], fastest["value"], 2, quality)

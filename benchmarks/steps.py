"""One checked `choose` and `learn` from Python, beside the fastest library's step."""

import numpy as np
from harness import Row, rivals, seconds

import regretless as rl

ROUNDS, ARMS, FEATURES = 10_000, 10, 20
SEEDS = 20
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


def time_ours(algorithm, workload=coins, seeds: int = SEEDS, **options) -> tuple[float, float]:
    """Microseconds for a step, and the mean regret over the seeds."""
    problems = [workload(seed) for seed in range(seeds)]
    rounds = [(contexts, rewards.tolist()) for contexts, rewards, _ in problems]
    played = [[] for _ in problems]

    def work():
        for seed, (contexts, rewards) in enumerate(rounds):
            bandit = rl.Bandit(ARMS, algorithm, horizon=ROUNDS, seed=seed, **options)
            arms = played[seed] = []
            for context, row in zip(contexts, rewards, strict=True):
                choice = bandit.choose(context)
                bandit.learn(choice, reward=row[choice.arm])
                arms.append(choice.arm)

    cost = seconds(work) * 1e6 / (seeds * ROUNDS)
    regrets = [
        (means.max(axis=1) - means[range(ROUNDS), arms]).sum()
        for (_, _, means), arms in zip(problems, played, strict=True)
    ]
    return cost, float(np.mean(regrets))


def measure():
    steps = [row for row in rivals("step") if row["algorithm"] != "hedge"]
    fastest = min(steps, key=lambda row: row["value"])
    name = f"{fastest['rival']} {fastest['algorithm']}"
    for work, algorithm in ALGORITHMS.items():
        cost, regret = time_ours(algorithm)
        target = None if work == "thompson" else 2
        quality = f"regret {regret:,.0f}; theirs {fastest['quality']:,.0f}"
        yield Row(f"{work}, one step", "us", cost, name, fastest["value"], target, quality)

    linear = rivals("linear")
    fastest = min(linear, key=lambda row: row["value"])
    cost, regret = time_ours(rl.LinUcb(), planes, seeds=10, reward_range=None)
    quality = f"regret {regret:,.0f}; the best library's {min(r['quality'] for r in linear):,.0f}"
    work = f"lin-ucb, one step, {FEATURES} features"
    yield Row(work, "us", cost, fastest["rival"], fastest["value"], 2, quality)

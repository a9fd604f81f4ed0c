import math

import numpy as np
import pytest

import regretless as rl
from regretless.bandits.boards import MOST_ARMS_SCANNED
from regretless.bandits.contract import Problem
from regretless.bandits.learner import Learner


@pytest.mark.parametrize("arms", [4, MOST_ARMS_SCANNED + 11])
def test_each_sweep_follows_the_rule(arms):
    horizon, sigma, rng = 3000, 0.1, np.random.default_rng(1)
    algorithm = rl.SuccessiveElimination(sigma)
    bandit = rl.Bandit(arms, algorithm, horizon=horizon, reward_range=None, seed=1)
    means, sums, active = np.linspace(0, 1, arms), np.zeros(arms), set(range(arms))
    for sweeps in range(1, 60):
        due = set(active)
        while due:
            expected = [(arm in due) / len(due) for arm in range(arms)]
            assert bandit.probabilities().tolist() == expected
            choice = bandit.choose()
            assert choice.probability == 1 / len(due)
            due.remove(choice.arm)
            sums[choice.arm] += (reward := rng.normal(means[choice.arm], sigma))
            bandit.learn(choice, reward=reward)
        c = sigma * math.sqrt(2 * math.log(2 * arms * horizon**2) / sweeps)
        best = max(sums[arm] / sweeps for arm in active)
        active = {arm for arm in active if sums[arm] / sweeps >= best - 2 * c}
    assert len(active) <= arms / 4


def test_dropped_arms_stand_in_by_merit_and_return_when_the_best_has_gone():
    bandit = rl.Bandit(3, rl.SuccessiveElimination(0.01), horizon=100, seed=1)
    for _ in range(10):
        bandit.learn(choice := bandit.choose(), reward=choice.arm / 2)
    assert bandit.probabilities().tolist() == [0, 0, 1]
    assert bandit.probabilities(allowed=[0, 1]).tolist() == [0, 1, 0]
    bandit.remove_arm(2)
    assert bandit.probabilities().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("arm", "loss", "expected"), [(0, 0.7, [0, 1]), (0, 0.0, [1, 0]), (1, 1.0, [1, 0])]
)
def test_a_drop_stands_only_while_revised_rewards_support_it(arm, loss, expected):
    learner = Learner(rl.SuccessiveElimination(0.01), Problem(2, 100), key=1)
    losses = [0.8, 0.2]
    for round, played in enumerate([0, 1, 1], start=1):
        learner.choose(round, False, played)
        learner.learn(round, played, 1.0, 0.0, losses[played])
    for round in [[1], [2, 3]][arm]:
        learner.revise(round, arm, 1.0, 0.0, losses[arm], loss)
    assert learner.distribution(4).tolist() == expected


def test_it_pays_far_less_than_explore_then_commit_when_gaps_differ():
    world = rl.Gaussian([1, 0.9, 0])
    outcome = rl.simulate(rl.SuccessiveElimination(), world, rounds=10**6, runs=32, seed=1)[0]
    assert outcome.mean == pytest.approx(2500, rel=0.15)
    assert outcome.bound == pytest.approx(32 * math.log(6e12) * 11 + 2.1)

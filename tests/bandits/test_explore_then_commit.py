import math

import numpy as np
import pytest

import regretless as rl
from regretless.bandits.contract import Problem
from regretless.bandits.learner import Learner


def play(bandit, rounds, reward):
    arms = []
    for _ in range(rounds):
        arms.append((choice := bandit.choose()).arm)
        bandit.learn(choice, reward=reward(choice))
    return arms


def small(seed=1):
    """Three arms, explored for four rounds each."""
    return rl.Bandit(3, rl.ExploreThenCommit(gap=1, sigma=0.4), horizon=100, seed=seed)


def test_worked_cases(vectors):
    for case in vectors["etc_K"]:
        arms, horizon, gap, sigma = case["input"].values()
        algorithm, expected = rl.ExploreThenCommit(gap, sigma), case["output"]
        assert algorithm.block(Problem(arms, horizon)) == expected["K"]
        assert algorithm.commits(Problem(arms, horizon)) == expected["commits"]
        rounds = min(arms * expected["K"], horizon)
        played = play(rl.Bandit(arms, algorithm, horizon=horizon), rounds, lambda _: 1)
        assert played == np.repeat(range(arms), expected["exploration_pulls"]).tolist()


def test_later_rewards_never_change_the_choice():
    played = play(small(), 100, lambda choice: (choice.arm == 1) == (choice.id <= 12))
    assert played == [0] * 4 + [1] * 4 + [2] * 4 + [1] * 88


def test_a_tie_is_broken_once_and_at_random():
    winners = set()
    for seed in range(12):
        play(bandit := small(seed), 12, lambda choice: choice.arm != 1)
        assert bandit.probabilities().tolist() == [0.5, 0, 0.5]
        [winner] = set(play(bandit, 20, lambda _: 0))
        assert bandit.probabilities()[winner] == 1
        winners.add(winner)
    assert winners == {0, 2}


def test_it_cycles_until_the_exploration_is_answered_and_ignores_the_cycle():
    bandit = small()
    exploration = [bandit.choose() for _ in range(12)]
    for choice in exploration[1:]:
        bandit.learn(choice, reward=0.5)
    assert play(bandit, 9, lambda choice: choice.arm == 2) == [0, 1, 2] * 3
    bandit.learn(exploration[0], reward=0.6)
    assert play(bandit, 5, lambda _: 0) == [0] * 5


def test_exploration_counts_the_arms_that_were_really_played():
    learner = Learner(rl.ExploreThenCommit(gap=1, sigma=0.4), Problem(3, 100), key=1)
    wanted = []
    for round, arm in enumerate([2] * 6 + [0] * 4 + [1] * 4 + [0], start=1):
        wanted.append(learner.choose(round, False, arm)[0])
        learner.learn(round, arm, 0.5, 0.0, 0.4 if round <= 4 else 1.0 if arm == 2 else 0.5)
    assert wanted == [0] * 10 + [1] * 4 + [2]
    learner.revise(6, 2, 0.5, 0.0, 1.0, 0.9)  # beyond its block
    assert learner.distribution(16).tolist() == [0, 0, 1]
    learner.revise(1, 2, 0.5, 0.0, 0.4, 1.0)
    assert learner.distribution(16).tolist() == [0.5, 0.5, 0]


def test_a_new_arm_is_explored_and_a_missing_winner_is_replaced():
    bandit, means = small(), [0.2, 0.8, 0.5, 0.6]
    play(bandit, 20, lambda choice: means[choice.arm])
    assert bandit.probabilities(allowed=[0, 2]).tolist() == [0, 0, 1]
    bandit.add_arm(3)
    assert play(bandit, 6, lambda choice: means[choice.arm]) == [3] * 4 + [1] * 2
    bandit.remove_arm(1)
    assert bandit.choose().arm == 3


def test_the_tempting_bound_is_false_when_gaps_differ():
    world, rounds = rl.Gaussian([1, 0.9, 0]), 10**6
    outcome = rl.simulate(rl.ExploreThenCommit(), world, rounds=rounds, runs=16, seed=1)[0]
    tempting = sum(4 * math.log(3 * rounds) / gap for gap in (0.1, 1))
    assert tempting == pytest.approx(656.2, abs=0.05)
    assert outcome.mean == pytest.approx(6562.6)
    assert outcome.bound == pytest.approx(6563.6)


def test_gap_and_sigma_are_in_the_users_units():
    scaled = Problem(2, 10_000, scale=10.0)
    assert rl.ExploreThenCommit(gap=2).block(scaled) == 248
    assert rl.ExploreThenCommit(gap=2, sigma=10).block(scaled) == 991


def test_it_says_what_it_assumed_and_when_it_cannot_commit():
    algorithm, gaps = rl.ExploreThenCommit(), np.array([0, 0.01, 0.3])
    assumed, hopeless = algorithm.notes(Problem(3, 1000, gaps=gaps))
    assert "smallest gap, 0.01" in assumed
    assert "can never commit" in hopeless
    assert not algorithm.commits(Problem(3, 1000))
    with pytest.raises(ValueError, match="must be told the smallest gap"):
        rl.Bandit(3, algorithm, horizon=1000)


def test_it_claims_no_bound_when_told_too_much():
    problem = Problem(2, 10_000, gaps=np.array([0, 0.5 - 0.4]))
    assert rl.ExploreThenCommit(gap=0.1).bound(problem, 10_000) == pytest.approx(99.2)
    assert rl.ExploreThenCommit(gap=0.2).bound(problem, 10_000) is None
    assert rl.ExploreThenCommit(sigma=0.4).bound(problem, 10_000) is None

import math
import runpy
from pathlib import Path

import numpy as np
import pytest

import regretless as rl
from regretless.bandits.contract import Problem
from regretless.bandits.learner import Learner


@pytest.fixture(scope="module")
def choosing():
    """The worlds of the manual's comparison."""
    return runpy.run_path(Path(__file__).parents[2] / "docs" / "scripts" / "choosing.py")


def test_it_is_the_default():
    assert rl.Bandit(2).algorithm == rl.Adaptive()


def test_every_round_follows_the_rule():
    learner, rng = Learner(rl.Adaptive(), Problem(4), key=1), np.random.default_rng(0)
    totals, plays, noise = np.zeros((3, 4))
    base, residuals, thinned = 0.5, np.zeros((0, 2)), 0
    for round in range(1, 800):
        unit = math.sqrt(round)
        effects = totals / (plays + 2 * unit)
        errors = (noise + 2 * unit) * unit / (plays + 2 * unit) ** 2
        gaps, leader = effects - effects.min(), effects.argmin()
        values, masses = np.vstack([residuals, [[0.5, 4 * unit], [-0.5, 4 * unit]]]).T
        variance = min(np.cov(values, aweights=masses, ddof=0), 0.25)
        weights = (1 + gaps**2 / ((variance + 0.3 * gaps) * (errors + errors[leader])) / 3) ** -8
        np.testing.assert_allclose(learner.distribution(round), weights / weights.sum(), rtol=1e-8)
        too_sure = weights < 0.1 / round
        plays[too_sure] *= 0.9
        noise[too_sure] *= 0.9
        totals, thinned = effects * (plays + 2 * unit), thinned + too_sure.sum()

        # Half of the time the arm is imposed, as in forced exploration.
        mixed = weights / weights.sum() / 2 + 1 / 8
        arm = int(rng.choice(4, p=mixed))
        loss, weight = float(rng.random() < 0.1 + 0.25 * arm), (1 - mixed[arm]) * unit
        learner.learn(round, arm, mixed[arm], learner.choose(round, False, arm)[2], loss)
        residuals = np.vstack([residuals, [loss - base - effects.min(), weight]])
        base += (loss - base - effects[arm]) / min(round, 16)
        totals[arm] += weight * (loss - base)
        plays[arm] += weight
        noise[arm] += weight * (1 - mixed[arm])
    assert thinned > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["steady", "clicks", "swinging", "flipping", "lower bound"])
def test_it_is_near_the_better_of_thompson_and_tsallis_inf(choosing, name):
    # With fewer runs, chance moves the 95th percentile by more than the margin.
    *others, ours = (choosing["WORLDS"][name].regrets(a, 1024) for a in choosing["CONTENDERS"])
    assert ours.mean() < 1.5 * min(each.mean() for each in others)
    assert np.percentile(ours, 95) < 1.5 * min(np.percentile(each, 95) for each in others)


def test_a_moving_base_rate_does_not_mislead_it(choosing):
    world = choosing["WORLDS"]["flipping"]
    assert world.regrets("adaptive", 64).mean() < world.regrets("tsallis-inf", 64).mean()


def test_it_learns_from_rewards_that_are_revised_long_after(choosing):
    world, live = choosing["WORLDS"]["steady"], choosing["Live"]
    ours, safe = (world.regrets(live(a, 1000), 32).mean() for a in (rl.Adaptive(), rl.TsallisInf()))
    assert ours < safe


def test_an_arm_that_lost_badly_can_come_back():
    world = rl.Switching([[1, 0], [0.5, 1]], at=[1000])
    outcome = rl.simulate("adaptive", world, rounds=20_000, runs=32, seed=1, batch=500)[0]
    assert outcome.pulls[1] > 14_000


def test_a_sure_small_reward_does_not_hide_a_rare_large_one():
    rng = np.random.default_rng(0)
    rewards = np.column_stack([np.full(20_000, 0.05), rng.random(20_000) < 0.1])
    outcome = rl.simulate("adaptive", rl.Table(rewards=rewards), runs=64, seed=1)[0]
    assert outcome.mean < outcome.chance / 4


def test_a_new_arm_starts_level_with_the_leader():
    bandit = rl.Bandit(3, seed=1)
    for _ in range(2000):
        choice = bandit.choose()
        bandit.learn(choice, reward=0.3 * choice.arm)
    before = bandit.probabilities()
    bandit.add_arm(3)
    assert bandit.probabilities() * (1 + before[2]) == pytest.approx([*before, before[2]])


def test_many_arms_heed_each_turns_allowed_set():
    bandit = rl.Bandit(200, seed=1)
    for allowed in [None, [3, 150], None, [7], None]:
        choice = bandit.choose(allowed=allowed)
        assert np.flatnonzero(choice.probabilities).tolist() == (allowed or list(range(200)))
        bandit.learn(choice, reward=1.0)

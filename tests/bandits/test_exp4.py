import math

import numpy as np
import pytest

import regretless as rl


@pytest.mark.parametrize("horizon", [None, 200])
def test_it_follows_the_formula(horizon):
    bandit, rng = rl.Bandit(3, rl.Exp4(), horizon=horizon, seed=1), np.random.default_rng(0)
    losses = np.zeros(5)
    for round in range(1, 201):
        rate = math.sqrt(2 * math.log(5) / 600 if horizon else math.log(5) / (3 * round))
        advice, loss = rng.dirichlet(np.ones(3), 5), rng.random()
        allowed = np.array([1, round % 4 > 0, 1])
        mixed = np.exp(-rate * losses) @ advice * allowed
        choice = bandit.choose(advice, np.flatnonzero(allowed))
        assert choice.probabilities == pytest.approx(mixed / mixed.sum(), abs=1e-12)
        bandit.learn(choice, loss=loss)
        losses += loss * (advice[:, choice.arm] / choice.probability + advice @ (1 - allowed))


def test_its_bound_against_the_best_expert_holds():
    rng, rounds, experts, arms = np.random.default_rng(0), 5000, 20, 4
    advice = np.eye(arms)[rng.integers(arms, size=(rounds, experts))]
    table = rl.Table(rewards=advice[:, 7], contexts=advice)  # expert 7 is always right
    exp4, uniform = rl.simulate([rl.Exp4(), rl.Uniform()], table, runs=32, seed=1)
    assert exp4.mean < math.sqrt(2 * arms * rounds * math.log(experts)) < uniform.mean


def test_with_no_advice_for_the_allowed_arms_it_splits_evenly():
    assert rl.Bandit(3, rl.Exp4()).probabilities([[1, 0, 0]], [1, 2]).tolist() == [0, 0.5, 0.5]


@pytest.mark.parametrize("earlier", [0, 3])
@pytest.mark.parametrize("advice", [[[0.5, 0.6], [1, 0]], [[1.5, -0.5], [1, 0]], [[0, 0], [1, 0]]])
def test_advice_that_is_no_distribution_is_refused(advice, earlier):
    bandit = rl.Bandit(2, rl.Exp4(), seed=1)
    for _ in range(earlier):
        bandit.learn(bandit.choose(np.eye(2)), loss=1)
    before = rl.dumps(bandit)
    with pytest.raises(ValueError, match="not a distribution"):
        bandit.choose(advice)
    assert rl.dumps(bandit) == before
    with pytest.raises(ValueError, match="not a distribution"):
        rl.simulate(rl.Exp4(), rl.Table(rewards=[[0, 1]], contexts=[advice]))


@pytest.mark.parametrize(
    ("advice", "message"), [([0.5, 0.5], "a row for each expert"), (np.eye(3), "one column")]
)
def test_advice_of_the_wrong_shape_is_refused(advice, message):
    with pytest.raises(ValueError, match=message):
        rl.Bandit(2, rl.Exp4()).choose(advice)


def test_its_bound_is_shown_against_experts_alone():
    rng = np.random.default_rng(0)
    advice = np.eye(3)[rng.integers(3, size=(2000, 5))]
    rewards = advice[:, 2] * (rng.random((2000, 1)) < 0.9)
    table, options = rl.Table(rewards=rewards, contexts=advice), {"runs": 4, "seed": 1}
    exp4, exp3 = rl.simulate(["exp4", "exp3"], table, regret="experts", **options)
    assert 0 < exp4.mean < exp4.bound == pytest.approx(math.sqrt(2 * 3 * 2000 * math.log(5)))
    assert exp3.bound is None
    [against_arms] = rl.simulate("exp4", table, regret="realized", **options)
    assert against_arms.bound is None
    lead = np.einsum("tka,ta->k", advice, rewards).max() - rewards.sum(axis=0).max()
    assert exp4.regret - against_arms.regret == pytest.approx([lead] * 4)


@pytest.mark.parametrize(
    ("contexts", "message"),
    [(None, "needs their advice"), ([[0.5, 0.5]], "needs their"), ([[[2, 0]]], "not a distrib")],
)
def test_regret_against_experts_needs_advice(contexts, message):
    with pytest.raises(ValueError, match=message):
        rl.simulate("uniform", rl.Table(rewards=[[0, 1]], contexts=contexts), regret="experts")

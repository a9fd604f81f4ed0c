"""The algorithms that rest on a ridge regression, against plain linear algebra."""

import numpy as np
import pytest
from scipy import stats

import regretless as rl
from regretless.bandits.contract import Problem
from regretless.bandits.learner import Learner, Situation
from regretless.bandits.ridge import blank_ridge
from regretless.kernel import compiled

ARMS, FEATURES = 3, 4
SHAPES = [(FEATURES,), (ARMS, FEATURES)]


class Plain:
    """One regression on a long vector, in which a shared context fills its arm's block."""

    def __init__(self, shape, ridge=1.0):
        width = FEATURES * (ARMS if len(shape) == 1 else 1)
        self.matrix, self.vector = ridge * np.eye(width), np.zeros(width)

    def rows(self, context):
        return np.kron(np.eye(ARMS), context) if context.ndim == 1 else context

    def predict(self, context):
        rows, inverse = self.rows(context), np.linalg.inv(self.matrix)
        return rows @ inverse @ self.vector, rows @ inverse @ rows.T

    def learn(self, context, arm, reward):
        row = self.rows(context)[arm]
        self.matrix += np.outer(row, row)
        self.vector += reward * row


def steps(algorithm, shape, rounds):
    """Each choice, with the means and covariance that plain algebra gives at that moment."""
    bandit = rl.Bandit(ARMS, algorithm, reward_range=None, seed=1)
    plain, rng = Plain(shape, algorithm.ridge), np.random.default_rng(0)
    for _ in range(rounds):
        context = rng.normal(size=shape) * (rng.random(shape) < 0.7)
        choice, reward = bandit.choose(context), rng.normal(context.sum())
        yield choice, *plain.predict(context)
        bandit.learn(choice, reward=reward)
        plain.learn(context, choice.arm, reward)


@pytest.mark.parametrize("shape", SHAPES)
def test_lin_ucb_plays_the_highest_index(shape):
    for choice, means, covariance in steps(rl.LinUcb(0.7, 2, intercept=False), shape, 300):
        index = means + 0.7 * np.sqrt(covariance.diagonal())
        leaders = np.isclose(index, index.max(), rtol=0, atol=1e-12)
        assert choice.probabilities == pytest.approx(leaders / leaders.sum())


@pytest.mark.parametrize("shape", SHAPES)
def test_square_cb_weights_by_inverse_gaps(shape):
    for choice, means, _ in steps(rl.SquareCb(intercept=False), shape, 300):
        each_tie = []
        for best in np.flatnonzero(means == means.max()):
            chances = 1 / (ARMS + 10 * np.sqrt(choice.id) * (means[best] - means))
            chances[best] += 1 - chances.sum()
            each_tie.append(chances)
        assert choice.probabilities == pytest.approx(np.mean(each_tie, axis=0))


@pytest.mark.parametrize("shape", SHAPES)
def test_linear_thompson_states_the_posteriors_chances(shape):
    rng = np.random.default_rng(1)
    for choice, means, covariance in steps(rl.LinearThompson(sigma=2, intercept=False), shape, 25):
        if covariance.diagonal().min() > 0:
            winners = rng.multivariate_normal(means, 4 * covariance, 40_000).argmax(axis=1)
            shares = np.bincount(winners, minlength=ARMS) / 40_000
            assert choice.probabilities == pytest.approx(shares, abs=0.035)
        assert choice.probability > 0


@pytest.mark.parametrize("shape", SHAPES)
def test_linear_thompson_draws_as_it_states(shape):
    learner = Learner(rl.LinearThompson(), Problem(ARMS, context=shape), 1)
    rng = np.random.default_rng(0)
    for round in range(1, 8):
        learner.situate(Situation(None, rng.uniform(size=shape)))
        learner.learn(round, *learner.choose(round, False, -1), rng.random())
    chosen = np.bincount([learner.choose(round, False, -1)[0] for round in range(8, 20_008)])
    stated = np.mean([learner.distribution(round) for round in range(8, 208)], axis=0)
    assert stats.chisquare(chosen, 20_000 * stated).pvalue > 1e-3


def test_open_decisions_spread_over_untried_arms():
    bandit = rl.Bandit(4, rl.LinUcb(intercept=False), seed=1)
    bandit.learn(bandit.choose([1.0], allowed=[0]), reward=0.5)
    assert np.bincount([bandit.choose([1.0]).arm for _ in range(3)]).tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("algorithm", ["lin-ucb", "linear-thompson", "square-cb"])
@pytest.mark.parametrize("ends", [(0, 1), (1, 2), (-1, 1), (0, 500), None])
def test_by_default_lines_that_cross_are_learned_in_any_range(algorithm, ends):
    bandit, (low, high) = rl.Bandit(2, algorithm, reward_range=ends, seed=1), ends or (0, 1)
    for x in np.random.default_rng(0).uniform(0, 1, 1000):
        choice = bandit.choose({"x": x})
        bandit.learn(choice, reward=low + (high - low) * (1 - x, x)[choice.arm])
    assert [bandit.probabilities({"x": x}).argmax() for x in (0.1, 0.4, 0.6, 0.9)] == [0, 0, 1, 1]


def test_a_strong_ridge_leaves_the_intercept_free():
    bandit = rl.Bandit(2, rl.LinUcb(ridge=100), seed=1)
    bandit.learn(bandit.choose([0.0], allowed=[0]), reward=0.6)
    for _ in range(200):
        choice = bandit.choose([0.0])
        bandit.learn(choice, reward=(0.6, 0.9)[choice.arm])
    assert bandit.probabilities([0.0]).argmax() == 1


@pytest.mark.parametrize(
    ("world", "weights"),
    [(rl.Linear([[0.6, 0], [0, 0.8]], 0.1), 6), (rl.Linear([0.6, 0.8], 0.1, arms=5), 3)],
)
def test_lin_ucb_has_a_bound_from_its_theorems_alpha_on(world, weights):
    information = weights * np.log(1 + 2 * 500 / weights)
    alpha = 0.1 * np.sqrt(2 * np.log(500) + information) + 1
    algorithms, options = [rl.LinUcb(alpha + 1e-9), rl.LinUcb(alpha - 1e-9)], {"rounds": 500}
    result = rl.simulate(algorithms, world, runs=2, **options)
    assert (
        result[0].mean < result[0].bound == pytest.approx(alpha * np.sqrt(4000 * information) + 2)
    )
    assert result[1].bound is None
    assert f"alpha={np.ceil(100 * alpha) / 100} or more" in result.notes[0]
    assert rl.simulate(algorithms[0], world, runs=2, regret="realized", **options)[0].bound is None


def test_a_range_that_shifts_the_rewards_does_not_bend_a_model_with_no_intercept():
    bandit = rl.Bandit(2, rl.LinUcb(intercept=False), reward_range=(-1, 1), seed=1)
    bandit, rng = rl.loads(rl.dumps(bandit)), np.random.default_rng(0)
    for x in rng.uniform(0, 1, (2000, 2)):
        choice = bandit.choose(x)
        bandit.learn(choice, reward=(x[0] - x[1], 0.0)[choice.arm])
    assert bandit._learner.desk.state.ridge.weights[0] == pytest.approx([0.5, -0.5], abs=0.03)
    assert [bandit.probabilities(x).argmax() for x in ([0.3, 0.1], [0.7, 0.9])] == [0, 1]


@compiled
def fit_all(ridge, contexts, rewards):
    for row in range(len(rewards)):
        ridge.fit(contexts[row], 0, rewards[row], True)


@pytest.mark.parametrize("updates", [10**5, pytest.param(10**7, marks=pytest.mark.slow)])
def test_the_regression_stays_accurate_on_nearly_collinear_features(updates):
    rng, width = np.random.default_rng(0), 8
    ridge = blank_ridge(rl.LinUcb(), Problem(1, context=(width,)), 1.0, False)
    mixing = np.linalg.qr(rng.normal(size=(width, width)))[0] * np.geomspace(1e3, 1e-4, width)
    # The reference is a QR factorization of all rows, which never squares their condition.
    reduced = np.eye(width, width + 1)
    for _ in range(updates // 10**5):
        contexts = rng.normal(size=(10**5, width)) @ mixing.T
        rewards = contexts.sum(axis=1) + rng.normal(size=10**5)
        fit_all(ridge, contexts, rewards)
        reduced = np.linalg.qr(np.vstack([reduced, np.column_stack([contexts, rewards])]), "r")
    root, target = reduced[:width, :width], reduced[:width, width]
    assert ridge.weights[0] == pytest.approx(np.linalg.solve(root, target), abs=1e-7)
    for context in (*contexts[:5], *np.eye(width)):
        variance = np.sum(np.linalg.solve(root.T, context) ** 2)
        assert ridge.variance(context, 0) == pytest.approx(variance, rel=1e-7, abs=0)

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

import regretless as rl
from regretless.bandits.learner import Learner


def replayed(algorithm, arms, plays, losses, horizon=None):
    """The distribution before each round and after the last, when `plays` are forced."""
    learner = Learner(algorithm, rl.Problem(arms, horizon), key=1)
    distributions = [learner.distribution(1)]
    for round, (arm, loss) in enumerate(zip(plays, losses, strict=True), 1):
        _, _, note = learner.choose(round, False, arm)
        learner.learn(round, arm, distributions[-1][arm], note, float(loss))
        distributions.append(learner.distribution(round + 1))
    return np.array(distributions), learner


def test_worked_cases(vectors):
    for case in vectors["exp3"]:
        given, expected = case["input"], case["output"]
        found, learner = replayed(rl.Exp3(given["eta"]), given["n"], given["arms"], given["losses"])
        np.testing.assert_allclose(found, expected["probabilities"], atol=1e-10)
        if rate := given["eta"]:
            potential = -logsumexp(-rate * learner.desk.state.losses) / rate
            assert potential == pytest.approx(expected["potential"][-1], abs=1e-10)


@pytest.mark.parametrize("arms", [2, 10, 20, 21, 100, 193, 1700])
@pytest.mark.parametrize("kind", ["tuned", "steep", "anytime", "mixed", "ix"])
def test_every_method_follows_the_formula(arms, kind):
    horizon, rng = 400, np.random.default_rng(arms)
    tuned = math.sqrt(2 * math.log(arms) / (arms * horizon))
    algorithm, rate, mixing, offset = {
        "tuned": (rl.Exp3(), lambda t: tuned, 0, 0),
        "steep": (rl.Exp3(rate=0.7), lambda t: 0.7, 0, 0),
        "anytime": (rl.Exp3(anytime=True), lambda t: math.sqrt(math.log(arms) / (arms * t)), 0, 0),
        "mixed": (rl.Exp3(rate=0.05, mixing=0.3), lambda t: 0.05, 0.3, 0),
        "ix": (rl.Exp3Ix(), lambda t: tuned, 0, tuned / 2),
    }[kind]
    bandit, totals, waiting = (
        rl.Bandit(arms, algorithm, horizon=horizon, seed=2),
        np.zeros(arms),
        [],
    )
    for round in range(1, horizon + 1):
        expected = (1 - mixing) * softmax(-rate(round) * totals) + mixing / arms
        choice = bandit.choose()
        np.testing.assert_allclose(choice.probabilities, expected, rtol=1e-8, atol=1e-200)
        waiting.append(choice)
        while waiting and rng.random() < 0.7:
            late, loss = waiting.pop(rng.integers(len(waiting))), rng.random()
            bandit.learn(late, loss=loss)
            totals[late.arm] += loss / (late.probability + offset)


@pytest.mark.parametrize("arms", [7, 100, 700])
def test_draws_follow_uneven_weights(arms):
    bandit = rl.Bandit(arms, rl.Exp3(rate=0.5 / arms), seed=1)
    for _ in range(3 * arms):
        choice = bandit.choose()
        bandit.learn(choice, loss=choice.arm % 3 / 2)
    expected = 30_000 * bandit.probabilities()
    counts = np.bincount([bandit.choose().arm for _ in range(30_000)], minlength=arms)
    assert ((counts - expected) ** 2 / expected).sum() < arms + 5 * math.sqrt(2 * arms)


@pytest.mark.parametrize("arms", [21, 300])
def test_trees_give_the_same_bits_alone_and_in_lanes(arms):
    world = rl.Bernoulli(np.linspace(0.1, 0.9, arms))
    for algorithm in (rl.Exp3(), rl.Exp3(rate=0.5)):
        alone, together = (
            rl.simulate(algorithm, world, rounds=3000, runs=runs, seed=1, delay=3)[0].curves
            for runs in (2, 33)
        )
        assert np.array_equal(alone, together[:2])


@given(st.floats(0.01, 2), st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_potential_rises_by_the_loss_less_its_second_order_term(rate, losses):
    bandit = rl.Bandit(3, rl.Exp3(rate=rate), seed=1)
    totals = bandit._learner.desk.state.losses
    for loss in losses:
        before, choice = -logsumexp(-rate * totals) / rate, bandit.choose()
        bandit.learn(choice, loss=loss)
        after = -logsumexp(-rate * totals) / rate
        assert loss - rate * loss**2 / (2 * choice.probability) - 1e-9 <= after - before
        assert after - before <= loss + 1e-9
        assert after <= totals.min() + 1e-9


def test_the_estimate_is_unbiased():
    losses, mean = np.array([0.9, 0.2, 0.5]), 0
    history = [0, 1, 0], [1, 0.3, 0.4]
    distributions, before = replayed(rl.Exp3(0.3), 3, *history)
    for arm, probability in enumerate(distributions[-1]):
        _, after = replayed(rl.Exp3(0.3), 3, [*history[0], arm], [*history[1], losses[arm]])
        mean += probability * (after.desk.state.losses - before.desk.state.losses)
    np.testing.assert_allclose(mean, losses)


def test_mixing_survives_a_long_one_sided_run():
    bandit = rl.Bandit(3, rl.Exp3(rate=0.1 / 3, mixing=0.1), seed=1)
    for _ in range(200_000):
        choice = bandit.choose()
        bandit.learn(choice, reward=choice.arm == 0)
    np.testing.assert_allclose(bandit.probabilities(), [0.933333, 0.033333, 0.033333], atol=1e-6)


def test_a_weight_that_underflowed_comes_back():
    learner = Learner(rl.Exp3(rate=1), rl.Problem(2), key=1)
    learner.choose(1, False, 1)
    learner.learn(1, 1, 0.001, 0.0, 1.0)
    assert learner.distribution(2).tolist() == [1, 0]
    for round in range(2, 1002):
        learner.choose(round, False, 0)
        learner.learn(round, 0, 1.0, 0.0, 1.0)
    np.testing.assert_allclose(learner.distribution(1002), [0.5, 0.5])


def test_disallowed_arms_are_charged_the_seen_loss():
    bandit = rl.Bandit(3, rl.Exp3(rate=0.5), seed=1)
    choice = bandit.choose(allowed=[0, 1])
    bandit.learn(choice, loss=0.8)
    totals = np.array([0, 0, 0.8]) + 1.6 * (np.arange(3) == choice.arm)
    np.testing.assert_allclose(bandit.probabilities(), softmax(-0.5 * totals))


def test_exp3_s_follows_the_formula():
    arms, horizon, switches = 3, 200, 4
    share = switches / (horizon - 1)
    cost = 5 * math.log(3) - 4 * math.log(share) - (horizon - 5) * math.log(1 - share)
    rate, weights = math.sqrt(2 * cost / (arms * horizon)), np.full(arms, 1 / arms)
    bandit = rl.Bandit(arms, rl.Exp3S(switches), horizon=horizon, seed=1)
    for loss in np.random.default_rng(0).random(horizon):
        choice = bandit.choose()
        np.testing.assert_allclose(choice.probabilities, weights)
        bandit.learn(choice, loss=loss)
        weights[choice.arm] *= math.exp(-rate * loss / weights[choice.arm])
        weights = (1 - share) * weights / weights.sum() + share / arms
    bound = rl.Exp3S(switches).bound(rl.Problem(arms, horizon), horizon)
    assert bound == pytest.approx(math.sqrt(2 * arms * horizon * cost))


def test_exp3_s_follows_switches_that_exp3_misses():
    world = rl.Switching(np.eye(3)[[0, 1, 2, 0]] * 0.8 + 0.1)
    shared, plain = rl.simulate([rl.Exp3S(), rl.Exp3()], world, rounds=20_000, runs=64, switches=3)
    assert shared.mean < shared.bound < plain.mean
    assert plain.bound is None


def test_bounds_are_the_theorems():
    problem, size = rl.Problem(5, 1000), 5 * 1000 * math.log(5)
    assert rl.Exp3().bound(problem, 1000) == pytest.approx(math.sqrt(2 * size))
    assert rl.Exp3(anytime=True).bound(problem, 1000) == pytest.approx(2 * math.sqrt(size))
    assert rl.Exp3(0.1, mixing=0.2).bound(problem, 1000) == pytest.approx(10 * math.log(5) + 450)


def test_exp3_ix_keeps_its_bound_against_an_opponent():
    world = rl.Adversary(3, losses=lambda plays: np.arange(3) == (plays[-1] if len(plays) else 0))
    implicit, plain = rl.simulate([rl.Exp3Ix(), rl.Exp3()], world, rounds=500, runs=4, seed=1)
    assert implicit.regret.max() < implicit.bound
    assert plain.bound is None

"""Each recipe against a plain transcription of its rule, and against its published bound."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import lsq_linear

import regretless as rl

ROUNDS = 300
GRADIENTS = np.random.default_rng(0).uniform(-0.4, 0.55, size=(ROUNDS, 3))
BOX = rl.Box([-1, -1, -3], [1, 2, 1])
WIDTHS = BOX.upper - BOX.lower
DIAMETER = np.linalg.norm(WIDTHS)


def follows(learner, points):
    for gradient, point in zip(GRADIENTS, points, strict=True):
        learner.update(gradient)
        assert learner.predict() == pytest.approx(point, rel=1e-8, abs=1e-10)


def descent(rates):
    point = np.zeros(3)
    for gradient, rate in zip(GRADIENTS, rates, strict=True):
        yield (point := np.clip(point - rate * gradient, BOX.lower, BOX.upper))


def test_gradient_descent():
    rounds = np.arange(1, ROUNDS + 1)
    learner = rl.OnlineGradientDescent(gradient_bound=1).on(BOX)
    follows(learner, descent(DIAMETER / np.sqrt(rounds)))
    assert learner.regret() <= learner.bound() <= 1.5 * DIAMETER * math.sqrt(ROUNDS)

    squares = np.cumsum(np.sum(GRADIENTS**2, axis=1))
    learner = rl.OnlineGradientDescent().on(BOX)
    follows(learner, descent(DIAMETER / np.sqrt(2 * squares)))
    assert learner.regret() <= learner.bound() <= DIAMETER * math.sqrt(2 * squares[-1])

    learner = rl.OnlineGradientDescent(strong_convexity=2).on(BOX)
    follows(learner, descent(1 / (2 * rounds)))
    assert learner.bound() is None  # linear losses lack the promised curvature


def test_gradient_descent_on_strongly_convex_losses():
    learner = rl.OnlineGradientDescent(strong_convexity=2).on(rl.Ball(3))
    for centre in GRADIENTS:
        learner.update(rl.SquaredError(np.eye(3), centre))
    assert learner.bound() <= 4**2 * (1 + math.log(ROUNDS)) / 4
    assert learner.regret() == pytest.approx(learner.bound())  # these losses attain it


def test_adagrad():
    squares = np.cumsum(GRADIENTS**2, axis=0)
    learner = rl.AdaGrad().on(BOX)
    follows(learner, descent(WIDTHS / np.sqrt(2 * squares)))
    assert learner.bound() == pytest.approx(math.sqrt(2) * WIDTHS @ np.sqrt(squares[-1]))


def test_adagrad_projects_in_the_norm_of_its_rates():
    line = rl.Polytope(np.eye(2), [9, 9], lower=-9, equalities=([[4, -1]], [0]))
    learner = rl.AdaGrad().on(line)
    learner.update(gradient := np.array([1.0, -0.5]))
    rates, along = np.array([4.5, 18]) / math.sqrt(2), np.array([1, 4])
    step = -(gradient @ along) / (abs(gradient) / rates @ along**2)
    assert learner.predict() == pytest.approx(step * along, abs=1e-4)


def test_coin_betting():
    def bets():
        wealth, point = 1.0, np.zeros(3)
        for seen, gradient in enumerate(GRADIENTS, 1):
            wealth -= gradient @ point
            yield (point := -wealth * GRADIENTS[:seen].sum(axis=0) / (seen + 1))

    learner = rl.CoinBetting().on(rl.Space(3))
    follows(learner, bets())
    expected = 1 + 5 * math.sqrt(ROUNDS * math.log(1 + 24 * ROUNDS**2 * 25))
    assert learner.regret([-3, -4, 0]) <= learner.bound([-3, -4, 0]) == pytest.approx(expected)
    with pytest.raises(ValueError, match="above gradient_bound"):
        learner.update([1, 1, 0])


def test_newton_step():
    def steps():
        c = min(1 / (4 * DIAMETER), 1) / 2
        point, metric = np.zeros(3), np.eye(3) / (c * DIAMETER) ** 2
        for gradient in GRADIENTS:
            metric += np.outer(gradient, gradient)
            aim, root = point - np.linalg.solve(metric, gradient) / c, np.linalg.cholesky(metric).T
            yield (point := lsq_linear(root, root @ aim, (BOX.lower, BOX.upper), "bvls").x)

    follows(rl.OnlineNewtonStep(gradient_bound=1).on(BOX), steps())


def test_newton_step_on_exp_concave_losses():
    learner = rl.OnlineNewtonStep(gradient_bound=4, exp_concavity=1 / 8).on(rl.Ball(3))
    for features in GRADIENTS:
        learner.update(rl.SquaredError(features, features[0] / 2))
    assert learner.regret() <= learner.bound() <= 5 * (8 + 4 * 2) * 3 * math.log(ROUNDS)


@given(arrays(float, st.tuples(st.integers(1, 40), st.just(3)), elements=st.floats(-4, 4)))
def test_the_newton_portfolio_keeps_its_bound_in_any_market(log_relatives):
    learner = rl.OnlineNewtonStep().on(rl.Simplex(3))
    for day in np.exp(log_relatives):
        learner.update(rl.LogWealth(day))
    assert learner.regret() <= learner.bound() + 1e-9


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: rl.OnlineGradientDescent().on(rl.Space(2)), "unbounded"),
        (lambda: rl.OnlineGradientDescent(rate=1, gradient_bound=1), "only one"),
        (lambda: rl.OnlineGradientDescent(strong_convexity=0), "strong_convexity"),
        (lambda: rl.AdaGrad().on(rl.Space(2)), "Give a rate"),
        (lambda: rl.CoinBetting().on(rl.Ball(2)), "whole space"),
        (lambda: rl.ExponentiatedGradient(rate=0), "rate"),
        (lambda: rl.OnlineNewtonStep(beta=0), "beta"),
        (lambda: rl.OnlineNewtonStep(delta=0.5, gradient_bound=1), "for portfolios"),
        (lambda: rl.OnlineNewtonStep().on(rl.Ball(2)), "needs gradient_bound"),
        (lambda: rl.OnlineNewtonStep().on(rl.Simplex(2)).update([1, 0]), "LogWealth"),
    ],
)
def test_bad_settings_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import regretless as rl
from regretless.convex import solver

REGULARIZERS = [
    *(rl.Euclidean(), rl.Entropy(), rl.Tsallis(), rl.Tsallis(0.8), rl.LogBarrier()),
    *(rl.PNorm(1.5), rl.ElasticNet(0.5, 2)),
]
DOMAINS = [rl.Simplex(4), rl.Box(0, 2, 4), rl.Ball(4), rl.Ball(4, p=1.5), rl.Space(4)]
CLOSED = [
    (regularizer, domain)
    for regularizer in REGULARIZERS
    for domain in DOMAINS
    if regularizer.closed_form(domain)
]


@pytest.mark.parametrize(("regularizer", "domain"), CLOSED, ids=str)
def test_closed_forms_and_the_general_solver_agree(regularizer, domain):
    random = np.random.default_rng(0)
    for theta in random.normal(size=(6, 4)) * np.repeat([0.1, 2, 30], 2)[:, None]:

        def smooth(x, theta=theta):
            value, gradient = regularizer.smooth(x)
            return value - theta @ x, gradient - theta

        kinks = solver.Kinks.join(regularizer.kinks(4))
        solved = solver.minimize(
            smooth, domain, np.full(4, 0.25), kinks, regularizer.needs_positive
        )
        assert regularizer.closed_form(domain)(theta) == pytest.approx(solved, abs=1e-5, rel=1e-5)


@pytest.mark.parametrize("regularizer", REGULARIZERS, ids=str)
def test_gradients_are_the_slopes_of_the_values(regularizer):
    point, steps = np.array([0.1, 0.7, 2.0]), 1e-6 * np.eye(3)
    slopes = [(regularizer.value(point + h) - regularizer.value(point - h)) / 2e-6 for h in steps]
    assert regularizer.gradient(point) == pytest.approx(slopes, rel=1e-6)


@pytest.mark.parametrize("regularizer", REGULARIZERS, ids=str)
@given(theta=arrays(float, st.integers(1, 40), elements=st.floats(-1e140, 1e140)))
def test_any_scores_give_a_point_of_the_simplex(regularizer, theta):
    point = regularizer.closed_form(rl.Simplex(len(theta)))(theta)
    assert point.min() >= 0 and point.sum() == pytest.approx(1, abs=1e-12)
    assert point[theta.argmax()] == point.max()


class Weighted(rl.Euclidean):
    """Inherits a closed form that does not fit it."""

    def value(self, point):
        return (point[0] ** 2 + 4 * point[1] ** 2) / 2

    def gradient(self, point):
        return point * [1, 4]


class HalfDisc(rl.Ball):
    def inequalities(self, point):
        return np.array([point @ point - 1, -point[1]]), np.array([2 * point, [0, -1]])


@pytest.mark.parametrize("form", [rl.Ftrl, rl.MirrorDescent])
def test_users_can_add_a_regularizer_or_a_domain(form):
    learner = form(Weighted(), rl.Space(2), rate=1)
    learner.update([1, 1])
    assert rl.loads(rl.dumps(learner)).predict() == pytest.approx([-1, -0.25], abs=1e-6)
    assert learner.bound([0, 0]) is None

    learner = form(rl.Euclidean(), HalfDisc(2), rate=1)
    learner.update([3, 4])
    assert rl.loads(rl.dumps(learner)).predict() == pytest.approx([-1, 0], abs=1e-6)
    assert learner.regret() == pytest.approx(3, abs=1e-6)


def test_a_polytope_that_spells_the_simplex_acts_like_it():
    twice = ([[1, 1, 1], [2, 2, 2]], [1, 2])
    domains = rl.Polytope(-np.eye(3), np.zeros(3), equalities=twice), rl.Simplex(3)
    for regularizer in REGULARIZERS:
        spelled, plain = (rl.Ftrl(regularizer, domain, rate=1) for domain in domains)
        for gradient in np.random.default_rng(0).normal(size=(5, 3)):
            spelled.update(gradient)
            plain.update(gradient)
        assert spelled.predict() == pytest.approx(plain.predict(), abs=1e-5)
        assert (spelled.regret(), spelled.bound()) == pytest.approx(
            (plain.regret(), plain.bound()), abs=1e-4
        )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: rl.Simplex(0), "dimension"),
        (lambda: rl.Space(2.5), "dimension"),
        (lambda: rl.Box([0, 2], [1, 1]), "empty: coordinate 1"),
        (lambda: rl.Box(math.nan, 1), "empty"),
        (lambda: rl.Box([0, 0], [1, 1, 1]), "lower and upper"),
        (lambda: rl.Box([], []), "at least one"),
        (lambda: rl.Ball(2, radius=0), "radius"),
        (lambda: rl.Ball(2, p=1), "p must be"),
        (lambda: rl.Polytope([[1], [-1]], [0, -1]), "empty"),
        (lambda: rl.Polytope([[1, 0]], [1], equalities=([[1, 1], [1, 1]], [0, 1])), "empty"),
        (lambda: rl.Polytope([[1, 0]], [1, 2]), "shape"),
        (lambda: rl.Tsallis(q=1), "q must"),
        (lambda: rl.PNorm(p=3), "p must"),
        (lambda: rl.ElasticNet(l2=0), "l2"),
    ],
)
def test_empty_domains_and_bad_settings_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_a_ball_projects_points_whose_squares_do_not_fit(size):
    nearest = rl.Ball(2, radius=size / 10).project([3 * size, 4 * size])
    assert nearest / size == pytest.approx([0.06, 0.08])

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

import regretless as rl
from regretless.convex import learner as learner_module

FORMS = [rl.Ftrl, rl.MirrorDescent]
gradient_tables = arrays(
    float, st.tuples(st.integers(1, 25), st.just(3)), elements=st.floats(-5, 5)
)


def path(learner, feedback):
    points = [learner.predict()]
    for item in feedback:
        learner.update(item)
        points.append(learner.predict())
    return np.array(points)


def near(expected, tolerance=1e-10):
    return pytest.approx(np.array(expected), abs=tolerance)


def test_the_two_forms_part_once_the_box_binds(vectors):
    for case in vectors["ftrl_vs_omd_box"]:
        given = case["input"]
        for form, key in zip(FORMS, ["ftrl", "omd"], strict=True):
            learner = form(rl.Euclidean(), rl.Box(given["lo"], given["hi"]), rate=given["eta"])
            assert path(learner, given["gradients"]) == near(case["output"][key])


def test_whole_and_linearized_losses_match_the_worked_cases(vectors):
    for case in vectors["ftrl_full_vs_linearised"]:
        given = case["input"]
        domain = rl.Box(given["lo"], given["hi"], 2) if given["lo"] else rl.Space(2)
        losses = [
            rl.Quadratic(a * np.eye(2), -a * np.array(z))
            for a, z in zip(given["curvatures"], given["centres"], strict=True)
        ]
        for linearize, key in [(False, "full"), (True, "linearised")]:
            learner = rl.Ftrl(rl.Euclidean(), domain, given["eta"], linearize=linearize)
            assert path(learner, losses) == near(case["output"][key])


@pytest.mark.parametrize("form", FORMS)
def test_entropy_on_the_simplex_is_hedge(form, vectors):
    for case in vectors["hedge"]:
        learner = form(rl.Entropy(), rl.Simplex(3), rate=case["input"]["eta"])
        assert path(learner, case["input"]["losses"]) == near(case["output"]["weights"])


@pytest.mark.parametrize(
    ("regularizer", "domain"),
    [
        (rl.Entropy(), rl.Simplex(3)),
        (rl.Tsallis(), rl.Simplex(3)),
        (rl.Tsallis(0.3), rl.Simplex(3)),
        (rl.LogBarrier(), rl.Simplex(3)),
        (rl.Entropy(), rl.Box(0, math.inf, 3)),
        (rl.Euclidean(), rl.Ball(3, radius=100)),
        (rl.PNorm(1.3), rl.Ball(3, radius=100, p=1.3)),
    ],
    ids=str,
)
@given(gradients=gradient_tables)
def test_the_two_forms_coincide_in_the_interior(regularizer, domain, gradients):
    leader, descent = (path(form(regularizer, domain, 0.05), gradients) for form in FORMS)
    assert leader == pytest.approx(descent, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rate", [0.01, 3, rl.DecayingRate(), rl.AdaptiveRate()], ids=str)
@given(gradients=gradient_tables, choice=st.integers(0, 7), start=st.booleans())
def test_the_bound_holds_on_every_sequence(form, rate, gradients, choice, start):
    regularizer, domain = [
        (rl.Entropy(), rl.Simplex(3)),
        (rl.Entropy(), rl.Box(0, 4, 3)),
        (rl.Tsallis(), rl.Simplex(3)),
        (rl.LogBarrier(), rl.Simplex(3)),
        (rl.LogBarrier(), rl.Box(0, 4, 3)),
        (rl.Euclidean(), rl.Ball(3)),
        (rl.Euclidean(), rl.Box(-1, 2, 3)),
        (rl.PNorm(1.2), rl.Simplex(3)),
    ][choice]
    learner = form(regularizer, domain, rate, start=[0.7, 0.2, 0.1] if start else None)
    path(learner, gradients)
    regret, bound = learner.regret(), learner.bound()
    if bound is None:
        assert form is rl.MirrorDescent and not isinstance(rate, int | float)
    else:
        assert regret <= bound + 1e-9


def test_the_bound_is_the_theorems():
    learner = rl.Ftrl(rl.Entropy(), rl.Simplex(3), rate=0.5)
    path(learner, [[0, 1, 0.5], [0.25, 2, 0]])
    assert learner.bound() == pytest.approx(math.log(3) / 0.5 + 0.5 * (1 + 4) / 2)
    decaying = rl.Ftrl(rl.Euclidean(), rl.Ball(2, radius=3), rate=rl.DecayingRate(2, power=1))
    path(decaying, [[3, 4], [0, 1]])
    assert decaying.bound() == pytest.approx(4.5 / 1 + (2 * 25 + 1 * 1) / 2)


def test_mirror_descent_steps_at_the_rate_of_the_round_that_ended():
    learner = rl.MirrorDescent(rl.Euclidean(), rl.Space(1), rate=rl.DecayingRate(1, power=1))
    assert path(learner, [[1], [1], [3]]) == near([[0], [-1], [-1.5], [-2.5]])


def test_a_rising_rate_has_no_bound():
    learner = rl.Ftrl(rl.Euclidean(), rl.Ball(1), rate=lambda round: round / 10)
    assert path(learner, [[1], [1]]) == near([[0], [-0.2], [-0.6]])
    assert learner.bound() is None


@pytest.mark.parametrize("form", FORMS)
def test_the_adaptive_rate_ignores_the_scale_of_the_losses(form):
    gradients = np.vstack([np.zeros(3), np.random.default_rng(0).normal(size=(20, 3))])
    small, large = (path(form(rl.Entropy(), rl.Simplex(3)), gradients * k) for k in (1e-9, 1e9))
    assert small == near(large)
    assert np.ptp(small, axis=0).min() > 0.1


@pytest.mark.parametrize("form", FORMS)
def test_a_start_acts_as_a_prior(form):
    learner = form(rl.Entropy(), rl.Simplex(2), rate=math.log(2), start=[0.8, 0.2])
    assert path(learner, [[2, 0]]) == near([[0.8, 0.2], [0.5, 0.5]])


@pytest.mark.parametrize("form", FORMS)
def test_no_weight_is_lost_for_good(form):
    learner = form(rl.Entropy(), rl.Simplex(2), rate=1)
    assert path(learner, [[0, 1000]] + [[1, 0]] * 1000)[-1] == near([0.5, 0.5])
    assert path(learner, [[1e6, 1e6 + 1]])[-1] == near([0.731059, 0.268941], 1e-6)
    boxed = form(rl.Entropy(), rl.Box(0, 2), rate=1)
    assert path(boxed, [[1000], [-1000]])[-1] == near([1])


def test_tsallis_is_unmoved_by_a_common_offset():
    for offset in (0, 1e9):
        learner = rl.Ftrl(rl.Tsallis(), rl.Simplex(3), rate=0.5)
        learner.update(np.array([0, 2, 10]) + offset)
        assert learner.predict() == near([0.613220, 0.316682, 0.070098], 1e-6)


def examples(count, size=4):
    random = np.random.default_rng(1)
    features = random.normal(size=(count, size))
    return features, features @ np.linspace(-1, 1, size) + random.normal(size=count) / 2


def test_squared_errors_give_ridge_regression_in_constant_space():
    features, targets = examples(640)
    learner = rl.Ftrl(rl.Euclidean(), rl.Space(4), rate=0.5)
    path(learner, map(rl.SquaredError, features[:64], targets[:64]))
    early = len(rl.dumps(learner))
    path(learner, map(rl.SquaredError, features[64:], targets[64:]))
    ridge = np.linalg.solve(features.T @ features + np.eye(4), targets @ features)
    assert learner.predict() == near(ridge)
    assert learner.best_point() == near(np.linalg.lstsq(features, targets)[0])
    assert len(rl.dumps(learner)) < early + 50


@pytest.mark.parametrize("kind", ["logistic", "hinge", "lasso"])
def test_whole_losses_match_scikit_learn(kind):
    from sklearn import linear_model, svm

    features, targets = examples(30)
    labels = np.sign(targets)
    exact = {"fit_intercept": False, "tol": 1e-12, "max_iter": 10**6}
    if kind == "lasso":
        learner = rl.Ftrl(rl.ElasticNet(l1=15, l2=15), rl.Space(4), rate=0.5)
        path(learner, map(rl.SquaredError, features, targets))
        expected = linear_model.ElasticNet(alpha=1, **exact).fit(features, targets).coef_
        assert (expected == 0).any() and ((learner.predict() == 0) == (expected == 0)).all()
    else:
        loss, model = {
            "logistic": (rl.LogisticLoss, linear_model.LogisticRegression(C=0.5, **exact)),
            "hinge": (rl.HingeLoss, svm.LinearSVC(C=0.5, loss="hinge", **exact)),
        }[kind]
        learner = rl.Ftrl(rl.Euclidean(), rl.Space(4), rate=0.5)
        path(learner, map(loss, features, labels > 0))
        expected = model.fit(features, labels).coef_[0]
    assert learner.predict() == near(expected, 1e-5)


def test_the_best_point_for_absolute_errors_solves_the_linear_program():
    features, targets = examples(200)
    learner = rl.MirrorDescent(rl.Euclidean(), rl.Space(4), rate=0.1)
    path(learner, map(rl.AbsoluteError, features, targets))
    dual = linprog(-targets, A_eq=features.T, b_eq=np.zeros(4), bounds=(-1, 1))
    assert learner.total_loss - learner.regret() == pytest.approx(-dual.fun, rel=1e-7)


def test_gradients_and_losses_may_be_mixed():
    learner = rl.Ftrl(rl.Euclidean(), rl.Space(1), rate=1)
    feedback = [[1], rl.Quadratic([[3]], [0]), [1], rl.LinearLoss([2])]
    assert path(learner, feedback) == near([[0], [-1], [-0.25], [-0.5], [-1]])
    assert learner.best_point() == near([-4 / 3])


def cosh(x):
    return np.cosh(x - 1).sum()


def sinh(x):
    return np.sinh(x - 1)


def test_a_users_loss_is_minimized_whole_and_pickles():
    learner = rl.Ftrl(rl.Euclidean(), rl.Space(2), rate=2)
    learner.update(rl.CustomLoss(cosh, sinh))
    with pytest.raises(ValueError, match="Use pickle"):
        rl.dumps(learner)
    twin = pickle.loads(pickle.dumps(learner))
    point = path(twin, [rl.CustomLoss(cosh, sinh)])[-1]
    assert 4 * sinh(point) + point == near([0, 0], 1e-6)


def test_a_subclass_that_changes_a_loss_is_honoured():
    class Doubled(rl.SquaredError):
        def evaluate(self, point):
            value, gradient = super().evaluate(point)
            return 2 * value, 2 * gradient

    learner = rl.Ftrl(rl.Euclidean(), rl.Space(1), rate=1)
    assert path(learner, [Doubled([1], 1)])[-1] == near([0.8], 1e-6)


def test_a_loss_that_reads_a_loop_variable_is_caught():
    centre = 1.0
    loss = rl.CustomLoss(lambda x: (x[0] - centre) ** 2, lambda x: 2 * (x - centre))
    whole, linear = (form(rl.Euclidean(), rl.Box(-5, 5), 0.1) for form in FORMS)
    whole.update(loss)
    linear.update(loss)
    assert linear.report().exact and linear.regret() == pytest.approx(1)
    centre = 2.0
    with pytest.raises(ValueError, match="another value"):
        whole.update(loss)
    assert not linear.report().exact and linear.regret() == pytest.approx(10)
    assert rl.loads(rl.dumps(linear)).regret() == pytest.approx(10)


def test_a_solver_failure_is_an_error_and_changes_nothing():
    learner = rl.Ftrl(rl.Euclidean(), rl.Space(2), rate=1)
    learner.update(rl.LogisticLoss([1, 2], 1))
    before = rl.dumps(learner)
    with pytest.raises(ValueError, match="no minimum"):
        learner.update(rl.CustomLoss(cosh, lambda x: -sinh(x)))
    assert rl.dumps(learner) == before


def test_losses_kept_only_for_regret_are_let_go(monkeypatch):
    features, targets = examples(50)
    losses = [*map(rl.AbsoluteError, features, targets)]
    kept, dropped = (rl.MirrorDescent(rl.Euclidean(), rl.Ball(4), 0.1) for _ in range(2))
    points = path(kept, losses)
    monkeypatch.setattr(learner_module, "KEPT_NUMBERS", 100)
    assert np.array_equal(path(dropped, losses), points)
    assert kept.report().exact and not dropped.report().exact
    assert kept.regret() < dropped.regret() <= dropped.bound()
    assert len(rl.dumps(dropped)) < len(rl.dumps(kept)) / 2


def test_regret_on_the_whole_space_needs_a_comparator():
    learner = rl.Ftrl(rl.Euclidean(), rl.Space(2), rate=1)
    assert (learner.regret(), learner.bound()) == (0, 0)
    learner.update([1, 0])
    assert (learner.regret(), learner.bound(), learner.best_point()) == (math.inf, None, None)
    assert "Give a comparator" in repr(learner.report())
    assert (learner.regret([-2, 0]), learner.bound([-2, 0])) == (2, 2.5)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: rl.Ftrl(rl.Euclidean(), rl.Space(2), rate=0), "rate must be above 0"),
        (lambda: rl.Ftrl(rl.Euclidean(), rl.Space(2), rate="fast"), "rate must be"),
        (lambda: rl.Ftrl(rl.Euclidean(), rl.Space(2), lambda t: t - 1), "rate of round 1"),
        (lambda: rl.Ftrl(rl.Euclidean, rl.Space(2)), "regularizer must be"),
        (lambda: rl.Ftrl(rl.Euclidean(), 2), "domain must be"),
        (lambda: rl.Ftrl(rl.Euclidean(), rl.Ball(2), start=[1, 1]), "lies outside"),
        (lambda: rl.Ftrl(rl.Entropy(), rl.Simplex(2), start=[1, 0]), r"start\[1\] is 0"),
        (lambda: rl.Ftrl(rl.Entropy(), rl.Ball(2)), "needs positive"),
        (lambda: rl.Ftrl(rl.Tsallis(), rl.Polytope([[1, 1]], [1])), "needs positive"),
        (lambda: rl.Ftrl(rl.LogBarrier(), rl.Box(0, math.inf)), "falls for ever"),
        (lambda: rl.MirrorDescent(rl.ElasticNet(), rl.Space(2)), "differentiable"),
        (lambda: rl.Ftrl(rl.Euclidean(), rl.Ball(1)).update(rl.LogWealth([2])), "is inf"),
        (lambda: rl.Ftrl(rl.Entropy(), rl.Box(0, math.inf), 1).update([-1e3]), "overflows"),
        (lambda: rl.Ftrl(rl.Euclidean(), rl.Ball(1)).regret([3]), "comparator"),
        (lambda: rl.DecayingRate(scale=0), "scale"),
    ],
)
def test_what_has_no_meaning_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()

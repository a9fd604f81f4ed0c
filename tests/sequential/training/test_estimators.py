import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import regretless as rl
from regretless.sequential.training.estimators import FtrlClassifier, FtrlRegressor

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2000, 3))
Y = RANDOM.logistic(size=2000) < X @ [1, -2, 0] + 0.5


@parametrize_with_checks([FtrlClassifier(), FtrlRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_fitting_in_parts_or_sparse_or_by_train_gives_one_model():
    whole = FtrlClassifier(passes=1).fit(X, Y)
    parts = FtrlClassifier().partial_fit(X[:700], Y[:700], classes=[False, True])
    parts.partial_fit(csr_array(X[700:]), Y[700:])
    np.testing.assert_array_equal(parts.coef_, whole.coef_)
    table = dict(zip("abc", X.T, strict=True))
    predictions = rl.predict(table, rl.train(table | {"y": Y}).model).values
    np.testing.assert_allclose(whole.predict_proba(X)[:, 1], predictions)


def test_passes_approach_the_batch_solution():
    batch, online = LogisticRegression(C=1e6).fit(X, Y), FtrlClassifier(passes=30).fit(X, Y)
    np.testing.assert_allclose(online.coef_, batch.coef_, atol=0.05)
    np.testing.assert_allclose(FtrlRegressor().fit(X, X @ [1, -2, 0]).coef_, [1, -2, 0], atol=0.01)


@pytest.mark.parametrize(
    ("rows", "labels", "weights"),
    [
        ([[1, 1, 1], [1, 1e200, 1]], [0, 1], None),
        ([[1, 1, 1], [1, np.nan, 1]], [0, 1], None),
        ([[1, 1], [1, 1]], [0, 1], None),
        (X[:2], [0, 5], None),
        (X[:2], [0, 1], [1, -1]),
    ],
)
def test_a_refused_batch_changes_nothing(rows, labels, weights):
    estimator = FtrlClassifier().fit(X, Y)
    before = estimator.predict_proba(X)
    with pytest.raises(ValueError):
        estimator.partial_fit(rows, labels, sample_weight=weights)
    np.testing.assert_array_equal(estimator.predict_proba(X), before)


def test_a_sample_weight_scales_the_gradient():
    estimator = FtrlRegressor(fit_intercept=False).partial_fit(np.eye(2), [1, 1], [3, 0])
    assert estimator.coef_ == pytest.approx([0.1 * 3 / (1 + 3), 0])

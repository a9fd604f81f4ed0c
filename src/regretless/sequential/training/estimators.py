"""FTRL-Proximal as scikit-learn estimators. These need the `sklearn` extra."""

from typing import Any, Self

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import finite_array, require_extra, whole
from regretless.convex.proximal import FtrlProximal
from regretless.sequential.training import learning
from regretless.sequential.training.examples import MAX_VALUE, TOO_LARGE, Features, refuse

require_extra("sklearn", "sklearn", "A scikit-learn estimator")

from scipy.sparse import csr_array  # noqa: E402
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, unique_labels  # noqa: E402
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data  # noqa: E402

ACCEPTED: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}


class _FtrlEstimator(BaseEstimator):  # type: ignore[misc]
    learners_: list[FtrlProximal]

    def __init__(
        self,
        alpha: float = 0.1,
        beta: float = 1.0,
        l1: float = 0.0,
        l2: float = 0.0,
        fit_intercept: bool = True,
        passes: int = 10,
    ) -> None:
        self.alpha, self.beta, self.l1, self.l2 = alpha, beta, l1, l2
        self.fit_intercept, self.passes = fit_intercept, passes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "learners_")

    def _learn(
        self, X: Any, rows: Any, targets: list[Floats], weights: Any, passes: int, restart: bool
    ) -> None:
        """Check everything, and only then change anything. `rows` is `X` as a checked array."""
        features = _features(rows)
        importances = _importances(weights, rows.shape[0])
        rule = self.alpha, self.beta, self.l1, self.l2
        passes = whole(passes, "passes")
        fresh = [FtrlProximal(rows.shape[1] + 1, *rule) for _ in targets] if restart else []
        if not restart and FtrlProximal(1, *rule).rule != self.learners_[0].rule:
            raise ValueError("alpha, beta, l1 and l2 cannot change between calls to partial_fit.")
        validate_data(self, X, reset=restart, skip_check_array=True)
        self.learners_ = fresh or self.learners_
        kind = isinstance(self, ClassifierMixin), bool(self.fit_intercept)
        for learner, target in zip(self.learners_, targets, strict=True):
            for _ in range(passes):
                learning.learn(learner, features, target, importances, *kind)

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        features = _features(validate_data(self, X, reset=False, **ACCEPTED))
        return np.column_stack([learning.score(learner, features) for learner in self.learners_])

    def _weights(self) -> Floats:
        check_is_fitted(self)
        return np.array([learner.predict() for learner in self.learners_])


class FtrlClassifier(ClassifierMixin, _FtrlEstimator):  # type: ignore[misc]
    """Logistic regression by FTRL-Proximal; with more than two classes, each against the rest.

    `fit` starts afresh and takes the rows in order, `passes` times; `partial_fit` continues with
    one pass. For `alpha`, `beta`, `l1` and `l2`, see `FtrlProximal`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, y, None, None, self.passes, restart=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        restart = not self.__sklearn_is_fitted__()
        if restart and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if not restart:
            if classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
                raise ValueError(f"classes={classes!r} is not the same as on the first call.")
            classes = self.classes_
        return self._fit(X, y, classes, sample_weight, 1, restart)

    def decision_function(self, X: Any) -> Floats:
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> Floats:
        scores = self._class_scores(X)
        logs = -np.logaddexp(0, -scores)
        chances: Floats = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        return chances

    def predict(self, X: Any) -> Any:
        best = self._class_scores(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def coef_(self) -> Floats:
        return self._weights()[:, :-1]

    @property
    def intercept_(self) -> Floats:
        return self._weights()[:, -1]

    def _class_scores(self, X: Any) -> Floats:
        scores = self._scores(X)
        return np.hstack([-scores, scores]) if len(self.classes_) == 2 else scores

    def _fit(self, X: Any, y: Any, classes: Any, weights: Any, passes: int, restart: bool) -> Self:
        rows, labels = check_X_y(X, y, estimator=self, **ACCEPTED)
        check_classification_targets(labels)
        classes = unique_labels(labels if classes is None else classes)
        if len(classes) < 2:
            raise ValueError("A classifier needs two classes or more, and there is one class.")
        if (strange := ~np.isin(labels, classes)).any():
            row = strange.argmax()
            raise ValueError(f"y[{row}] is {labels[row]}, which is not among the classes.")
        modelled = classes[1:] if len(classes) == 2 else classes
        targets = [(labels == label).astype(np.float64) for label in modelled]
        self._learn(X, rows, targets, weights, passes, restart)
        self.classes_: Any = classes
        return self


class FtrlRegressor(RegressorMixin, _FtrlEstimator):  # type: ignore[misc]
    """Least squares by FTRL-Proximal, with the settings and methods of `FtrlClassifier`."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, y, None, self.passes, restart=True)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight, 1, restart=not self.__sklearn_is_fitted__())

    def predict(self, X: Any) -> Floats:
        return self._scores(X)[:, 0]

    @property
    def coef_(self) -> Floats:
        return self._weights()[0, :-1]

    @property
    def intercept_(self) -> float:
        return float(self._weights()[0, -1])

    def _fit(self, X: Any, y: Any, weights: Any, passes: int, restart: bool) -> Self:
        rows, labels = check_X_y(X, y, estimator=self, y_numeric=True, **ACCEPTED)
        self._learn(X, rows, [_bounded(labels, "y", len(labels))], weights, passes, restart)
        return self


def _features(rows: Any) -> Features:
    matrix = csr_array(rows)
    matrix.check_format()  # compiled code checks no bounds
    starts, values = (
        matrix.indptr.astype(np.int64),
        np.require(matrix.data, requirements=["C", "W"]),
    )

    def place(at: int) -> str:
        return f"X[{starts.searchsorted(at, 'right') - 1}, {matrix.indices[at]}]"

    refuse(np.abs(values) > MAX_VALUE, values, place, TOO_LARGE)
    return Features(starts, matrix.indices.astype(np.uint32), values)


def _bounded(given: Any, name: str, length: int) -> Floats:
    values = finite_array(given, name, (length,)).copy()
    refuse(np.abs(values) > MAX_VALUE, values, lambda row: f"{name}[{row}]", TOO_LARGE)
    return values


def _importances(weights: Any, length: int) -> Floats:
    if weights is None:
        return np.ones(length)
    values = _bounded(weights, "sample_weight", length)
    refuse(values < 0, values, lambda row: f"sample_weight[{row}]", "is negative.")
    return values

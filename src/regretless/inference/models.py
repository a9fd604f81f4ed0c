"""Reward models, for the direct method and doubly robust estimates.

No row is ever predicted by a model that has seen it.
"""

import copy
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import unknown
from regretless.base.settings import import_named
from regretless.files.logs import Log
from regretless.inference.additive import Additive
from regretless.inference.features import MOST_BINS, design_matrix, feature_levels

FITS = ("earlier", "folds")
FOLDS = 5
MOST_FEATURES = 200
# A regressor is first fitted after this many rows, and again each time that they grow by half.
FIRST_FIT = 50
FEWEST_FOR_AN_ARM = 10
BATCH_CELLS = 1 << 17

Predictor = Callable[[slice], Floats]
"""Each arm's predicted reward, from 0 to 1, at some rows. Ask for all the rows, in order."""


class Model(NamedTuple):
    predict: Predictor
    features: Callable[[], Sequence[str]]  # those that it has made use of


def batches(log: Log) -> list[slice]:
    """Runs of rows few enough that a value for each arm at each stays in the cache."""
    size = max(BATCH_CELLS // max(len(log.arms), 8), 16)
    return [slice(start, min(start + size, len(log))) for start in range(0, len(log), size)]


def reward_model(
    log: Log, rewards: Floats, features: Sequence[str], regressor: Any, fit: str
) -> Model:
    if fit not in FITS:
        raise unknown("fit", fit, FITS)
    if len(features) > MOST_FEATURES:
        raise ValueError(
            f"The reward model takes at most {MOST_FEATURES} features, and the log has "
            f"{len(features):,}. Name those that matter with --features (features= in Python)."
        )
    if regressor is None:
        return _additive(log, rewards, features, fit)
    if isinstance(regressor, str) and "." in regressor:
        named = import_named(regressor)
        regressor = named() if hasattr(named, "fit") and isinstance(named, type) else named
    if isinstance(regressor, type) or not (
        hasattr(regressor, "fit") and hasattr(regressor, "predict")
    ):
        raise ValueError(
            f"model must be a regressor with fit and predict, such as Ridge(), not {regressor!r}."
        )
    return Model(
        _regression(log, rewards, design_matrix(log, features), regressor, fit), lambda: features
    )


def _additive(log: Log, rewards: Floats, features: Sequence[str], fit: str) -> Model:
    bins = int(np.clip(math.sqrt(len(log) / len(log.arms) / 40), 2, MOST_BINS))
    levels = feature_levels(log, features, bins)
    offsets = np.cumsum([0, *(int(column.max()) + 1 for column in levels.T)])
    models = [Additive(len(log.arms), offsets) for _ in range(FOLDS if fit == "folds" else 1)]

    def run(model: Additive, rows: Any, learns: bool) -> Floats:
        return model.run(log.played[rows], rewards[rows], levels[rows], learns)

    def in_use() -> list[str]:
        return list(itertools.compress(features, np.sum([model.in_use for model in models], 0)))

    def predict_held_out(rows: slice) -> Floats:
        indices = np.arange(rows.start, rows.stop)
        predictions = np.empty((len(indices), len(log.arms)))
        for fold, model in enumerate(models):
            predictions[indices % FOLDS == fold] = run(
                model, indices[indices % FOLDS == fold], False
            )
        return predictions

    if fit == "earlier":
        return Model(lambda rows: run(models[0], rows, True), in_use)
    for rows in batches(log):
        indices = np.arange(rows.start, rows.stop)
        for fold, model in enumerate(models):
            run(model, indices[indices % FOLDS != fold], True)
    return Model(predict_held_out, in_use)


def _regression(log: Log, rewards: Floats, design: Floats, regressor: Any, fit: str) -> Predictor:
    """A copy of the regressor for each arm. An arm with too few rows gets the overall mean."""
    rows = np.arange(len(log))
    if fit == "earlier":
        starts = [0, FIRST_FIT]
        while starts[-1] < len(log):
            starts.append(starts[-1] * 3 // 2)
        parts = [(rows[:start], rows[start:stop]) for start, stop in itertools.pairwise(starts)]
    else:
        parts = [(rows[rows % FOLDS != fold], rows[fold::FOLDS]) for fold in range(FOLDS)]
    predictions = np.empty((len(log), len(log.arms)))
    for seen, unseen in parts:
        predictions[unseen] = rewards[seen].mean() if len(seen) else 0.5
        for arm in range(len(log.arms)):
            own = seen[log.played[seen] == arm]
            if len(own) >= FEWEST_FOR_AN_ARM and len(unseen):
                fitted = _unfitted(regressor)
                fitted.fit(design[own], rewards[own])
                predictions[unseen, arm] = np.ravel(fitted.predict(design[unseen]))
    if np.isnan(predictions).any():
        raise ValueError(f"The reward model {regressor!r} predicted NaN.")
    return np.clip(predictions, 0, 1, out=predictions).__getitem__


def _unfitted(regressor: Any) -> Any:
    clone = getattr(regressor, "__sklearn_clone__", None)
    return clone() if clone else copy.deepcopy(regressor)

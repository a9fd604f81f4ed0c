"""Reward models, for the direct method and doubly robust estimates.

No row is ever predicted by a model that has seen it.
"""

import copy
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import unknown
from regretless.base.settings import _import_class
from regretless.files.logs import Log
from regretless.kernel import compiled

FITS = ("earlier", "folds")
FOLDS = 5
MOST_FEATURES = 200
MOST_CATEGORIES = 255  # the rarer ones are pooled
MOST_DUMMIES = 32
MOST_BINS = 16
SURVEYED_ROWS = 20_000
# A regressor is first fitted after this many rows, and again each time that they grow by half.
FIRST_FIT = 50
FEWEST_FOR_AN_ARM = 10
BATCH_CELLS = 1 << 17

Predictor = Callable[[slice], Floats]
"""Each arm's predicted reward, from 0 to 1, at some rows. Ask for all the rows, in order."""


def batches(log: Log) -> list[slice]:
    """Runs of rows few enough that a value for each arm at each stays in the cache."""
    size = max(BATCH_CELLS // max(len(log.arms), 8), 16)
    return [slice(start, min(start + size, len(log))) for start in range(0, len(log), size)]


def reward_model(
    log: Log, rewards: Floats, features: Sequence[str], regressor: Any, fit: str
) -> Predictor:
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
        named = _import_class(regressor)
        regressor = named() if hasattr(named, "fit") and isinstance(named, type) else named
    if isinstance(regressor, type) or not (
        hasattr(regressor, "fit") and hasattr(regressor, "predict")
    ):
        raise ValueError(
            f"model must be a regressor with fit and predict, such as Ridge(), not {regressor!r}."
        )
    return _regression(log, rewards, design_matrix(log, features), regressor, fit)


def _additive(log: Log, rewards: Floats, features: Sequence[str], fit: str) -> Predictor:
    """Each arm's mean, plus an effect of each feature's level: one shared, and one for the arm."""
    bins = int(np.clip(math.sqrt(len(log) / len(log.arms) / 40), 2, MOST_BINS))
    levels = np.empty((len(log), len(features)), np.uint8)
    for column, name in enumerate(features):
        levels[:, column] = _levels(log, name, bins)
    offsets = np.cumsum([0, *(int(column.max()) + 1 for column in levels.T)])

    def run(state: Floats, rows: slice, learns: bool) -> Floats:
        columns = (np.ascontiguousarray(values[rows]) for values in (log.played, rewards, levels))
        return _predict_then_learn(state, offsets, *columns, learns)

    def fresh() -> Floats:
        return np.zeros((2, offsets[-1] + 1, len(log.arms) + 1))

    if fit == "earlier":
        state = fresh()
        return lambda rows: run(state, rows, True)
    states = [fresh() for _ in range(FOLDS)]
    for rows, (fold, held_out) in itertools.product(
        batches(log), itertools.permutations(range(FOLDS), 2)
    ):
        run(states[held_out], _in_fold(rows, fold), True)

    def predict(rows: slice) -> Floats:
        predictions = np.empty((rows.stop - rows.start, len(log.arms)))
        for fold, state in enumerate(states):
            part = _in_fold(rows, fold)
            predictions[part.start - rows.start :: FOLDS] = run(state, part, False)
        return predictions

    return predict


def _in_fold(rows: slice, fold: int) -> slice:
    return slice(rows.start + (fold - rows.start) % FOLDS, rows.stop, FOLDS)


@compiled
def _predict_then_learn(
    state: Floats, offsets: Ints, played: Ints, rewards: Floats, levels: Any, learns: bool
) -> Floats:
    """The last level holds plain means, and the last column what all arms share."""
    effects, counts = state[0], state[1]
    plain, shared = effects.shape[0] - 1, effects.shape[1] - 1
    features = levels.shape[1]
    predictions = np.empty((len(played), shared))
    for row in range(len(played)):
        overall = effects[plain, shared] if counts[plain, shared] else 0.5
        # An arm's mean leans on the overall one for longer where rewards are rare.
        prior = 1.0 / max(4.0 * overall * (1.0 - overall), 0.01)
        common = overall
        for feature in range(features):
            common += effects[offsets[feature] + levels[row, feature], shared]
        for arm in range(shared):
            trust = counts[plain, arm] / (counts[plain, arm] + prior)
            predictions[row, arm] = common + trust * (effects[plain, arm] - overall)
        for feature in range(features):
            level = offsets[feature] + levels[row, feature]
            for arm in range(shared):
                predictions[row, arm] += effects[level, arm]
        if learns:
            error = rewards[row] - predictions[row, played[row]]
            patience = 10.0 * prior + 4.0 * features
            for column in (played[row], shared):
                counts[plain, column] += 1.0
                effects[plain, column] += (rewards[row] - effects[plain, column]) / counts[
                    plain, column
                ]
                for feature in range(features):
                    level = offsets[feature] + levels[row, feature]
                    counts[level, column] += 1.0
                    effects[level, column] += error / (counts[level, column] + patience)
        for arm in range(shared):
            predictions[row, arm] = min(max(predictions[row, arm], 0.0), 1.0)
    return predictions


def feature_numbers(log: Log, name: str) -> Floats | None:
    """A feature as numbers, or None if it holds categories."""
    try:
        return log.numbers(name) if log.sheet.kind(name) == "number" else None
    except ValueError:
        return None


def _levels(log: Log, name: str, bins: int) -> NDArray[np.uint8]:
    """A small whole number for each row: its category, or its number's quantile."""
    numbers = feature_numbers(log, name)
    if numbers is None:
        return _categories(log, name, MOST_CATEGORIES)
    sample = numbers[:: len(numbers) // SURVEYED_ROWS + 1]
    sample = np.sort(sample[~np.isnan(sample)])
    edges = np.unique(sample)
    if len(edges) > MOST_BINS:
        edges = np.unique(sample[np.arange(bins) * len(sample) // bins])
    return _bin(numbers, edges)


@compiled
def _bin(numbers: Floats, edges: Floats) -> NDArray[np.uint8]:
    levels = np.empty(len(numbers), np.uint8)
    for row in range(len(numbers)):
        level = 0  # and so it stays for a missing value
        for edge in edges:
            level += numbers[row] >= edge
        levels[row] = level
    return levels


def _categories(log: Log, name: str, most: int) -> NDArray[np.uint8]:
    """The commonest categories from 1 on, and 0 for all others."""
    codes, words = log.labels(name)
    counts = np.bincount(codes[:: len(codes) // SURVEYED_ROWS + 1] + 1)[1:]
    common = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))]
    numbers = np.zeros(len(words) + 1, np.uint8)
    numbers[common] = np.arange(1, len(common) + 1)
    return numbers[codes]


def design_matrix(log: Log, features: Sequence[str]) -> Floats:
    """Numbers as they are, with gaps at their mean, and a column of 0 and 1 for each category."""
    columns: list[NDArray[Any]] = []
    for name in features:
        if (numbers := feature_numbers(log, name)) is None:
            levels = _categories(log, name, MOST_DUMMIES)
            columns += [levels == level for level in range(1, int(levels.max()) + 1)]
        elif not (gaps := np.isnan(numbers)).all():
            columns.append(np.where(gaps, numbers[~gaps].mean(), numbers))
    return np.column_stack(columns or [np.ones(len(log))]).astype(np.float64, copy=False)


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

"""`train` and `predict`."""

import copy
import itertools
import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from regretless.base.output import PathLike, writable
from regretless.files.writing import refuse_overwriting, sheet_path, write_sheet
from regretless.sequential.training import learning
from regretless.sequential.training.columns import Choices
from regretless.sequential.training.examples import Examples
from regretless.sequential.training.model import LinearModel
from regretless.sequential.training.results import Predictions, Tally, Training
from regretless.sequential.training.sources import Source


def train(
    source: Any,
    model: LinearModel | PathLike | None = None,
    *,
    loss: str | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    l1: float | None = None,
    l2: float | None = None,
    bits: int | None = None,
    positive: str | None = None,
    format: str | None = None,
    label: str | None = None,
    importance: str | None = None,
    categorical: Sequence[str] = (),
    ignore: Sequence[str] = (),
    allow_missing: bool = False,
) -> Training:
    """Learn a sparse linear model in one pass, predicting each row before seeing its label.

    `source` is a file of Vowpal Wabbit text, LIBSVM text or a table ("vw", "libsvm" or "table"
    as `format` overrides the guess), a data frame, or a dict of columns. `model` is a
    `LinearModel` to continue, or a path: the model there is continued if it exists, and saved.
    Bad input leaves either unchanged. The settings from `loss` to `positive` are `LinearModel`'s.

    In a table, `label` names the column to predict and `importance` one of row weights. Other
    numbers are features as they stand; text and `categorical` columns give a feature for each
    value. Dates, ids and those in `ignore` are left out. With `allow_missing`, so is an empty cell.

    >>> result = train({"colour": ["red", "blue"] * 50, "label": [1, 0] * 50}, alpha=1)
    >>> predict({"colour": ["red", "blue"]}, result.model).values.round(2).tolist()
    [0.96, 0.04]
    """
    settings = {"loss": loss, "alpha": alpha, "beta": beta, "l1": l1, "l2": l2, "bits": bits}
    settings["positive"] = None if positive is None else str(positive)
    learned = _starting_model(model, {k: v for k, v in settings.items() if v is not None})
    choices = Choices(label, importance, _names(categorical), _names(ignore))
    reader = Source(source, format, learned, allow_missing, choices)
    batches = iter(reader)
    first = list(itertools.islice(batches, 2))
    # One batch is checked whole before it is learned. A later one could fail after that.
    needs_copy = learned is model and len(first) > 1
    learner = copy.deepcopy(learned.learner) if needs_copy else learned.learner
    tally = Tally(learned.is_logistic)
    for examples in itertools.chain(first, batches):
        _require_labels(examples)
        rows = learned.targets(examples), examples.importances
        tally.add(learning.learn(learner, examples.features, *rows, learned.is_logistic), *rows)
    if not tally.rows:
        raise ValueError(f"{reader.name} has no examples.")
    if positive is not None and learned is not model and not (learned.rows or tally.mean_label):
        raise ValueError(f"No row has the positive label {positive!r}. Check its spelling.")
    learned.learner, learned.columns = learner, reader.columns
    learned.rows += tally.rows
    if isinstance(model, str | os.PathLike):
        learned.save(model)
    return Training(learned, tally, reader.unused)


def predict(
    source: Any,
    model: LinearModel | PathLike,
    *,
    out: PathLike | None = None,
    format: str | None = None,
    allow_missing: bool = False,
) -> Predictions:
    """Predict each row of `source`, which is as for `train` but needs no labels.

    `out` names a table to write, with the columns `prediction` and, if rows have one, `tag`.
    """
    if out is not None:
        refuse_overwriting(sheet_path(out), source, model)
    fixed = model if isinstance(model, LinearModel) else LinearModel.load(model)
    reader = Source(source, format, fixed, allow_missing)
    tally, parts = Tally(fixed.is_logistic), []
    tags: list[str] = []
    is_familiar = False
    for examples in reader:
        parts.append(scores := learning.score(fixed.learner, examples.features))
        if batch_tags := examples.tags():
            tags += [""] * (tally.rows - len(tags)) + batch_tags
        tally.add(scores, fixed.targets(examples), examples.importances)
        starts, slots, _ = examples.features
        is_familiar = is_familiar or bool(fixed.learner.state[slots[: starts[-1]]].any())
    if not tally.rows:
        raise ValueError(f"{reader.name} has no examples.")
    if not is_familiar:
        logging.getLogger("regretless").warning("The model has seen none of these features.")
    if tags:
        tags += [""] * (tally.rows - len(tags))
    values = np.concatenate([learning.probability(p) if fixed.is_logistic else p for p in parts])
    if out is not None:
        write_sheet(out, {"tag": tags, "prediction": values} if tags else {"prediction": values})
    return Predictions(fixed, tally, values, tags, None if out is None else os.fspath(out))


def _starting_model(model: LinearModel | PathLike | None, settings: dict[str, Any]) -> LinearModel:
    if not isinstance(model, LinearModel):
        if model is None or not writable(model).exists():
            return LinearModel(**settings)
        model = LinearModel.load(model)
    for name, value in settings.items():
        if value != model.settings[name]:
            raise ValueError(
                f"The model began with {name} {model.settings[name]}, and cannot go on with "
                f"{value}. Leave {name} out, or train a new model under another name."
            )
    return model


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _require_labels(examples: Examples) -> None:
    if (gaps := np.isnan(examples.labels)).any():
        place = examples.place(int(gaps.argmax()))
        advice = (
            "" if ", column " in place else " In VW text, a word that touches the bar is a tag."
        )
        raise ValueError(f"The label is missing at {place}.{advice}")

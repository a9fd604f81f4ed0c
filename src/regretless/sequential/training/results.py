"""What `train` and `predict` report."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import listed
from regretless.base.reports import Grid, Report, figure
from regretless.sequential.training.model import LinearModel

SHOWN_PREDICTIONS = 10
CLEARLY_WORSE = 1.1


@dataclass
class Tally:
    """The running loss over the rows that have labels, weighted by their importance."""

    is_logistic: bool
    rows: int = 0
    importance: float = 0
    total_loss: float = 0
    mean_label: float = 0
    label_spread: float = 0  # the sum of squares about the mean

    def add(self, scores: Floats, targets: Floats, importances: Floats) -> None:
        self.rows += len(scores)
        if not (known := ~np.isnan(targets)).all():
            scores, targets, importances = scores[known], targets[known], importances[known]
        if not (added := float(importances.sum())):
            return
        if self.is_logistic:
            losses = np.logaddexp(0, (1 - 2 * targets) * scores)
        else:
            losses = (scores - targets) ** 2
        self.total_loss += float((losses * importances).sum())
        self.importance += added
        before = targets - self.mean_label
        self.mean_label += float((before * importances).sum()) / self.importance
        self.label_spread += float((before * (targets - self.mean_label) * importances).sum())

    @property
    def loss(self) -> float | None:
        return self.total_loss / self.importance if self.importance else None

    @property
    def baseline(self) -> float | None:
        """The loss of the best constant prediction."""
        if not self.importance:
            return None
        if not self.is_logistic:
            return self.label_spread / self.importance
        shares = (self.mean_label, 1 - self.mean_label)
        return sum(-share * math.log(share) for share in shares if share > 0)


class Outcome(Report):
    def __init__(self, model: LinearModel, tally: Tally) -> None:
        self.model = model
        self.rows = tally.rows
        self.log_loss = tally.loss if model.is_logistic else None
        self.squared_loss = None if model.is_logistic else tally.loss
        self.nonzero_weights = model.learner.count_nonzero()
        self._tally = tally

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "log_loss": self.log_loss,
            "squared_loss": self.squared_loss,
            "baseline_loss": self._tally.baseline,
            "nonzero_weights": self.nonzero_weights,
        }

    def _losses(self, name: str) -> list[str | Grid]:
        if self._tally.loss is None:
            return []
        rows = [
            (name, figure(self._tally.loss)),
            (
                f"always the mean label, {figure(self._tally.mean_label)}",
                figure(self._tally.baseline),
            ),
        ]
        return [
            Grid(("prediction", "log loss" if self.model.is_logistic else "squared loss"), rows)
        ]


class Training(Outcome):
    """The result of `train`: its `model`, and the `rows` and progressive loss of this call.

    The loss is `log_loss` or `squared_loss`, and the other is None.
    """

    def __init__(self, model: LinearModel, tally: Tally, unused: list[str]) -> None:
        super().__init__(model, tally)
        self.total_rows = model.rows
        self._columns, self._unused = model.columns, unused

    def to_dict(self) -> dict[str, Any]:
        return {
            **super().to_dict(),
            "total_rows": self.total_rows,
            "settings": self.model.settings,
            "columns": self._columns and {**self._columns._asdict(), "unused": self._unused},
        }

    def blocks(self) -> list[str | Grid]:
        earlier = self.total_rows - self.rows
        resumed = f", after {earlier:,} that the model had seen" if earlier else ""
        blocks: list[str | Grid] = [
            f"Learned from {self.rows:,} rows{resumed}. Nonzero weights: {self.nonzero_weights:,}."
        ]
        if columns := self._columns:
            parts = {
                "Label": [columns.label],
                "Numbers": [
                    name if unit == 1 else f"{name} (in units of {unit:,.0f})"
                    for name, unit in zip(columns.numbers, columns.units, strict=True)
                ],
                "Categories": columns.categories,
                "Not used": self._unused,
            }
            blocks.append(" ".join(f"{k}: {listed(names)}." for k, names in parts.items() if names))
        blocks += self._losses("the model, before each label")
        if self._tally.baseline == 0:
            blocks.append("Every label is the same.")
        elif (self._tally.loss or 0) > CLEARLY_WORSE * (self._tally.baseline or 0):
            blocks.append(
                "The model did worse than a constant. Scale features and labels to about 1, "
                "or try another alpha."
            )
        return blocks


class Predictions(Outcome):
    """The result of `predict`. `values` holds a probability of the label 1, or an amount, a row.

    `tags` holds the rows' tags or ids, if any has one. The loss is over the rows with labels.
    """

    def __init__(
        self, model: LinearModel, tally: Tally, values: Floats, tags: list[str], out: str | None
    ) -> None:
        super().__init__(model, tally)
        self.values, self.tags = values, tags
        self._out = out

    def to_dict(self) -> dict[str, Any]:
        if self._out:
            return {**super().to_dict(), "out": self._out}
        return {**super().to_dict(), "predictions": self.values.tolist(), "tags": self.tags or None}

    def blocks(self) -> list[str | Grid]:
        if self._out:
            return [f"Wrote {self.rows:,} predictions to {self._out}.", *self._losses("the model")]
        shown = self.values[:SHOWN_PREDICTIONS]
        names = self.tags or map(str, range(1, len(shown) + 1))
        rows = list(zip(names, map(figure, shown), strict=False))
        more = " These are the first; --out writes them all." if self.rows > len(shown) else ""
        return [
            f"Predicted {self.rows:,} rows.{more}",
            Grid(("tag" if self.tags else "example", "prediction"), rows),
            *self._losses("the model"),
        ]

"""What `train` learns and `predict` uses."""

from pathlib import Path
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import unknown, whole
from regretless.base.output import PathLike, replacing
from regretless.base.saving import Saveable, dumps, loads
from regretless.convex.proximal import FtrlProximal
from regretless.files.text import existing
from regretless.sequential.training.columns import Columns
from regretless.sequential.training.examples import Examples, refuse

LOSSES = ("logistic", "squared")
MAX_BITS = 28


class LinearModel(Saveable):
    """A linear model with an intercept, over 2**`bits` hashed features, learned by FTRL-Proximal.

    `loss` is "logistic" or "squared". For `alpha`, `beta`, `l1` and `l2`, see `FtrlProximal`.
    Logistic labels are 1 and either 0 or -1, unless `positive` names the one that counts as 1.
    """

    def __init__(
        self,
        loss: str = "logistic",
        *,
        alpha: float = 0.1,
        beta: float = 1,
        l1: float = 0,
        l2: float = 0,
        bits: int = 20,
        positive: str | None = None,
    ) -> None:
        if loss not in LOSSES:
            raise unknown("loss", loss, LOSSES)
        if positive is not None and loss != "logistic":
            raise ValueError("A positive label has a meaning only with logistic loss.")
        self.loss = loss
        self.bits = whole(bits, "bits", 1, MAX_BITS)
        self.positive = None if positive is None else str(positive)
        self.learner = FtrlProximal(2**self.bits + 1, alpha, beta, l1, l2)
        self.rows = 0
        self.columns: Columns | None = None

    @property
    def settings(self) -> dict[str, Any]:
        rule = {name: getattr(self.learner, name) for name in ("alpha", "beta", "l1", "l2")}
        return {"loss": self.loss, **rule, "bits": self.bits, "positive": self.positive}

    @property
    def is_logistic(self) -> bool:
        return self.loss == "logistic"

    def targets(self, examples: Examples) -> Floats:
        """The labels on the scale of the predictions."""
        labels = examples.labels
        if not self.is_logistic:
            return labels
        refuse(
            (np.abs(labels) != 1) & (np.abs(labels) > 0),
            labels,
            examples.place,
            "is not a label for logistic loss: 1, 0 or -1. "
            "Use --loss squared for amounts, or --positive to name one class.",
        )
        return np.maximum(labels, 0)

    def save(self, path: PathLike) -> None:
        with replacing(path) as draft:
            draft.write_text(dumps(self), encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> "LinearModel":
        text = existing(Path(path)).read_bytes()
        try:
            model = loads(text)
        except ValueError as error:
            raise ValueError(f"Cannot use {path} as a model. {error}") from None
        if not isinstance(model, cls):
            raise ValueError(f"{path} holds a {type(model).__name__}, not a model from train.")
        return model

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"LinearModel({settings})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "columns": self.columns and self.columns._asdict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        LinearModel.__init__(self, state["loss"], bits=state["bits"], positive=state["positive"])
        if state["learner"].state.shape != self.learner.state.shape:
            raise ValueError("This saved model is damaged: its weights do not match its bits.")
        self.learner, self.rows = state["learner"], whole(state["rows"], "rows", 0)
        self.columns = state["columns"] and Columns(**state["columns"])

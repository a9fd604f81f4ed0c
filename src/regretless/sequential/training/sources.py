"""Examples from any source, by its format."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from regretless.base.checks import unknown
from regretless.files.formats import JSON_LINES, PARQUET, WORKBOOKS
from regretless.files.sheet import read_batches
from regretless.files.text import format_suffix
from regretless.sequential.training.columns import Choices, Columns
from regretless.sequential.training.examples import Examples
from regretless.sequential.training.lines import (
    STANDARD_INPUT,
    line_examples,
    line_format,
    read_blocks,
)
from regretless.sequential.training.model import LinearModel

FORMATS = ("vw", "libsvm", "table")
SUFFIXES = {
    ".vw": "vw",
    **dict.fromkeys((".svm", ".libsvm", ".svmlight"), "libsvm"),
    **dict.fromkeys((".csv", ".tsv", *JSON_LINES, *PARQUET, *WORKBOOKS), "table"),
}


class Source:
    """Batches of examples for `model`. Reading a table settles `columns`."""

    def __init__(
        self,
        source: Any,
        format: str | None,
        model: LinearModel,
        allow_missing: bool,
        choices: Choices | None = None,  # None when predicting
    ) -> None:
        if format not in (None, *FORMATS):
            raise unknown("format", format, FORMATS)
        self.is_file = isinstance(source, str | os.PathLike)
        self.name = os.fspath(source) if self.is_file else "The table"
        self.columns = model.columns
        self.unused: list[str] = []
        self._source, self._format, self._model = source, format, model
        self._choices, self._allow_missing = choices, allow_missing
        self._mask = 2**model.bits - 1

    def __iter__(self) -> Iterator[Examples]:
        if not self.is_file:
            return self._from_table()
        format = self._format or SUFFIXES.get(format_suffix(Path(self.name)))
        blocks = read_blocks(self.name)
        if format is None:
            first = next(blocks, b"")
            format = line_format(first) or "table"
            blocks = itertools.chain([first], blocks)
        return self._from_table() if format == "table" else self._from_lines(blocks, format)

    def _from_lines(self, blocks: Iterator[bytes], format: str) -> Iterator[Examples]:
        if self._choices and any(self._choices):
            raise ValueError(f"{self.name} is {format} text, which has no columns to choose.")
        for examples in line_examples(blocks, self.name, format == "vw", self._mask):
            if self._model.positive is not None:
                is_positive = examples.labels == self._positive_number()
                labels = np.where(np.isnan(examples.labels), np.nan, is_positive)
                examples = examples._replace(labels=labels)
            yield examples

    def _positive_number(self) -> float:
        try:
            return float(str(self._model.positive))
        except ValueError:
            raise ValueError(
                f"The labels of {self.name} are numbers, and {self._model.positive!r} is not one."
            ) from None

    def _from_table(self) -> Iterator[Examples]:
        if self.name == STANDARD_INPUT:
            raise ValueError("Standard input must be Vowpal Wabbit or LIBSVM text. Save a table.")
        for sheet in read_batches(self._source):
            if self._choices is not None:
                self.columns = self.columns or Columns.choose(sheet, self._choices)
                self.columns.check(sheet, self._choices)
            if (columns := self.columns) is None:
                raise ValueError(f"{self.name} is a table, but the model has not learned from one.")
            used = [*columns.numbers, *columns.categories]
            if self._choices is not None:
                used += filter(None, (columns.label, columns.importance))
            found = set(map(sheet.column, used))
            self.unused = [name for name in sheet.names if name not in found]
            yield columns.examples(sheet, self._mask, self._model.positive, self._allow_missing)

"""A decision's context: numbers in a list, in rows, or by name. The first decision sets which."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import finite, finite_array, listed
from regretless.live.limits import MOST_FEATURES


class Layout(NamedTuple):
    """The form that every context of one experiment has."""

    shape: tuple[int, ...] | None = None
    names: tuple[str, ...] | None = None

    def __str__(self) -> str:
        if self.names:
            return f"a context with the features {listed(self.names)}"
        if self.shape:
            return f"a context of {' by '.join(map(str, self.shape))} numbers"
        return "no context"


def read_context(context: Any) -> tuple[Layout, Floats | None]:
    if context is None:
        return Layout(), None
    names = None
    if isinstance(context, Mapping):
        if not all(isinstance(name, str) for name in context):
            raise ValueError("The names in a context must be text.")
        names = tuple(sorted(context))
        context = [finite(context[name], f"The context's {name!r}") for name in names]
    values = finite_array(context, "context", (None,) * (2 if _has_rows(context) else 1))
    if not 0 < values.size <= MOST_FEATURES:
        raise ValueError(f"A context holds 1 to {MOST_FEATURES:,} numbers, not {values.size:,}.")
    return Layout(values.shape, names), values


def context_text(layout: Layout, values: Floats | None) -> str | None:
    """The JSON that the log keeps."""
    if values is None:
        return None
    numbers = values.tolist()
    return json.dumps(dict(zip(layout.names, numbers, strict=True)) if layout.names else numbers)


def _has_rows(context: Any) -> bool:
    is_list = isinstance(context, list | tuple) or (
        isinstance(context, np.ndarray) and context.ndim
    )
    return bool(is_list and len(context) and isinstance(context[0], list | tuple | np.ndarray))

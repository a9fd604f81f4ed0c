"""A batch of checked examples, whatever format they came from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Flags, Floats, Ints

Slots = NDArray[np.uint32]

# With values, labels and importances within this, no sum of squared gradients can overflow.
MAX_VALUE = 1e30
TOO_LARGE = f"is too large: the limit is {MAX_VALUE:g}."


class Features(NamedTuple):
    """Sparse rows: row i has the slots and values from `starts[i]` up to `starts[i + 1]`."""

    starts: Ints
    slots: Slots
    values: Floats


class Examples(NamedTuple):
    features: Features
    labels: Floats  # NaN where a row has none
    importances: Floats
    place: Callable[[int], str]  # of a row's label
    tags: Callable[[], list[str]]  # empty if no row has one


def refuse(wrong: Flags, values: Floats, place: Callable[[int], str], fault: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise ValueError(f"{values[row]:g} at {place(row)} {fault}")

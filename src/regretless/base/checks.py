"""Checks for the edge of the library. Compiled code trusts whatever has passed them."""

import difflib
import importlib.util
import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats

LISTED_NAMES = 12


def finite(value: object, name: str) -> float:
    """`value` as a float, if it is a finite number."""
    if not isinstance(value, numbers.Real | np.bool_) or not abs(float(value)) < math.inf:
        raise ValueError(f"{name} must be a finite number, not {_plain(value)!r}.")
    return float(value)


def positive(value: object, name: str) -> float:
    if (number := finite(value, name)) <= 0:
        raise ValueError(f"{name} must be above 0, not {number:g}.")
    return number


def within(value: object, name: str, low: float, high: float = math.inf) -> float:
    """`value` as a float, if it lies from `low` to `high`, ends included."""
    if not low <= (number := finite(value, name)) <= high:
        span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {span}, not {number:g}.")
    return number


def whole(value: object, name: str, low: int = 1, high: float = math.inf) -> int:
    """`value` as an int, if it is a whole number (`1e6` is one) from `low` to `high`."""
    is_whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
    number: Any = value
    if not is_whole or not low <= number <= high:
        span = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,.0f}"
        raise ValueError(f"{name} must be a whole number {span}, not {_plain(value)!r}.")
    return int(number)


def finite_array(values: ArrayLike, name: str, shape: tuple[int | None, ...]) -> Floats:
    """`values` as contiguous floats of `shape`, in which None stands for any length.

    The result may share memory with `values`.
    """
    try:
        array = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only numbers, in rows of one length: {error}") from None
    if array.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    ):
        expected = str(shape).replace("None", "any")
        raise ValueError(f"{name} must have shape {expected}, not {array.shape}.")
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(f"{name}{place} is {array[tuple(place)]}; it must be a finite number.")
    return array


def value_range(ends: Any, name: str = "reward_range") -> tuple[float, float]:
    """`ends` as (low, high), with low below high."""
    low, high = finite_array(ends, name, (2,)).tolist()
    if not 0 < high - low < math.inf:
        raise ValueError(f"{name} must be (low, high) with low below high, not {(low, high)}.")
    return low, high


def unknown(kind: str, name: object, known: Iterable[object]) -> ValueError:
    """The error for a name that is not among `known`, with the nearest one that is.

    >>> unknown("arm", "bleu", ["red", "blue"])
    ValueError("Unknown arm 'bleu'. Did you mean 'blue'?")
    """
    options = {str(option).lower(): option for option in known}
    if near := difflib.get_close_matches(str(name).lower(), options, n=1):
        advice = f"Did you mean {options[near[0]]!r}?"
    else:
        advice = f"Choose from: {listed(options.values())}." if options else "There are none."
    return ValueError(f"Unknown {kind} {_plain(name)!r}. {advice}")


def listed(names: Iterable[object]) -> str:
    """`names` joined by commas, cut short where there are many."""
    words = [str(name) for name in names]
    hidden = len(words) - LISTED_NAMES
    return ", ".join(words[:LISTED_NAMES]) + (f" and {hidden:,} more" if hidden > 0 else "")


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Refuse `purpose` if `module`, which the optional `extra` installs, is missing."""
    if importlib.util.find_spec(module) is None:
        raise ValueError(
            f"{purpose} needs the '{extra}' extra. "
            f'From a checkout of regretless, run: pip install ".[{extra}]"'
        )


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value

"""The keys of a study's file: placing errors, and expanding sweeps."""

import inspect
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from regretless.base.checks import unknown, whole
from regretless.base.reports import CONTROL_CHARACTERS

MOST_POINTS = 1000
SINGLE_VALUE = re.compile(r"(int|float|str|bool|None|(typing\.)?Literal\[.*?\]|\s*\|\s*)+")

Point = dict[str, Any]  # a value for each swept setting


@contextmanager
def at(place: str) -> Iterator[None]:
    """Say where bad input is. Advice about the command's options becomes advice about keys."""
    try:
        yield
    except (ValueError, TypeError, OSError) as error:
        cause = re.sub(r"(?<= )--([a-z-]+)", lambda flag: flag[1].replace("-", "_"), str(error))
        raise ValueError(f"{place}: {cause}") from error


def table(given: Any, example: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise ValueError(f"Write a table, such as {example}, not {given!r}.")
    return {str(key).replace("-", "_"): value for key, value in given.items()}


def check_keys(given: Iterable[str], known: Iterable[str]) -> None:
    known = list(dict.fromkeys(known))
    for key in given:
        if key not in known:
            raise unknown("key", key, known)


def text(value: Any, key: str) -> str:
    if not isinstance(value, str) or not value.strip() or CONTROL_CHARACTERS.search(value):
        raise ValueError(f"{key} must be one line of text, in quotes, not {value!r}.")
    return value


def entries(value: Any, key: str) -> list[Any]:
    """A list that is not empty. One entry may stand without brackets."""
    found = list(value) if is_list(value) else [value]
    if not found:
        raise ValueError(f"{key} is empty. List at least one.")
    return found


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range)


def parameters(function: Any) -> list[str]:
    return list(inspect.signature(function).parameters)


def single_valued(cls: type) -> list[str]:
    """The settings of `cls` that take one number or word, so that a list of them is a sweep."""
    return [
        name
        for name, parameter in inspect.signature(cls).parameters.items()
        if isinstance(parameter.default, int | float | str)
        or SINGLE_VALUE.fullmatch(inspect.formatannotation(parameter.annotation).strip("'"))
    ]


def swept(settings: dict[str, Any], single: Iterable[str]) -> tuple[dict[str, Any], list[Point]]:
    """The settings that are fixed, and every combination of the others."""
    fixed = dict(settings)
    with at("sweep"):
        axes = table(fixed.pop("sweep", {}), "{ sigma = [1, 2] }")
    axes = {key: fixed[key] for key in single if is_list(fixed.get(key))} | axes
    axes = {key: entries(values, key) for key, values in axes.items()}
    whole(math.prod(map(len, axes.values())), "The number of combinations", high=MOST_POINTS)
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    return {key: value for key, value in fixed.items() if key not in axes}, points


def spelled(value: Any) -> str:
    """A swept value as it appears in names.

    >>> spelled(1e6), spelled([0.5, True])
    ('1000000', '[0.5,true]')
    """
    if is_list(value):
        return "[" + ",".join(map(spelled, value)) + "]"
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def named(name: str, point: Point) -> str:
    settings = ", ".join(f"{key}={spelled(value)}" for key, value in point.items())
    return f"{name} ({settings})" if point else name

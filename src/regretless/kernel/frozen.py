"""What compiling freezes into users' code, so that a change is noticed and compiled again."""

import functools
import inspect
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np


def is_our_code(definition: Any) -> bool:
    return str(definition.__module__).startswith("regretless.")


def frozen_values(definition: FunctionType | type) -> int:
    """A fingerprint of the outside values that a user's function, or class's methods, read."""
    if is_our_code(definition):
        return 0
    return hash(tuple(_values(definition, set())))


def _values(value: Any, seen: set[int], names: tuple[str, ...] = ()) -> Iterator[object]:
    inner = functools.partial(_values, seen=seen)
    if isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, int | float | str | np.generic):
        yield repr(value)
    elif isinstance(value, tuple):
        yield from (part for item in value for part in inner(item))
    elif isinstance(value, ModuleType):
        attributes = (vars(value).get(name) for name in names)
        yield from (part for attribute in attributes for part in inner(attribute))
    elif isinstance(value, FunctionType | type) and id(value) not in seen:
        seen.add(id(value))
        yield id(value)
        if isinstance(value, type):
            yield from inner(
                tuple(dict(inspect.getmembers_static(value, inspect.isfunction)).values())
            )
        elif not is_our_code(value):
            read = inspect.getclosurevars(value)
            for item in (*read.nonlocals.values(), *read.globals.values()):
                yield from inner(item, names=value.__code__.co_names)

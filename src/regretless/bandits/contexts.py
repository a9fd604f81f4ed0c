"""Contexts as users give them, and as algorithms see them: a row of numbers, or one an arm."""

import difflib
import logging
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from regretless.bandits.contract import Algorithm, Problem
from regretless.base.arrays import Floats
from regretless.base.checks import finite, finite_array, unknown
from regretless.base.saving import Saveable

if TYPE_CHECKING:
    from numpy.random import Generator

MOST_FEATURES = 4096
FIXED_COLUMNS = 256  # the fewest for a model that cannot grow, so that later features fit
MOST_FIELDS = 50  # more names are a vocabulary, in which many are alike
SEQUENCES = (list, tuple, np.ndarray)
LARGEST_FEATURE = 1e30  # products of larger ones could overflow


class Contextual(Algorithm):
    """An algorithm that reads `turn.context`.

    If its state has `widen(old)`, dicts may bring new features without end: that method is called
    on a fresh state with more columns, of which the first are `old`'s.
    """

    arm_axis: ClassVar[int] = 0
    """Which axis of a context with rows runs over the arms."""

    def example_context(self, arms: int, rng: "Generator") -> Any:
        return rng.uniform(0, 0.5, 3)

    def context_shape(self, problem: Problem) -> tuple[int, ...]:
        shape = problem.context
        if shape is None:
            raise ValueError(
                f"{self.name} needs a context in every round. Give one with each choice, or "
                "simulate it on rl.Linear or on a table with feature columns."
            )
        if len(shape) == 2 and shape[self.arm_axis] != problem.arms:
            part = ("row", "column")[self.arm_axis]
            raise ValueError(
                f"{self.name} needs one {part} of the context for each of the {problem.arms:,} "
                f"arms, and it has {shape[self.arm_axis]:,}."
            )
        return shape


def uses_context(algorithm: Algorithm) -> bool:
    """An algorithm declares that it does by giving an `example_context`."""
    return type(algorithm).example_context is not Algorithm.example_context


class Features(Saveable):
    """What the contexts so far have looked like. It never changes: `read` returns its successor.

    A context is a list of numbers or a dict that all arms share, or else one for each arm: in a
    list, or by arm name. Lists keep their length. In a dict, text is a category,
    each of which gets a column of its own when it first appears; what is left out counts as 0.

    >>> features, values = Features().read({"age": 0.3, "city": "Oslo"}, arms=["a", "b"])
    >>> features, values = features.read({"city": "Lima"}, arms=["a", "b"])
    >>> features.names, values.tolist()
    (['age', 'city=Oslo', 'city=Lima'], [0.0, 0.0, 1.0])

    Args:
        grows: whether the number of columns may rise after the first context. If not, dicts are
            given spare columns from the start.
    """

    def __init__(self, grows: bool = True) -> None:
        self.grows = grows
        self.axes = 0  # 1 for shared contexts and 2 for rows; 0 before the first
        self.width = 0  # of dicts, spare columns included; 0 for lists
        self.numbers: dict[Hashable, int] = {}  # each one's column, as also for categories
        self.categories: dict[Hashable, dict[str, int]] = {}

    @property
    def names(self) -> list[str]:
        """The names of a dict's columns, in order."""
        names = {column: str(name) for name, column in self.numbers.items()}
        for name, columns in self.categories.items():
            names |= {column: f"{name}={category}" for category, column in columns.items()}
        return [names[column] for column in range(len(names))]

    def read(self, context: Any, arms: Sequence[Hashable]) -> tuple["Features", Floats]:
        """These features with any that `context` adds (else this very object), and its values."""
        rows = None
        if type(context) is not np.ndarray or context.dtype == object:
            rows = _dicts(context := _plain(context, arms))
        if rows is None:
            values = _numbers(context)
            return self._formed(values.ndim, by_name=False), values
        if isinstance(context, Mapping) and rows[0] is not context:
            rows = _in_order(context, arms)
        features = self._formed(1 if rows[0] is context else 2, by_name=True)
        if (spread := features._spread(rows)) is None:
            return features._extended(rows).read(context, arms)
        return features, spread[0] if features.axes == 1 else spread

    def _formed(self, axes: int, by_name: bool) -> "Features":
        if (axes, by_name) == (self.axes, self.width > 0):
            return self
        if self.axes:
            raise ValueError(
                f"Earlier contexts were each {_form(self.axes, self.width > 0)}, and this one is "
                f"{_form(axes, by_name)}. Keep to one form."
            )
        formed = Features(self.grows)
        formed.axes, formed.width = axes, by_name * (1 if self.grows else FIXED_COLUMNS)
        return formed

    def _spread(self, rows: Sequence[Mapping[Any, Any]]) -> Floats | None:
        """The rows in columns, or None if one of them has no column yet."""
        values = np.zeros((len(rows), self.width))
        try:
            for place, row in enumerate(rows):
                for name, value in row.items():
                    if isinstance(value, str):
                        values[place, self.categories[name][value]] = 1.0
                    else:
                        values[place, self.numbers[name]] = _number(name, value)
        except KeyError:
            return None
        return values

    def _extended(self, rows: Sequence[Mapping[Any, Any]]) -> "Features":
        heir, known = Features(self.grows), len(self.names)
        heir.numbers = dict(self.numbers)
        heir.categories = {name: dict(columns) for name, columns in self.categories.items()}
        count, most = known, MOST_FEATURES if self.grows or not known else self.width
        # Sorted, so that the order of a dict's keys makes no difference.
        for name, value in (item for row in rows for item in sorted(row.items(), key=_by_name)):
            if isinstance(value, str):
                columns: dict[Any, int] = heir.categories.setdefault(name, {})
                count += columns.setdefault(str(value), count) == count
            else:
                _number(name, value)
                count += heir.numbers.setdefault(name, count) == count
            if name in heir.numbers and name in heir.categories:
                raise ValueError(
                    f"The context's {name!r} is {value!r:.60}, but it has been given both as a "
                    "number and as text. Keep to one."
                )
            if count > most:
                raise ValueError(
                    f"The context's {name!r} = {value!r:.60} needs a new column, and all {most:,} "
                    "are taken. Each category takes one: group rare ones, and leave out ids."
                )
        self._note_misspellings({name for row in rows for name in row})
        heir.axes, heir.width = self.axes, self.width
        if not known:
            heir.width = count if self.grows else max(2 * count, FIXED_COLUMNS)
        elif count > self.width:
            heir.width = min(max(count, self.width * 4 // 3 + 1), MOST_FEATURES)
        return heir

    def _note_misspellings(self, given: set[Any]) -> None:
        """A new name is allowed, but suspect where it takes the place of one that is much alike."""
        known = self.numbers.keys() | self.categories.keys()
        if len(known) > MOST_FIELDS:
            return
        absent = {name.lower(): name for name in known - given if isinstance(name, str)}
        for name in given - known:
            for near in difflib.get_close_matches(spelled := str(name).lower(), absent, 1, 0.75):
                if re.findall(r"\d+", near) == re.findall(r"\d+", spelled):  # unlike day1 and day2
                    logging.getLogger("regretless").warning(
                        "The context's %r is a new feature. Did you mean %r?", name, absent[near]
                    )


def check_size(values: Floats, name: str) -> None:
    if (huge := np.argwhere(abs(values) > LARGEST_FEATURE)).size:
        place = huge[0].tolist()
        raise ValueError(f"{name}{place} is {values[tuple(place)]:g}. Scale features to about 1.")


def _plain(context: Any, arms: Sequence[Hashable]) -> Any:
    """A pandas row as the dict that it is, and lists by arm name in the arms' order."""
    if hasattr(context, "to_dict") and getattr(context, "ndim", 0) == 1:
        return context.to_dict() if any(isinstance(n, str) for n in context.index) else context
    parts = context.values() if isinstance(context, Mapping) else ()
    if parts and all(isinstance(part, SEQUENCES) for part in parts) and context.keys() & arms:
        return _in_order(context, arms)
    return context


def _dicts(context: Any) -> Sequence[Mapping[Any, Any]] | None:
    """The one shared dict or each arm's, or None if `context` is not made of dicts."""
    parts = list(context.values()) if isinstance(context, Mapping) else context
    if isinstance(parts, list | tuple) and parts and all(isinstance(p, Mapping) for p in parts):
        return parts
    return [context] if isinstance(context, Mapping) else None


def _in_order(by_arm: Mapping[Any, Any], arms: Sequence[Hashable]) -> list[Any]:
    for arm in by_arm.keys() - set(arms):
        raise unknown("arm", arm, arms)
    for arm in set(arms) - by_arm.keys():
        raise ValueError(f"The context has no features for the arm {arm!r}.")
    return [by_arm[arm] for arm in arms]


def _numbers(context: Any) -> Floats:
    try:
        values = np.array(context, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            "A context is a list of numbers, rows of one length, or a dict of numbers and "
            f"categories: {error}."
        ) from None
    if not 1 <= values.ndim <= 2 or not values.size:
        raise ValueError(f"A context is a list of numbers, or rows of them; not {context!r:.60}.")
    if not np.vdot(values, values) <= LARGEST_FEATURE:
        check_size(finite_array(values, "context", values.shape), "context")
    return values


def _number(name: Hashable, value: Any) -> float:
    if type(value) not in (float, int) or value != value:
        value = finite(value, f"The context's {name!r}")
    if abs(value) > LARGEST_FEATURE:
        raise ValueError(f"The context's {name!r} is {value!s:.30}. Scale features to about 1.")
    return float(value)


def _by_name(item: tuple[Any, Any]) -> tuple[bool, Any]:
    return (False, item[0]) if isinstance(item[0], int) else (True, str(item[0]))


def _form(axes: int, by_name: bool) -> str:
    return ("a dict" if by_name else "a list of numbers") + " for each arm" * (axes == 2)

"""Vowpal Wabbit's contextual-bandit logs, as the columns of an ordinary one."""

import functools
import itertools
import json
import math
import re
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regretless.files.frames import ArrayCells, spelled
from regretless.files.logs.screening import SKIP_ADVICE
from regretless.files.sheet import Sheet

# The features kept are the commonest in the first rows.
MOST_FEATURES = 32
SURVEYED_ROWS = 1000
REMEMBERED = 4096  # labels, which recur

LABEL = re.compile(r"([^\s:|]+):([^\s:|]*):([^\s:|]*)")
TEXT_LINE = re.compile(rf"\s*(shared\b[^|,]*|([^\s|,]+\s+)*{LABEL.pattern}(\s[^|]*)?)\||\s*\|\S* ")

Lines = Iterable[tuple[int, str]]


class Event(NamedTuple):
    line: int
    cells: dict[str, Any]
    features: dict[str, Any]


Parser = Callable[[Lines, Path], Iterator[Event]]


def parser_for(first_line: str, suffix: str) -> Parser | None:
    if first_line.lstrip().startswith("{"):
        is_dsjson = '"_label_' in first_line or ('"EventId"' in first_line and '"a"' in first_line)
        return dsjson_events if is_dsjson or suffix == ".dsjson" else None
    return text_events if suffix == ".vw" or TEXT_LINE.match(first_line) else None


def as_sheet(events: Iterator[Event], path: Path) -> Sheet:
    """Events are packed a block at a time, since as Python objects they take ten times the room."""
    block = list(itertools.islice(events, SURVEYED_ROWS))
    uses = Counter(name for event in block for name in event.features)
    features = [name for name, _ in uses.most_common(MOST_FEATURES)]
    words = {
        name for event in block for name, value in event.features.items() if type(value) is str
    }
    parts: dict[str, list[NDArray[Any]]] = {"arm": [], "cost": [], "probability": []}
    lines = array("q")
    while block:
        numbers, cells, contexts = zip(*block, strict=True)
        for name in dict.fromkeys(itertools.chain(parts, *cells)):
            if name[0] != "|":
                absent = 0.0 if name.startswith("p_") else None
                if name not in parts:
                    parts[name] = [np.full(len(lines), absent)] if lines else []
                parts[name].append(_packed([row.get(name, absent) for row in cells]))
        for name in features:
            absent = None if name in words else 0.0  # to Vowpal Wabbit, a number left out is 0
            column = _packed([row.get(name, absent) for row in contexts])
            parts.setdefault(f"|{name}", []).append(column)
        lines.extend(numbers)
        block = list(itertools.islice(events, SURVEYED_ROWS))
    columns = {name: np.concatenate(parts.pop(name) or [np.empty(0)]) for name in list(parts)}
    return Sheet(ArrayCells(columns, lambda row: f"line {lines[row]}"), str(path))


def _packed(values: list[Any]) -> NDArray[Any]:
    if not {*map(type, values)} <= {float, int}:
        return np.fromiter(values, object, len(values))
    numbers = np.array(values)
    return numbers.astype(np.uint8) if ((numbers == 0) | (numbers == 1)).all() else numbers


def text_events(lines: Lines, path: Path) -> Iterator[Event]:
    """`action:cost:probability | features`: one line a decision, or one line an action."""
    lines = iter(lines)
    head = list(itertools.islice(lines, SURVEYED_ROWS))
    lines = itertools.chain(head, lines)
    first = next(_blocks(head), [])
    has_shared = any(line.lstrip().startswith("shared") for _, line in first)
    if not has_shared and not 1 == sum(bool(_label(line)) for _, line in first) < len(first):
        yield from (_text_event(number, line, path) for number, line in lines if line.strip())
        return
    for block in _blocks(lines):
        start = block[0][0]
        shared = block.pop(0)[1] if block[0][1].lstrip().startswith("shared") else ""
        chosen = [at for at, (_, line) in enumerate(block) if _label(line)]
        if len(chosen) != 1:
            yield Event(start, {}, {})
            continue
        event = _text_event(*block[chosen[0]], path)
        yield Event(event.line, event.cells | {"arm": str(chosen[0] + 1)}, _words(shared))


def _blocks(lines: Lines) -> Iterator[list[tuple[int, str]]]:
    runs = itertools.groupby(lines, lambda numbered: bool(numbered[1].strip()))
    return (list(block) for is_filled, block in runs if is_filled)


def _label(line: str) -> re.Match[str] | None:
    return LABEL.search(line.partition("|")[0])


def _text_event(number: int, line: str, path: Path) -> Event:
    if "|" not in line:
        raise ValueError(
            f"Line {number} of {path} is not 'action:cost:probability | features'. "
            f"The file may be cut off. {SKIP_ADVICE}"
        )
    return Event(number, _label_cells(line.partition("|")[0]), _words(line))


@functools.lru_cache(REMEMBERED)
def _label_cells(head: str) -> dict[str, Any]:
    if not (label := LABEL.search(head)):
        return {}
    arm, cost, probability = label.groups()
    return {"arm": sys.intern(arm), "cost": _cell(cost), "probability": _cell(probability)}


def _cell(text: str) -> float | str:
    """What is not a number stays text, to be refused by its place."""
    return text if (number := _number(text)) is None else number


def _words(line: str) -> dict[str, Any]:
    features: dict[str, Any] = {}
    for section in line.split("|")[1:]:
        words, prefix = section.split(), ""
        if section[:1].strip():
            prefix = words.pop(0).partition(":")[0] + "^"
        for word in words:
            name, _, value = word.partition(":")
            features[prefix + name] = _number(value) if value else 1.0
    return features


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def dsjson_events(lines: Lines, path: Path) -> Iterator[Event]:
    """One JSON decision a line: the actions `a`, their probabilities `p`, and the context `c`."""
    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            offered = dict(zip(record.get("a", ()), record.get("p", ()), strict=True))
            features = dict(_flattened(record.get("c"), ""))
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise ValueError(
                f"Line {number} of {path} is not one whole dsjson decision. "
                f"The file may be cut off. {SKIP_ADVICE}"
            ) from None
        cells = {
            "arm": record.get("_label_Action"),
            # A decision that was never acted on is marked so, and has no outcome.
            "cost": None if record.get("_skipLearn") else record.get("_label_cost"),
            "probability": record.get("_label_probability"),
            **{f"p_{spelled(action)}": chance for action, chance in offered.items()},
        }
        cells |= {
            name: record[key]
            for name, key in (("id", "EventId"), ("time", "Timestamp"))
            if key in record
        }
        yield Event(number, cells, features)


def _flattened(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The context's features. Keys that start with _ are not features, or belong to an action."""
    if isinstance(value, dict):
        for key, item in value.items():
            if not key.startswith("_"):
                yield from _flattened(item, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _flattened(item, name if isinstance(item, dict) else f"{name}.{at}")
    elif name:
        yield name, value

"""A decision's context as the log keeps it, which is JSON, and as an export shows it."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.base.checks import listed
from regretless.live.limits import LONGEST_CONTEXT, MOST_EXPORTED_FEATURES


def context_text(context: Any) -> str:
    try:
        text = json.dumps(context, separators=(",", ":"), ensure_ascii=False, default=_plain)
        text.encode()  # half a surrogate pair would stop every later export
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"A context holds numbers and text, in lists or dicts: {error}.") from None
    if len(text) > LONGEST_CONTEXT:
        raise ValueError(
            f"A context may take {LONGEST_CONTEXT:,} characters as JSON, not {len(text):,}."
        )
    return text


def feature_columns(contexts: Sequence[str | None]) -> dict[str, NDArray[Any]]:
    """A column for each feature. A number that a context leaves out counts as 0."""
    cells: dict[str, tuple[list[int], list[Any]]] = {}
    for row, text in enumerate(contexts):
        for name, value in _flattened("x", json.loads(text)) if text else ():
            rows, values = cells.setdefault(name, ([], []))
            rows.append(row)
            values.append(value)
    if len(cells) > MOST_EXPORTED_FEATURES:
        uses = Counter({name: len(rows) for name, (rows, _) in cells.items()})
        rare = [name for name, _ in uses.most_common()[MOST_EXPORTED_FEATURES:]]
        logging.getLogger("regretless").warning("Left out the rarest features: %s.", listed(rare))
        for name in rare:
            del cells[name]
    columns = {}
    for name, (rows, values) in cells.items():
        is_text = any(isinstance(value, str) for value in values)
        columns[name] = np.full(len(contexts), None if is_text else 0.0)
        columns[name][rows] = values
    return columns


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield name, value
        return
    for place, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _flattened(f"{name}_{place}", part)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r:.60} is neither")

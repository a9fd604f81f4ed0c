"""Continuing a saved combiner on a table that may repeat rows it has already learned."""

import copy
import zlib
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import listed
from regretless.sequential.combining.combiner import Combiner
from regretless.sequential.combining.inputs import Inputs
from regretless.sequential.roles import Role, is_whole


def continued(saved: Combiner, inputs: Inputs, settings: dict[str, Any]) -> tuple[Combiner, Floats]:
    """A copy of `saved` that knows every expert, and the forecasts in its order of experts."""
    for key, value in settings.items():
        if value != (kept := getattr(saved, key)):
            raise ValueError(
                f"The saved state has {key} {getattr(kept, 'name', kept)}, and cannot continue "
                f"with {getattr(value, 'name', value)}. Leave that setting out, or start afresh."
            )
    combiner = copy.copy(saved)
    find = inputs.series.sheet.find if inputs.series else None
    position = {
        find(str(name)) if find else name: position for position, name in enumerate(saved.experts)
    }
    new = [name for name in inputs.experts if name not in position]
    if len(new) == len(inputs.experts):
        raise ValueError(
            f"The saved state is for other experts ({listed(saved.experts)}) than these "
            f"({listed(new)})."
        )
    combiner.add_experts(new)
    position.update({name: len(saved.experts) + number for number, name in enumerate(new)})
    table = np.full((len(inputs.table), len(combiner.experts)), np.nan)
    table[:, [position[name] for name in inputs.experts]] = inputs.table
    return combiner, table


def rows_already_learned(bookmark: dict[str, Any], inputs: Inputs, table: Floats) -> int:
    """Those up to the last date learned; without dates, a repeat of the whole last table."""
    keys = inputs.series.timeline.keys if inputs.series else []
    if (order := bookmark.get("order")) and inputs.series and len(keys) != len(order):
        raise ValueError(
            f"The saved state tells old rows from new ones by {listed(order)}, so it could learn "
            "a row twice from this table. Order the rows by the same columns, or start afresh."
        )
    if keys and len(keys) == len(bookmark.get("last", ())):
        is_old = np.ones(len(table), bool)
        for key, last in zip(keys[::-1], bookmark["last"][::-1], strict=True):
            is_old = (key < last) | ((key == last) & is_old)
        return int(is_old.sum())
    rows, experts, digest = bookmark.get("table", (0, 0, 0))
    outcomes = inputs.outcomes[:rows]
    if not 0 < rows <= len(table) or digest != _digest(outcomes, table[rows - 1, :experts]):
        return 0
    may_be_chance = is_whole(outcomes) and (outcomes == outcomes[0]).all()
    return 0 if may_be_chance else int(rows)


def bookmark_after(rows: int, inputs: Inputs, table: Floats) -> dict[str, Any]:
    """What to remember once the first `rows` are learned."""
    digest = _digest(inputs.outcomes[:rows], table[rows - 1])
    bookmark: dict[str, Any] = {"table": [rows, table.shape[1], digest]}
    if series := inputs.series:
        bookmark["outcome"] = inputs.outcome_column
        bookmark["order"] = series.timeline.columns
        bookmark["last"] = [float(key[rows - 1]) for key in series.timeline.keys]
        left_out = series.left_out.items()
        bookmark["ignored"] = [name for name, role in left_out if role != Role.EMPTY.value]
    return bookmark


def _digest(outcomes: Floats, last_forecasts: Floats) -> int:
    numbers = np.concatenate([outcomes, last_forecasts])
    return zlib.crc32(np.where(np.isnan(numbers), np.inf, numbers).astype("<f8").data)

"""An experiment as a decision log: a row for each decision, with the reward that counts."""

import json
import logging
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.live.clerk import PAGE, Clerk
from regretless.live.contexts import Layout
from regretless.live.events import decision_id

Columns = dict[str, NDArray[Any]]


def decision_log(clerk: Clerk, include_open: bool) -> Columns:
    closed = clerk.close_windows()
    with clerk.current() as replica:
        arms, layout = [tally.name for tally in replica.arms], replica.layout or Layout()
        last, decisions = replica.step if include_open else closed, replica.decisions
    pages = defaultdict(list)
    with clerk.store.reading(clerk.number) as session:
        for first in range(1, last + 2, PAGE):
            rows = session.to_export(first, min(first + PAGE - 1, last))
            for name, values in _columns(rows, arms, layout, clerk.plan.default_reward).items():
                pages[name].append(values)
    log = {name: np.concatenate(pages.pop(name)) for name in list(pages)}
    if left_out := decisions - len(log["id"]):
        logging.getLogger("regretless").warning(
            f"Left out {left_out:,} open decisions, whose rewards may still come. "
            "To have them too, pass --include-open (include_open=True in Python)."
        )
    return log


def _columns(rows: list[Any], arms: list[Any], layout: Layout, default: float) -> Columns:
    steps, tokens, times, keys, played, chances, contexts, rewards, late = (
        zip(*rows, strict=True) if rows else [()] * 9
    )
    padded = b"".join(row.ljust(8 * len(arms), b"\0") for row in chances)
    distributions = np.frombuffer(padded, "<f8").reshape(-1, len(arms))
    numbers, earned = np.array(played, np.int64), np.array(rewards, np.float64)
    return {
        "id": np.array(list(map(decision_id, steps, tokens)), object),
        "time": np.round(np.array(times) * 1e6).astype("datetime64[us]"),
        "arm": np.array(arms, object)[numbers],
        "probability": distributions[np.arange(len(rows)), numbers],
        "reward": np.where(np.isnan(earned), default, earned),
        **{f"p_{arm}": column for arm, column in zip(arms, distributions.T, strict=True)},
        "late_reward": np.array(late, np.float64),
        "key": np.array(keys, object),
        **_features(contexts, layout),
    }


def _features(contexts: Any, layout: Layout) -> Columns:
    if not layout.shape:
        return {}
    given = json.loads(f"[{','.join(contexts)}]")
    values = [list(context.values()) for context in given] if layout.names else given
    names = layout.names or ["_".join(map(str, place)) for place in np.ndindex(layout.shape)]
    table = np.array(values, np.float64).reshape(-1, len(names))
    return {f"x_{name}": column for name, column in zip(names, table.T, strict=True)}

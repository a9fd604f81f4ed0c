"""An experiment as a decision log: a row for each decision, with the reward that counts."""

import logging
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.live.clerk import PAGE, Clerk
from regretless.live.contexts import feature_columns
from regretless.live.events import decision_id

Columns = dict[str, NDArray[Any]]


def decision_log(clerk: Clerk, include_open: bool) -> Columns:
    closed = clerk.close_windows()
    with clerk.current() as replica:
        arms = [tally.name for tally in replica.arms]
        last, decisions = replica.step if include_open else closed, replica.decisions
    pages = defaultdict(list)
    with clerk.store.reading(clerk.number) as session:
        for first in range(1, last + 2, PAGE):
            rows = session.to_export(first, min(first + PAGE - 1, last))
            for name, values in _columns(rows, arms, clerk.plan.default_reward).items():
                pages[name].append(values)
    log = {name: np.concatenate(pages.pop(name)) for name in list(pages)}
    log |= feature_columns(log.pop("context").tolist())
    if left_out := decisions - len(log["id"]):
        logging.getLogger("regretless").warning(
            f"Open decisions, whose rewards may still come, are left out: {left_out:,}. "
            "To have them too, pass --include-open (include_open=True in Python)."
        )
    return log


def _columns(rows: list[Any], arms: list[Any], default: float) -> Columns:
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
        "context": np.array(contexts, object),
    }

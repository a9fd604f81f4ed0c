"""An experiment as a decision log: a row for each decision, with the reward that counts."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.live.clerk import PAGE, Clerk
from regretless.live.contexts import feature_columns
from regretless.live.events import decision_id
from regretless.live.limits import DEFAULT_ALPHA
from regretless.live.plan import Arm, ExperimentPlan, spelled

Columns = dict[str, NDArray[Any]]


def decision_log(clerk: Clerk, include_open: bool) -> Columns:
    closed = clerk.close_windows()
    with clerk.current() as replica:
        arms = [tally.name for tally in replica.arms]
        retired, decisions = replica.retired, replica.decisions
        last = replica.step if include_open else closed
    pages = defaultdict(list)
    with clerk.store.reading(clerk.number) as session:
        for first in range(1, last + 2, PAGE):
            rows = session.to_export(first, min(first + PAGE - 1, last))
            for name, values in _columns(rows, arms, clerk.plan.default_reward).items():
                pages[name].append(values)
    log = {name: np.concatenate(pages.pop(name)) for name in list(pages)}
    log |= feature_columns(log.pop("context").tolist())
    matured = np.searchsorted(log.pop("step"), closed, "right")
    for notice in [
        *_on_rewards(clerk.plan, log, decisions - int(matured), include_open),
        *_on_the_verdict(clerk.plan, len(arms), retired),
    ]:
        logging.getLogger("regretless").warning(notice)
    return log


def _on_rewards(
    plan: ExperimentPlan, log: Columns, still_open: int, include_open: bool
) -> Iterator[str]:
    window = f"reward window of {spelled(plan.reward_window)}"
    if still_open and include_open:
        yield (
            f"Decisions still within their {window}: {still_open:,}. Their rewards may yet come, "
            "so a verdict on this log can favor the arm whose rewards come soonest."
        )
    elif still_open:
        yield (
            f"Decisions still within their {window} are left out: {still_open:,}. "
            "To have them too, pass --include-open (include_open=True in Python)."
        )
    if late := np.isfinite(log["late_reward"]).sum():
        yield (
            f"Decisions with a reward that missed the {window}: {late:,}. "
            "It is in the column late_reward, and does not count."
        )


def _on_the_verdict(plan: ExperimentPlan, arms: int, retired: list[Arm]) -> Iterator[str]:
    """A log has no place for these settings."""
    options = []
    if plan.reward_range != (0, 1):
        options += ["--reward-range", ",".join(f"{end:.15g}" for end in plan.reward_range)]
    if plan.alpha != DEFAULT_ALPHA:
        options += ["--alpha", str(plan.alpha)]
    if plan.max_arms != arms:
        options += ["--max-arms", str(plan.max_arms)]
    for arm in retired:
        options += ["--retired", str(arm)]
    if options:
        yield f"For the same verdict as the report's, give verdict: {shlex.join(options)}"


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
        "step": np.array(steps, np.int64),
        "context": np.array(contexts, object),
    }

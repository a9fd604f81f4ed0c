"""The verdict on a whole log."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import value_range
from regretless.files.logs import Log, read_log
from regretless.files.logs.chances import sum_tolerance
from regretless.inference import faults
from regretless.inference.referee import Referee
from regretless.inference.ruling import Verdict

MOST_SNAPSHOTS = 200
SNAPSHOT_BOUNDS = 100_000  # in all, so that many arms get fewer snapshots
BATCH_CELLS = 1 << 18


def verdict(
    log: Any,
    *,
    split: Mapping[Any, float] | str | None = None,
    reward_range: tuple[float, float] | None = None,
    alpha: float = 0.05,
    max_arms: int | None = None,
    retired: Iterable[Any] = (),
    **reading: Any,
) -> Verdict:
    """Name the winner of an experiment, or say that there is none yet.

    The chance of ever naming a false winner is at most `alpha`, however often you ask as the log
    grows, even if the assignment adapts and the rates drift. `Referee` does the same one decision
    at a time. A log whose assignments contradict its probabilities is refused.

    Args:
        log: A path, a data frame or a dict of columns. It needs every arm's probability: in
            columns `p_ARM`, as a `split`, or implied by `probability` where there are two arms or
            each arm's never changes.
        split: Each arm's fixed probability, for a log that records none.
        reward_range: The lowest and highest possible reward; 0 and 1 if not given.
        alpha: The chance of ever being wrong. Fix it before you first look.
        max_arms: The most arms that there will ever be, if more may yet be added.
        retired: Arms that are out of the contest, which a winner need not beat.
        **reading: Further options of `read_log`.

    >>> log = {"arm": ["a", "b"] * 20, "reward": [0, 1] * 20}
    >>> verdict(log, split={"a": 0.5, "b": 0.5}).winner
    'b'
    """
    decisions = read_log(log, split=split, **reading)
    if len(decisions.arms) < 2:
        raise ValueError(
            f"A verdict needs two arms or more, and the log has only {decisions.arms[0]!r}. "
            "Name the others in a split."
        )
    ends = decisions.usual_range if reward_range is None else value_range(reward_range)
    decisions.check_rewards(*ends)
    if fault := faults.return_visits(decisions) or faults.sorted_by_reward(decisions):
        raise ValueError(fault)
    referee = Referee(decisions.arms, alpha, ends, max_arms)
    chances = _every_chance(decisions)
    is_one = isinstance(retired, str) or not isinstance(retired, Iterable)
    # An arm stays a rival for as long as it could be played.
    retirements = {
        index: _last_offer(decisions, index)
        for index in map(decisions.index, [retired] if is_one else retired)
    }

    count, arms = len(decisions), len(decisions.arms)
    snapshots = np.clip(SNAPSHOT_BOUNDS // arms**2, 2, MOST_SNAPSHOTS)
    looks = set(np.ceil(np.linspace(0, count, snapshots + 1)).astype(int).tolist())
    history = []
    for start, stop in itertools.pairwise(
        sorted({*looks, *retirements.values(), *range(0, count, BATCH_CELLS // arms)})
    ):
        rows = slice(start, stop)
        referee.observe_many(
            decisions.played[rows],
            decisions.reward[rows],
            chances(rows),
            lambda row, start=start: decisions.place(start + row),  # type: ignore[misc]
        )
        if referee.contradiction:
            raise ValueError(
                f"The assignments contradict their probabilities. {referee.contradiction}. "
                "Either the log is sorted by arm, and needs its real order or a time column "
                "(--time), or the split is broken: traffic was not divided as stated, or rows are "
                "missing."
            )
        for index in (index for index, row in retirements.items() if row == stop):
            referee.retire(decisions.arms[index])
        if stop in looks:
            history.append((stop, referee.lower_bounds()))

    result = referee.verdict()
    notes = [
        f"Arm {arm} has probability 0 at the end of the log. If it is out for good, say so with "
        "--retired, and a winner need not beat it."
        for index, arm in enumerate(decisions.arms)
        if not (chances(slice(-1, None))[0, index] or index in retirements or result.winner)
    ]
    return dataclasses.replace(
        result, history=history, notes=[*decisions.notes, *notes], skipped=decisions.skipped
    )


def _every_chance(log: Log) -> Callable[[slice], Floats]:
    """What gives every arm's probability at some rows."""
    if log.chances:
        return log.chance_matrix

    def implied(rows: slice) -> Floats:
        own, is_first = log.probability[rows], log.played[rows] == 0
        return np.column_stack([np.where(is_first, own, 1 - own), np.where(is_first, 1 - own, own)])

    if len(log.arms) == 2:
        return implied
    fixed = np.zeros(len(log.arms))
    fixed[log.played] = log.probability
    is_fixed = np.array_equal(fixed[log.played], log.probability)
    if is_fixed and abs(fixed.sum() - 1) <= sum_tolerance(len(fixed)):
        return lambda rows: np.tile(fixed, (len(log.played[rows]), 1))
    raise ValueError(
        f"A verdict on {len(log.arms)} arms needs every arm's probability at each decision, "
        f"and this log has only that of the arm played. Add the columns p_{log.arms[0]}, "
        f"p_{log.arms[1]} and so on or, if the split was fixed, give it with --split."
    )


def _last_offer(log: Log, arm: int) -> int:
    offered = np.flatnonzero(log.chances[arm]) if log.chances else [len(log) - 1]
    return int(offered[-1]) + 1 if len(offered) else 1

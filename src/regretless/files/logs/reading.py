"""Finding the parts of a decision log among a table's columns, and checking them."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Ints
from regretless.base.checks import listed, unknown
from regretless.files.logs import chances as every_arm
from regretless.files.logs.log import Log
from regretless.files.logs.ordering import time_order
from regretless.files.logs.screening import Screen
from regretless.files.logs.sources import open_log
from regretless.files.sheet import Sheet

# The names that each part goes by, ours first. The Open Bandit Dataset's are among them.
ROLES = {
    "arm": ("arm", "action", "variant", "item_id"),
    "probability": ("probability", "propensity_score", "propensity", "pscore"),
    "reward": ("reward", "click", "clicked", "conversion", "converted"),
    "cost": ("cost", "loss"),
    "time": ("time", "timestamp"),
    "id": ("id", "decision_id", "event_id"),
    "key": ("key",),
}
# Such a column is most likely known only after the decision, so it is no feature unless named.
OUTCOME = re.compile(
    r"(?!\||x_).*(reward|outcome)|(click(s|ed)?|convert(ed)?|conversions?|revenue|cost|loss)$", re.I
)


def read_log(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    split: Mapping[Any, float] | str | None = None,
    skip_bad_rows: bool = False,
    day_first: bool | None = None,
) -> Log:
    """Read and check a log of decisions, once, for `evaluate` or `verdict` to use many times.

    A log has the columns `arm`, `probability` and `reward`. It may have `id`, `time`, `key`,
    every arm's probability as `p_ARM`, and features. Rows are put in time order. The Open Bandit
    Dataset's columns and Vowpal Wabbit's text and dsjson are recognized. Costs are negated once,
    here, and are rewards from then on.

    Args:
        source: A path, a data frame or a dict of columns.
        columns: Other names for `arm`, `probability`, `reward` or `cost`, `time`, `id` and `key`,
            such as `{"reward": "bought"}`.
        split: Each arm's fixed probability, for a log that records none.
        skip_bad_rows: Leave out and count rows with a missing value, an impossible probability
            or a repeated id, and a cut-off last line. Otherwise they are refused.
        day_first: How to read a date such as 01/02/2024, where the log does not settle it.
    """
    if isinstance(source, Log):
        if columns or split or skip_bad_rows or day_first is not None:
            raise ValueError("This log has been read already. Give these options to read_log.")
        return source
    columns = columns or {}
    parts = {name.casefold() for name in itertools.chain(columns.values(), *ROLES.values())}
    sheet, offers_vary, is_cut_off, on_disk = open_log(
        source, skip_bad_rows, lambda name: not (name.casefold() in parts or name[:2] == "p_")
    )
    named = _find_columns(sheet, columns)
    if not sheet.rows:
        raise ValueError(f"{sheet.origin or 'The log'} has no decisions.")
    screen = Screen(sheet, skip_bad_rows)
    if is_cut_off:
        screen.counts["a cut-off last line"] = 1

    played, logged = sheet.labels(named["arm"])
    screen.reject(played < 0, named["arm"], "no arm")
    from_costs = "cost" in named
    if from_costs:
        named["reward"] = named.pop("cost")
    reward = screen.numbers(named["reward"], "cost" if from_costs else "reward")
    arms, played, probability, chances, chance_columns = every_arm.read(
        screen, named, logged, played, split
    )
    rows, notes = time_order(screen, named, "time" not in columns, day_first)
    if "id" in named:
        screen.repeats(named["id"], rows)
    rows = _good_rows(screen, rows)

    def kept(values: NDArray[Any]) -> NDArray[Any]:
        if rows is None:
            return values
        return values[: len(rows)] if values.strides == (0,) else values[rows]

    used = {*named.values(), *chance_columns}
    outcomes = [name for name in sheet.names if name not in used and OUTCOME.match(name)]
    if outcomes and not (sheet.find("reward") or {"reward", "cost"} & {*columns}):
        if from_costs:
            raise ValueError(
                f"Either {named['reward']!r} or {outcomes[0]!r} could be what the arms are judged "
                "by. Say which with --cost or --reward (columns= in Python)."
            )
        notes.append(f"The reward is {named['reward']!r}. For {outcomes[0]!r}, use --reward.")
    if from_costs:
        notes.append("The log holds costs. Shown are rewards: minus the cost, so higher is better.")
    if screen.counts:
        faults = ", ".join(f"{count:,} with {fault}" for fault, count in screen.counts.items())
        notes.append(f"Rows skipped: {faults}. If they are not typical, the result is biased.")
    return Log(
        arms=arms,
        played=kept(played),
        probability=kept(probability),
        reward=kept(0.0 - reward if from_costs else reward),
        chances=chances and [kept(column) for column in chances],
        features=[name for name in sheet.names if name not in used and name not in outcomes],
        from_costs=from_costs,
        offers_vary=offers_vary and chances is not None,
        skipped=sum(screen.counts.values()),
        notes=notes,
        sheet=sheet,
        on_disk=on_disk,
        source_rows=rows,
        columns=named,
    )


def _find_columns(sheet: Sheet, given: Mapping[str, str]) -> dict[str, str]:
    for role in given:
        if role not in ROLES:
            raise unknown("part of a log", role, ROLES)
    if "reward" in given and "cost" in given:
        raise ValueError("Name a column of rewards or one of costs, not both.")
    named = {role: sheet.column(name) for role, name in given.items()}
    for role, names in ROLES.items():
        is_settled = role in named or (role in ("reward", "cost") and {"reward", "cost"} & {*named})
        if not is_settled and (found := sheet.find(*names)) and found not in named.values():
            named[role] = found
    for role in ("arm", "reward"):
        if role not in named and (role == "arm" or "cost" not in named):
            raise ValueError(
                f"{sheet.origin or 'The log'} has no column {role!r}. Its columns are: "
                f"{listed(sheet.names)}. Name the right one with --{role} (columns= in Python)."
            )
    return named


def _good_rows(screen: Screen, order: Ints | None) -> Ints | None:
    if screen.bad.all():
        raise ValueError(f"Every row of the log is bad: there is {listed(screen.counts)}.")
    if order is not None:
        return order[~screen.bad[order]]
    return np.flatnonzero(~screen.bad) if screen.bad.any() else None

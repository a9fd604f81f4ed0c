"""What users may give as a policy."""

import numbers
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.bandit import Bandit
from regretless.bandits.contract import Algorithm
from regretless.bandits.naming import as_algorithm
from regretless.bandits.uniform import Uniform
from regretless.base.checks import finite_array, listed
from regretless.base.saving import loads
from regretless.base.settings import import_named
from regretless.files.cells import Labels
from regretless.files.frames import spelled
from regretless.files.logs import Log
from regretless.files.sheet import read_sheet
from regretless.files.text import existing
from regretless.inference import targets
from regretless.inference.replay import replay
from regretless.inference.targets import Target

MOST_POLICIES = 50


class Setting(NamedTuple):
    """What a policy is judged in."""

    log: Log
    arms: int  # the log's, and any that it lacks
    features: Sequence[str]
    reward_range: tuple[float, float]
    seed: int


def as_targets(given: Any, setting: Setting) -> list[Target]:
    """One policy, a list of them, or a dict of them by name."""
    if isinstance(given, Mapping) and not _is_by_arm(given, setting.log):
        named = list(given.items())
    elif isinstance(given, list | tuple) and not _is_by_row(given, setting.log):
        named = [(None, policy) for policy in given]
    else:
        named = [(None, given)]
    if not 1 <= len(named) <= MOST_POLICIES:
        raise ValueError(f"Give from 1 to {MOST_POLICIES} policies, not {len(named):,}.")
    found: dict[str, Target] = {}
    for position, (name, policy) in enumerate(named, 1):
        target = _as_target(policy, setting)
        label = target.name if name is None else str(name)
        label += f" ({position})" * (label in found)
        found[label] = target._replace(name=label)
    return list(found.values())


def _is_by_arm(given: Mapping[Any, Any], log: Log) -> bool:
    """Whether a dict is one policy, with a share or a column of shares for each arm."""
    if all(isinstance(value, numbers.Real) for value in given.values()):
        return True
    return {*map(spelled, given)} >= {*log.arms} and all(
        np.shape(value) == (log.sheet.rows,) for value in given.values()
    )


def _is_by_row(given: Sequence[Any], log: Log) -> bool:
    """Whether a list is one policy's values, and not several policies."""
    is_long = len(given) == log.sheet.rows > MOST_POLICIES
    return is_long or any(isinstance(item, float) for item in given)


def _as_target(policy: Any, setting: Setting) -> Target:
    log = setting.log
    match policy:
        case str():
            return _spelled_target(policy, setting)
        case Path():
            learner = loads(existing(policy).read_bytes())
            if not isinstance(learner, Bandit):
                raise ValueError(f"{policy} holds a {type(learner).__name__}, not a saved Bandit.")
            return _frozen(learner, setting)._replace(name=policy.name)
        case int() | np.integer():
            return _one_arm(spelled(policy), log)
        case Mapping() if any(map(np.ndim, policy.values())):
            return _table_target(policy, log)
        case Mapping():
            return _as_mix(policy, log)
        case Bandit():
            return _frozen(policy, setting)
        case Algorithm() if type(policy) is Uniform:
            return targets.uniform(log, setting.arms)
        case Algorithm() | type():
            return replay(as_algorithm(policy), *setting)
    if callable(policy):
        name = getattr(policy, "__name__", type(policy).__name__).strip("<>")
        return targets.from_function(name, log, setting.features, policy)
    return _array_target(policy, log)


def _as_mix(mix: Mapping[Any, float], log: Log) -> Target:
    return targets.fixed(",".join(f"{arm}={share}" for arm, share in mix.items()), log, mix)


def _one_arm(arm: str, log: Log) -> Target:
    return targets.fixed(f"always {arm}", log, {arm: 1})


def _spelled_target(text: str, setting: Setting) -> Target:
    log = setting.log
    kind, colon, rest = text.partition(":")
    match kind if colon else None, text:
        case None, "uniform":
            return targets.uniform(log, setting.arms)
        case None, "logged":
            return targets.logged()
        case None, "available":
            return targets.available(log)
        case _ if text in log.arms:
            return _one_arm(text, log)
        case "arm", _:
            return _one_arm(rest, log)
        case "column", _:
            return targets.from_column(log, rest)
        case "columns", _:
            return targets.from_columns(log, rest)
        case "choice", _:
            return targets.from_choices(log, rest)
        case "function", _:
            if "." not in rest or not callable(function := import_named(rest)):
                raise ValueError(f"{rest!r} is not a function. Write function:my_file.my_policy.")
            return _as_target(function, setting)
        case _ if text.lower().endswith(".json"):
            return _as_target(Path(text), setting)
        case _ if re.match(r"[^:=]+=", text):
            return targets.fixed(text, log, text)
        case _ if text in log.sheet.names:
            return _column_target(text, log)
    try:
        algorithm = as_algorithm(text)
    except ValueError as error:
        raise ValueError(
            f"The policy {text!r} is not one of the log's arms ({listed(log.arms)}) or columns, "
            f"nor uniform, logged or an algorithm. {error}"
        ) from None
    return _as_target(algorithm, setting)


def _column_target(column: str, log: Log) -> Target:
    if log.sheet.kind(column) == "text" or (values := log.numbers(column)).max() > 1:
        return targets.from_choices(log, column)
    if {"0", "1"} <= {*log.arms} and np.isin(values, (0, 1)).all():
        raise ValueError(
            f"The column {column!r} could hold arms or probabilities. "
            f"Say which, as choice:{column} or column:{column}."
        )
    return targets.from_column(log, column)


def _frozen(bandit: Bandit, setting: Setting) -> Target:
    """A learner as it stands, which learns nothing from the log."""
    name, log, known = f"saved {bandit.algorithm.name}", setting.log, bandit.features
    if known is None:
        return targets.fixed(name, log, dict(zip(bandit.arms, bandit.probabilities(), strict=True)))
    # A learner that was given dicts gets the features that it knows, and any other gets a list.
    names = {
        log.sheet.find(f"x_{key}") or log.sheet.column(str(key)): key  # an export writes x_NAME
        for key in (*known.numbers, *known.categories)
    }

    def ask(row: dict[str, Any]) -> dict[Any, float]:
        context: Any = list(row.values())
        if names:
            given = {names[column]: cell for column, cell in row.items() if spelled(cell)}
            context = given | {key: spelled(given[key]) for key in given.keys() & known.categories}
        return dict(zip(bandit.arms, bandit.probabilities(context), strict=True))

    return targets.from_function(name, log, list(names) or setting.features, ask)


def _table_target(policy: Any, log: Log) -> Target:
    """From a frame or a dict with a column for each arm, which goes by name and not by place."""
    table = read_sheet(policy)
    if table.rows != log.sheet.rows:
        raise ValueError(f"The policy has {table.rows:,} rows, and the log {log.sheet.rows:,}.")
    if not {*table.names} & {*log.arms}:
        raise ValueError(
            f"Name the policy's columns after the arms ({listed(log.arms)}), "
            f"not {listed(table.names)}."
        )
    columns = {arm: log.ordered(table.numbers(arm)) for arm in table.names}
    return targets.of_every_arm("policy", log, columns, lambda row, _: log.place(row))


def _array_target(policy: Any, log: Log) -> Target:
    if hasattr(policy, "columns"):
        return _table_target(policy, log)
    if not np.ndim(policy):
        raise ValueError(f"{policy!r} is not a policy. Try rl.Uniform(), or the name of an arm.")
    rows, arms = log.sheet.rows, len(log.arms)
    if hasattr(policy, "items") and len(policy) != rows:  # a pandas Series, indexed by arm
        return _as_mix(dict(policy.items()), log)
    if np.shape(policy) == (rows,) and (picks := read_sheet({"": policy})).kind("") == "text":
        codes, words = picks.labels("")
        return targets.of_choices("policy", log, Labels(log.ordered(codes), words), log.place)
    if np.shape(policy) == (arms,) != (rows,):
        return targets.fixed("policy", log, dict(zip(log.arms, policy, strict=True)))
    values = log.ordered(finite_array(policy, "policy", (rows, arms)[: min(np.ndim(policy), 2)]))
    if values.ndim == 1:
        return targets.of_played_arm("policy", log, values, log.place)
    columns = dict(zip(log.arms, values.T, strict=True))
    return targets.of_every_arm("policy", log, columns, lambda row, _: log.place(row))

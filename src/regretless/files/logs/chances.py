"""A log's probabilities: of the arm that was played and, where they can be known, of every arm."""

import re
import unicodedata
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import listed, within
from regretless.files.frames import spelled
from regretless.files.logs.screening import LEAST_PROBABILITY, Screen
from regretless.files.sheet import Sheet

# Probabilities written to two decimals may each be off by this much.
ROUNDING = 0.005
MOST_ROUNDING = 0.02


class Chances(NamedTuple):
    arms: list[str]
    played: Ints
    probability: Floats
    by_arm: list[Floats] | None
    columns: list[str]


def sum_tolerance(arms: int) -> float:
    return min(ROUNDING * arms, MOST_ROUNDING) + 1e-9


def shares(given: object, name: str) -> dict[str, float]:
    """Probabilities by arm, from a dict or text of fractions or percentages."""
    given = _parsed(given) if isinstance(given, str) else given
    if not isinstance(given, Mapping) or not given:
        raise ValueError(f"{name} must give shares by arm, as {{'a': 0.5, 'b': 0.5}} does.")
    values = {
        spelled(arm): within(share, f"{name}'s share of {arm}", 0) for arm, share in given.items()
    }
    total = sum(values.values())
    if min(abs(total - 1), abs(total / 100 - 1)) > sum_tolerance(len(values)):
        raise ValueError(f"{name}'s shares must sum to 1, not {total:g}.")
    return {arm: share / total for arm, share in values.items()}


def _parsed(text: str) -> dict[str, float]:
    """From "a=0.2,b=0.8", in which a share may also be written 20% or 1/5."""
    pairs = [part.rpartition("=") for part in text.split(",")]
    try:
        by_arm = {
            arm.strip(): float(Fraction(share.strip().rstrip("%"))) for arm, _, share in pairs
        }
    except (ValueError, ArithmeticError):
        by_arm = {}
    if len(by_arm) < len(pairs) or "" in by_arm:
        raise ValueError(f"Give each arm's share once, as in a=0.5,b=0.5, not {text!r}.")
    return by_arm


def arm_columns(sheet: Sheet, prefix: str) -> dict[str, str]:
    """The columns named `prefix` and then an arm, by that arm."""
    pattern = re.compile(rf"\s*{re.escape(prefix.rstrip('_'))}[_\s-](.+)", re.I | re.S)
    return {found[1]: name for name in sheet.names if (found := pattern.fullmatch(name))}


def spelled_as(
    arms: list[str], columns: dict[str, str], sheet: Sheet, prefix: str
) -> dict[str, str]:
    """`columns` under the log's own spelling of each arm, since a header's case may differ."""
    respelled = {
        sheet.find(f"{prefix.rstrip('_')}_{arm}"): arm
        for arm in arms
        if columns and arm not in columns
    }
    return {arm if arm in arms else respelled.get(name, arm): name for arm, name in columns.items()}


def read(
    screen: Screen,
    named: dict[str, str],
    logged: list[str],
    codes: Ints,
    split: Mapping[Any, float] | str | None,
) -> Chances:
    sheet = screen.sheet
    stated = screen.probabilities(named["probability"], False) if "probability" in named else None
    columns = {} if split else _chance_columns(sheet, logged, named)
    if split:
        fixed = shares(split, "The split")
        by_arm = {arm: np.broadcast_to(share, sheet.rows) for arm, share in fixed.items()}
    else:
        by_arm = {arm: screen.probabilities(name, True) for arm, name in columns.items()}
        by_arm = _summing_to_one(screen, by_arm, columns, logged)
    arms = list(by_arm) or sorted(logged, key=_natural_order)
    positions = {arm: position for position, arm in enumerate(arms)}
    played = np.array([positions.get(arm, -1) for arm in logged] + [-1]).take(codes)
    screen.reject(
        played < 0,
        named["arm"],
        "an arm with no probability",
        lambda row: f"{logged[codes[row]]!r} is not among {listed(arms)}",
    )
    used = [columns[arm] for arm in by_arm if arm in columns]
    if not by_arm:
        if stated is None:
            raise ValueError(
                f"{sheet.origin or 'The log'} has no column 'probability'. Its columns are: "
                f"{listed(sheet.names)}. Name the right one with --probability, or give a fixed "
                "split such as --split a=0.5,b=0.5 (columns= or split= in Python)."
            )
        _refuse_misspellings(screen, named["arm"], arms, played, stated)
        return Chances(arms, played, stated, None, [])

    own = np.zeros(sheet.rows)
    for position, column in enumerate(by_arm.values()):
        np.copyto(own, column, where=played == position)
    screen.reject(own < LEAST_PROBABILITY, named["arm"], "an arm played with probability 0")
    if stated is not None:
        source = "the split" if split else "its arm's column"
        screen.reject(
            _differ(own, stated),
            named["probability"],
            "a probability that disagrees with its arm's",
            lambda row: f"it is {stated[row]:g}, but {source} gives {own[row]:g}",
        )
    return Chances(
        arms, played, own if split or stated is None else stated, list(by_arm.values()), used
    )


def _refuse_misspellings(
    screen: Screen, column: str, arms: list[str], played: Ints, probability: Floats
) -> None:
    """Arms may differ by a capital alone, but a real one comes up about as often as it should."""
    keys = [loosely(arm) for arm in arms]
    if len(set(keys)) == len(keys):
        return
    good = ~screen.bad
    weight = np.bincount(played[good], 1 / probability[good], len(arms))
    usual = {keys[arm]: arm for arm in weight.argsort()}
    is_slip = (weight < good.sum() / 4) & [usual[key] != arm for arm, key in enumerate(keys)]
    screen.reject(
        is_slip[played] & good,
        column,
        "a misspelled arm",
        lambda row: f"{arms[played[row]]!r} seems to mean {arms[usual[keys[played[row]]]]!r}",
    )


def loosely(label: str) -> str:
    """A label without what people vary by accident: case, width, spaces, a last period or .0."""
    return unicodedata.normalize("NFKC", label).casefold().strip().removesuffix(".0").rstrip(".")


def _differ(first: Floats, second: Floats) -> Any:
    gap = first - second
    return np.abs(gap, out=gap) > ROUNDING + 1e-9


def _chance_columns(sheet: Sheet, logged: list[str], named: dict[str, str]) -> dict[str, str]:
    columns = spelled_as(logged, arm_columns(sheet, "p"), sheet, "p")
    columns = {
        arm: name
        for arm, name in columns.items()
        if name not in named.values() and (arm in logged or _holds_probabilities(sheet, name))
    }
    return columns if any(arm in columns for arm in logged) else {}


def _holds_probabilities(sheet: Sheet, name: str) -> bool:
    if sheet.kind(name) != "number":
        return False
    values = sheet.numbers(name, missing=True)
    return not ((values < 0) | (values > 1)).any()


def _summing_to_one(
    screen: Screen, by_arm: dict[str, Floats], columns: dict[str, str], logged: list[str]
) -> dict[str, Floats]:
    if not by_arm:
        return by_arm
    if len(logged) == 2 and len(by_arm) == 1:
        [(arm, column)] = by_arm.items()
        return {arm: column, logged[logged[0] == arm]: 1 - column}
    # A column such as p_value looks like that of an arm which was never played.
    for arms in (by_arm, [arm for arm in by_arm if arm in logged], by_arm):
        total = np.full(screen.sheet.rows, -1.0)
        for arm in arms:
            total += by_arm[arm]
        wrong = np.abs(total) > sum_tolerance(len(arms))
        if wrong.mean() < 0.5:
            break
    absent = [f"p_{arm}" for arm in logged if arm not in by_arm]
    screen.reject(
        wrong,
        columns[next(iter(arms))],
        "a set of probabilities that does not sum to 1",
        lambda row: (
            f"{listed(columns[arm] for arm in arms)} sum to {total[row] + 1:g}"
            + f", and there is no column {listed(absent)}" * bool(absent)
        ),
    )
    return {arm: by_arm[arm] for arm in arms}


def _natural_order(arm: str) -> tuple[int, int, str]:
    return (0, len(arm), arm) if arm.isdecimal() else (1, 0, arm)

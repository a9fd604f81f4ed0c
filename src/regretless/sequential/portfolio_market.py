"""A table of prices or price relatives, checked and turned into relatives."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import finite_array
from regretless.sequential.series import Names, Series, read_series

# Online Newton Step and the best rebalanced portfolio each keep a matrix of assets by assets.
MAX_ASSETS = 5000
LARGEST_MOVE = 1e12
SAMPLED_ROWS = 2000
TELLING_ROWS = 20
NEAR_ONE = math.log(1.25)
OVERRULE = "add --no-check (check=False in Python)."


class Market(NamedTuple):
    """`relatives` has a row for each period: each asset's price over its previous price."""

    names: list[str]
    relatives: Floats
    series: Series | None


def read_market(
    source: Any,
    are_relatives: bool,
    check: bool,
    assets: Names | None,
    date: Names | None,
    day_first: bool | None,
) -> Market:
    noun = "relative" if are_relatives else "price"
    if isinstance(source, np.ndarray | list | tuple):
        if assets is not None or date is not None:
            raise ValueError("An array has no named columns, so assets and date do not apply.")
        series, values = None, finite_array(source, f"{noun}s", (None, None))
        names = [str(column) for column in range(values.shape[1])]
    else:
        series = read_series(source, assets, noun="assets", date=date, day_first=day_first)
        names, values = series.names, series.values

    def place(row: int, column: int) -> str:
        return series.place(row, names[column]) if series else f"{noun}s[{row}, {column}]"

    if not 1 <= len(names) <= MAX_ASSETS:
        raise ValueError(f"A portfolio takes 1 to {MAX_ASSETS:,} assets, not {len(names):,}.")
    if len(values) < (1 if are_relatives else 2):
        raise ValueError("A portfolio needs at least two rows of prices, or one of relatives.")
    _check_positive(values, noun, place)
    if check:
        _check_kind(values[:SAMPLED_ROWS], are_relatives)
    with np.errstate(over="ignore"):
        relatives = values if are_relatives else values[1:] / values[:-1]
    if relatives.max() > LARGEST_MOVE or relatives.min() < 1 / LARGEST_MOVE:
        row, column = np.argwhere((relatives > LARGEST_MOVE) | (relatives < 1 / LARGEST_MOVE))[0]
        raise ValueError(
            f"The price moves by a factor beyond {LARGEST_MOVE:g} at "
            f"{place(row + (not are_relatives), column)}. Correct it."
        )
    return Market(names, relatives, series)


def _check_positive(values: Floats, noun: str, place: Callable[[int, int], str]) -> None:
    if values.min() > 0:
        return
    row, column = np.argwhere(values <= 0)[0]
    advice = ""
    if np.mean(values < 0) > 0.1:
        advice = " If these are returns, write 1% as 1.01 and use --relatives."
    raise ValueError(
        f"The {noun} at {place(row, column)} is {values[row, column]:g}; "
        f"it must be above 0.{advice}"
    )


def _check_kind(values: Floats, are_relatives: bool) -> None:
    logs = np.log(values)
    if are_relatives and _look_like_prices(logs):
        raise ValueError(
            "These look like prices, not price relatives such as 1.01. Leave out --relatives "
            f"(relatives=True in Python). If they really are relatives, {OVERRULE}"
        )
    if not are_relatives and _look_like_relatives(logs):
        raise ValueError(
            "These look like price relatives, such as 1.01, not prices. Add --relatives "
            f"(relatives=True in Python). If they really are prices, {OVERRULE}"
        )


def _look_like_prices(logs: Floats) -> bool:
    if np.abs(logs.mean(axis=0)).max() > np.log(3):
        return True
    is_moving = 2 * np.count_nonzero(np.diff(logs, axis=0), axis=0) > len(logs)
    far = 2 if len(logs) >= TELLING_ROWS else 8  # a few relatives may well be alike
    return bool(is_moving.any()) and _steps_from_one(logs[:, is_moving]) > far


def _look_like_relatives(logs: Floats) -> bool:
    if np.abs(logs.mean(axis=0)).max() > NEAR_ONE:
        return False
    # A few rows prove little, least of all if they are prices scaled to start at 1.
    if len(logs) < TELLING_ROWS and (not logs[0].any() or np.abs(logs).max() > NEAR_ONE):
        return False
    is_moving = np.ptp(logs, axis=0) > 0
    return not is_moving.any() or _steps_from_one(logs[:, is_moving]) < 1.1


def _steps_from_one(logs: Floats) -> float:
    """How many of its own steps a typical column lies from 1.

    Relatives cross 1 at every turn, which makes it about 0.7. Prices wander many steps away.
    """
    distance, travel = np.abs(logs[1:]).sum(axis=0), np.abs(np.diff(logs, axis=0)).sum(axis=0)
    return float(np.median(distance / travel))

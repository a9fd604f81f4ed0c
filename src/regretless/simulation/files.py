"""Environments from users' files."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regretless.bandits.rewards import RewardRange
from regretless.files.sheet import Sheet, read_sheet
from regretless.sequential.series import read_series
from regretless.simulation.adversarial import Table
from regretless.simulation.counts import (
    Counts,
    CountTable,
    chosen_test,
    count_columns,
    rating_columns,
    rows_by_test,
)
from regretless.simulation.environment import Environment
from regretless.simulation.features import feature_account, feature_columns

SHUFFLE_SEED = 0


def read_environment(
    source: Any,
    *,
    arm_column: str | None = None,
    trials: str | None = None,
    successes: str | None = None,
    ratings: Sequence[str] | None = None,
    test: str | None = None,
    test_column: str | None = None,
    arms: Sequence[str] | None = None,
    losses: bool = False,
    reward_range: tuple[float, float] | None = (0, 1),
    date: str | None = None,
    shuffle: bool = False,
    features: Sequence[str] | None = None,
) -> Environment:
    """The environment in a file or data frame. Columns are found by name unless they are given.

    With a row for each arm, it holds counts: impressions and clicks, trials and successes,
    visitors and conversions, or ratings. Otherwise it is a `Table`, with a column for each arm.

    Args:
        arm_column: the column that names the arms of counts.
        trials: the column of trials.
        successes: the column of successes.
        ratings: the columns that count ratings, from worst to best.
        test: which test to take, where the file holds many.
        test_column: the column that tells tests apart.
        arms: a table's columns of arms.
        losses: whether a table holds losses, not rewards.
        reward_range: the range of a table's values, or None for no range.
        date: the columns that order a table's rows, or "none" to keep the file's order.
        shuffle: take a table's rows in a random order, the same one every time.
        features: a table's columns of numbers or categories that are known before each choice.
    """
    sheet = _read(source)
    pair = None if arms or ratings or features else count_columns(sheet, trials, successes)
    scale = [sheet.column(name) for name in ratings or rating_columns(sheet)]
    scale = [] if arms or features else scale
    if not pair and not scale:
        if arm_column or test or test_column:
            raise ValueError("No counts were found. Name them with --trials and --successes.")
        return _table(sheet, arms, losses, reward_range, date, shuffle, features or ())
    if losses or shuffle or date or reward_range != (0, 1):
        raise ValueError(
            f"{sheet.origin or 'The table'} holds counts for each arm. --losses, --reward-range, "
            "--date and --shuffle are for a table with a row for each round."
        )
    rows = chosen_test(sheet, test_column, test)
    counts = CountTable(sheet, pair or scale, arm_column)
    return counts.rates(rows) if pair else counts.ratings(rows)


def read_tests(
    source: Any,
    *,
    arm_column: str | None = None,
    trials: str | None = None,
    successes: str | None = None,
    test_column: str | None = None,
) -> dict[str, Counts]:
    """Every test in a file of counts, by name."""
    sheet = _read(source)
    if (pair := count_columns(sheet, trials, successes)) is None:
        raise ValueError("No counts were found. Name the columns of trials and successes.")
    counts = CountTable(sheet, pair, arm_column)
    return {name: counts.rates(rows) for name, rows in rows_by_test(sheet, test_column).items()}


def _read(source: Any) -> Sheet:
    sheet = read_sheet(source)
    if not sheet.rows:
        raise ValueError(f"{sheet.origin or 'The table'} has no rows.")
    return sheet


def _table(
    sheet: Sheet,
    arms: Sequence[str] | None,
    losses: bool,
    reward_range: tuple[float, float] | None,
    date: str | None,
    shuffle: bool,
    features: Sequence[str],
) -> Table:
    features = [sheet.column(name) for name in features]
    series = read_series(sheet, arms, noun="arms", date=date, ignored=features)
    values, scale = series.values, RewardRange(reward_range)
    for name in set(features) & set(series.names):
        raise ValueError(
            f"{name!r} cannot be both an arm and a feature: it would give rewards away."
        )
    if (outside := np.argwhere((values < scale.low) | (values > scale.high))).size:
        row, column = outside[0]
        raise ValueError(
            f"{values[row, column]:g} at {series.place(row, series.names[column])} is outside the "
            f"range ({scale.low:g}, {scale.high:g}). Give a wider --reward-range; or, if the file "
            "holds counts for each arm, name them with --trials and --successes, or --ratings."
        )
    if len(series.names) < 2:
        raise ValueError(
            f"Only {series.names[0]!r} could be an arm, and a table needs a column for each. "
            "For success rates, use --means; for a log of decisions, use evaluate or verdict."
        )
    order = np.random.default_rng(SHUFFLE_SEED).permutation(len(values)) if shuffle else slice(None)
    payoffs: dict[str, Any] = {"losses" if losses else "rewards": values[order]}
    for name in features:
        series.left_out.pop(name, None)
    if features:
        payoffs["contexts"] = feature_columns(sheet, features)[series.timeline.rows[order]]
    table = Table(**payoffs, arms=series.names, reward_range=reward_range)
    table.remarks += (series.account("arms") + " They were then shuffled." * shuffle,)
    if features:
        table.remarks += (feature_account(sheet, features),)
    return table

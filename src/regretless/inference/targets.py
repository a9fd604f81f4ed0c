"""A policy as `evaluate` needs it: its probabilities at each row of a log."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import listed
from regretless.files.cells import Labels
from regretless.files.frames import spelled
from regretless.files.logs import Log
from regretless.files.logs.chances import arm_columns, shares, spelled_as, sum_tolerance
from regretless.inference.features import feature_numbers


class Target(NamedTuple):
    """A policy gives either `shares` or `weights`, for any run of rows.

    Shares are its probabilities for the log's arms: one set for all the rows, or a set for each.
    Whatever they lack of 1 goes to arms that the log does not have. Weights are all that is known
    of a policy that gives only the played arm's probability.
    """

    name: str
    shares: Callable[[slice], Floats] | None = None
    weights: Callable[[slice], Floats] | None = None
    columns: Sequence[str] = ()  # those of the log that hold it, and so are no features
    replayed: int | None = None  # the number of rows that a learning algorithm was shown
    note: str | None = None


def fixed(name: str, log: Log, mix: Mapping[Any, float] | str) -> Target:
    by_arm = shares(mix, f"The policy {name}")
    vector = np.array([by_arm.pop(arm, 0.0) for arm in log.arms])
    note = f"The log has no arm {listed(by_arm)}. It has: {listed(log.arms)}." if by_arm else None
    return Target(name, lambda _: vector, note=note)


def uniform(log: Log, arms: int) -> Target:
    if log.offers_vary and arms == len(log.arms):
        return available(log)._replace(name="uniform")
    vector = np.full(len(log.arms), 1 / arms)
    note = "For an even split among only the arms on offer at each decision, judge 'available'."
    has_gaps = not all(column.all() for column in log.chances or ())
    return Target("uniform", lambda _: vector, note=note if has_gaps else None)


def available(log: Log) -> Target:
    """An even split among the arms that could be played at each decision."""
    if not log.chances:
        return uniform(log, len(log.arms))._replace(name="available")

    def even(rows: slice) -> Floats:
        offered = log.chance_matrix(rows) > 0
        split: Floats = offered / offered.sum(axis=1, keepdims=True)
        return split

    return Target("available", even)


def logged() -> Target:
    return Target("logged", weights=lambda rows: np.ones(rows.stop - rows.start))


def of_played_arm(name: str, log: Log, values: Floats, place: Callable[[int], str]) -> Target:
    """From the policy's probability for the arm that was played."""
    check_probabilities(values, place)
    return Target(name, weights=lambda rows: values[rows] / log.probability[rows])


def of_every_arm(
    name: str, log: Log, columns: Mapping[str, Floats], place: Callable[[int, str], str]
) -> Target:
    """From a column of probabilities for each arm that the policy plays."""
    total = np.zeros(len(log))
    for arm, values in columns.items():
        check_probabilities(values, lambda row, arm=arm: place(row, arm))  # type: ignore[misc]
        total += values
    if (wrong := abs(total - 1) > sum_tolerance(len(columns))).any():
        row = int(wrong.argmax())
        raise ValueError(
            f"The policy's probabilities sum to {total[row]:g}, not 1, "
            f"at {place(row, next(iter(columns)))}."
        )
    ordered = [columns.get(arm, np.broadcast_to(0.0, len(log))) for arm in log.arms]
    return Target(
        name, lambda rows: np.column_stack([column[rows] for column in ordered]) / total[rows, None]
    )


def from_column(log: Log, column: str) -> Target:
    column = log.sheet.column(column)
    target = of_played_arm(column, log, log.numbers(column), lambda row: log.place(row, column))
    return target._replace(columns=[column])


def from_columns(log: Log, prefix: str) -> Target:
    names = spelled_as(log.arms, arm_columns(log.sheet, prefix), log.sheet, prefix)
    if not names:
        raise ValueError(f"The log has no column such as {prefix.rstrip('_')}_{log.arms[0]}.")
    columns = {arm: log.numbers(name) for arm, name in names.items()}
    target = of_every_arm(prefix, log, columns, lambda row, arm: log.place(row, names[arm]))
    return target._replace(columns=list(names.values()))


def from_choices(log: Log, column: str) -> Target:
    column = log.sheet.column(column)
    target = of_choices(column, log, log.labels(column), lambda row: log.place(row, column))
    return target._replace(columns=[column])


def of_choices(name: str, log: Log, choices: Labels, place: Callable[[int], str]) -> Target:
    """From the arm that the policy would have played at each row."""
    codes, words = choices
    if codes.min() < 0:
        raise ValueError(f"The policy's arm is missing at {place(int(codes.argmin()))}.")
    positions = {arm: position for position, arm in enumerate(log.arms)}
    chosen = np.array([positions.get(word, -1) for word in words])
    arms = np.arange(len(log.arms))
    return Target(name, lambda rows: 1.0 * (chosen[codes[rows], None] == arms))


def from_function(
    name: str, log: Log, features: Sequence[str], function: Callable[[dict[str, Any]], Any]
) -> Target:
    """`function` takes a row's features, and returns an arm or each arm's probability."""
    positions = {arm: position for position, arm in enumerate(log.arms)}
    contexts = context_reader(log, features)

    def ask(rows: slice) -> Floats:
        matrix = np.zeros((rows.stop - rows.start, len(log.arms)))
        for row, context in enumerate(contexts(rows)):
            try:
                for arm, share in _as_mix(function(context), log.arms).items():
                    if arm in positions:
                        matrix[row, positions[arm]] = share
            except (ValueError, KeyError) as error:
                cause = f"it needs {error}, and the features are: {listed(features) or 'none'}."
                raise ValueError(
                    f"The policy {name} failed at {log.place(rows.start + row)}: "
                    f"{cause if isinstance(error, KeyError) else error}"
                ) from error
        return matrix

    return Target(name, ask)


def context_reader(
    log: Log, features: Sequence[str]
) -> Callable[[slice], Iterator[dict[str, Any]]]:
    """What gives each row's features by name, as numbers or text."""
    columns = []
    for name in features:
        if (values := feature_numbers(log, name)) is None:
            labels = log.labels(name)
            columns.append(labels.spread(np.array(labels.words, object), None))
        else:
            columns.append(values)

    def read(rows: slice) -> Iterator[dict[str, Any]]:
        cells = zip(*(column[rows].tolist() for column in columns), strict=True)
        every = cells if columns else itertools.repeat((), rows.stop - rows.start)
        return (dict(zip(features, row, strict=True)) for row in every)

    return read


def _as_mix(answer: Any, arms: list[str]) -> Mapping[str, float]:
    is_whole = isinstance(answer, float) and spelled(answer) in arms  # features are floats
    if is_whole or isinstance(answer, str | int | np.integer):
        return {spelled(answer): 1.0}
    if isinstance(answer, list | tuple | np.ndarray) and np.shape(answer) == (len(arms),):
        answer = dict(zip(arms, answer, strict=True))
    if not isinstance(answer, Mapping):
        raise ValueError(
            f"it returned {answer!r}. Return an arm, a dict of probabilities by arm, "
            f"or a list of them in the order {listed(arms)}."
        )
    return shares(answer, "its answer")


def check_probabilities(values: Floats, place: Callable[[int], str]) -> None:
    if not (values.min() >= 0 and values.max() <= 1):
        row = int(((values >= 0) & (values <= 1)).argmin())
        found = "missing" if np.isnan(values[row]) else f"{values[row]:g}"
        raise ValueError(
            f"The policy's probability at {place(row)} is {found}. It must be from 0 to 1."
        )

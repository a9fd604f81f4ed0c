"""What is fixed when an experiment is created, and the checks on names."""

import dataclasses
import datetime
import re
import unicodedata
import uuid
from collections.abc import Iterable
from typing import Any

import numpy as np

from regretless.bandits.contexts import uses_context
from regretless.bandits.contract import MOST_ROUNDS, Algorithm, Problem
from regretless.bandits.default import default_algorithm
from regretless.bandits.learner import Learner, Situation
from regretless.bandits.naming import arm_names, as_algorithm
from regretless.bandits.rewards import RewardRange
from regretless.base.checks import finite, value_range, whole, within
from regretless.base.reports import CONTROL_CHARACTERS
from regretless.base.settings import Settings
from regretless.kernel import stream_key
from regretless.live.limits import EXPERIMENT_NAME, LONGEST_ARM, LONGEST_KEY, MOST_ARMS

Arm = str | int

UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
DURATION = re.compile(
    r"(?P<number>\d*\.?\d+(e[-+]?\d+)?) *"
    r"(?P<unit>d(ays?)?|h(ours?)?|m(in(ute)?s?)?|s(ec(ond)?s?)?)?"
)
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class ExperimentPlan(Settings):
    """See `Experiment.create`."""

    arms: tuple[Arm, ...]
    algorithm: Algorithm
    reward_range: tuple[float, float]
    reward_window: float
    default_reward: float
    explore: float
    alpha: float
    max_arms: int
    horizon: int | None
    seed: int

    def new_learner(self) -> Learner:
        """An example stands in for the first context, which settles their shape."""
        (low, high), arms, example = self.reward_range, len(self.arms), None
        if uses_context(self.algorithm):
            example = np.asarray(self.algorithm.example_context(arms, np.random.default_rng(0)))
        shape = None if example is None else example.shape
        problem = Problem(arms, self.horizon, scale=high - low, offset=low, context=shape)
        learner = Learner(self.algorithm, problem, stream_key(self.seed, "bandit"))
        learner.situate(Situation(None, example))
        return learner

    def to_dict(self) -> dict[str, Any]:
        """All but the seed, which would let a reader foretell assignments."""
        shown = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        del shown["seed"]
        lists = {"arms": list(self.arms), "reward_range": list(self.reward_range)}
        return shown | lists | {"algorithm": self.algorithm.name}


def checked_plan(
    arms: int | Iterable[Arm],
    algorithm: Algorithm | str | None,
    reward_range: tuple[float, float],
    reward_window: float | str | datetime.timedelta,
    default_reward: float | None,
    explore: float,
    alpha: float,
    max_arms: int | None,
    horizon: int | None,
    seed: int,
) -> ExperimentPlan:
    names: list[Arm] = []
    given = arm_names(arms)
    whole(len(given), "The number of arms in an experiment", 2, MOST_ARMS)
    for name in given:
        names.append(new_arm_name(name, names))
    algorithm = default_algorithm() if algorithm is None else as_algorithm(algorithm)
    if algorithm.sees_all_losses:
        raise ValueError(f"{algorithm.name} needs every arm's loss, and an experiment sees one.")
    low, high = ends = value_range(reward_range)
    if default_reward is None and not low <= 0 <= high:
        raise ValueError(
            f"The reward range ({low:g}, {high:g}) does not hold 0, so give default_reward: "
            "what a decision earns if no reward is sent."
        )
    if not 0 < finite(alpha, "alpha") < 1:
        raise ValueError(f"alpha must be above 0 and below 1, not {alpha:g}.")
    most = len(names) if max_arms is None else whole(max_arms, "max_arms", len(names), MOST_ARMS)
    return ExperimentPlan(
        arms=tuple(names),
        algorithm=algorithm,
        reward_range=ends,
        reward_window=seconds(reward_window),
        default_reward=RewardRange(ends).checked(default_reward or 0, "default_reward"),
        explore=within(explore, "explore", 0, 1),
        alpha=float(alpha),
        max_arms=most,
        horizon=None if horizon is None else whole(horizon, "horizon", high=MOST_ROUNDS),
        seed=whole(seed, "seed", low=0),
    )


def seconds(window: float | str | datetime.timedelta) -> float:
    """A reward window in seconds.

    >>> seconds("90"), seconds("30m"), seconds("2 days")
    (90.0, 1800.0, 172800.0)
    """
    if isinstance(window, datetime.timedelta):
        window = window.total_seconds()
    elif isinstance(window, str):
        if not (found := DURATION.fullmatch(window.strip().lower())):
            raise ValueError(f"Write reward_window like 90s, 30m, 12h or 7d, not {window!r}.")
        window = float(found["number"]) * UNITS[(found["unit"] or "s")[0]]
    return within(window, "reward_window, in seconds,", 0.001, 1e9)


def spelled(duration: float) -> str:
    """
    >>> spelled(7200), spelled(90), spelled(0.5)
    ('2h', '90s', '0.5s')
    """
    unit = next((unit for unit, length in UNITS.items() if duration % length == 0), "s")
    return f"{duration / UNITS[unit]:g}{unit}"


def is_experiment_name(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(EXPERIMENT_NAME, name))


def check_experiment_name(name: object) -> None:
    if not is_experiment_name(name):
        raise ValueError(
            f"{name!r} cannot name an experiment. Use up to 100 letters, digits, dots, hyphens "
            "and underscores, beginning with a letter or digit."
        )


def new_arm_name(name: object, others: Iterable[Arm]) -> Arm:
    """`name`, if it will still differ from `others` as a column in a spreadsheet."""
    if isinstance(name, bool) or not isinstance(name, str | int):
        raise ValueError(f"{name!r} cannot name an arm. Use text or a whole number.")
    text = str(name)
    if not 0 < len(text) <= LONGEST_ARM or text != text.strip():
        raise ValueError(
            f"An arm's name has 1 to {LONGEST_ARM} characters and no space at either end, "
            f"unlike {text[: LONGEST_ARM + 1]!r}."
        )
    if CONTROL_CHARACTERS.search(text) or UNSTORABLE.search(text):
        raise ValueError(f"The arm name {text!r} holds a control character.")
    for other in others:
        if _folded(other) == _folded(name):
            raise ValueError(f"There is already an arm {other!r}. Give {name!r} another name.")
    return name


def checked_key(key: object) -> str:
    """A visitor's key as text, so that 17 and "17" are one visitor."""
    if isinstance(key, int | np.integer | uuid.UUID) and not isinstance(key, bool):
        key = str(key)
    if not isinstance(key, str) or not 0 < len(key) <= LONGEST_KEY or UNSTORABLE.search(key):
        raise ValueError(
            f"A key is a whole number, or text of 1 to {LONGEST_KEY} characters with no NUL; "
            f"not {key!r:.60}."
        )
    return key


def _folded(name: Arm) -> str:
    return unicodedata.normalize("NFC", str(name)).casefold()

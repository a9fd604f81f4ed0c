"""What users may give for an algorithm, and for a set of arms."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from regretless.bandits.contract import MOST_ARMS, Algorithm
from regretless.bandits.full_feedback import FullFeedback
from regretless.base.checks import whole
from regretless.base.settings import parse
from regretless.convex.experts.contract import ExpertAlgorithm


def as_algorithm(given: Any) -> Algorithm:
    """`given` itself, or what it spells, as in "explore-then-commit:gap=0.1"."""
    if isinstance(given, str):
        given = parse(given, Algorithm | ExpertAlgorithm)  # type: ignore[arg-type]
    if isinstance(given, ExpertAlgorithm):
        return FullFeedback(given)
    if not isinstance(given, Algorithm):
        hint = f"Call it: {given.__name__}()." if isinstance(given, type) else "Try rl.Exp3()."
        raise ValueError(f"{given!r} is not a bandit algorithm. {hint}")
    return given


def arm_names(arms: int | Iterable[Hashable]) -> tuple[Hashable, ...]:
    """Distinct names, from a list of them or from their number."""
    if isinstance(arms, str | bytes | set | frozenset):
        raise ValueError(f"arms must be a list of names, in order, or a number; not {arms!r}.")
    if not isinstance(arms, Iterable):
        return tuple(range(whole(arms, "The number of arms", high=MOST_ARMS)))
    names = tuple(arm.item() if isinstance(arm, np.generic) else arm for arm in arms)
    whole(len(names), "The number of arms", high=MOST_ARMS)
    for name in names:
        if not isinstance(name, Hashable) or name != name:
            raise ValueError(f"{name!r} cannot name an arm. Use text or a whole number.")
    [(name, count)] = Counter(names).most_common(1)
    if count > 1:
        raise ValueError(f"The arm {name!r} is listed {count} times. Give each its own name.")
    return names

"""Picking the allowed arm with the highest score, and breaking ties evenly."""

import math
from typing import NamedTuple

from regretless.bandits.contract import Decision, Turn
from regretless.base.arrays import Floats
from regretless.kernel import kernel, maximum, truncate, where


class Lead(NamedTuple):
    """One of the arms that share the top score."""

    arm: int
    ties: int
    top: float


@kernel
def lead_of(turn: Turn, arm: int, ties: int, top: float) -> Lead:
    """As with `Turn.decide`, each field gets the key's width, so that all leads have one type."""
    always = turn.key == turn.key
    return Lead(where(always, arm, 0), where(always, ties, 0), where(always, top, 0.0))


@kernel
def tie_break(turn: Turn, ties: int) -> int:
    """How many of the tied arms to pass over, in arm order. Every way of searching uses this."""
    return truncate(turn.uniform(0) * ties)


@kernel
def leader(turn: Turn, scores: Floats) -> Lead:
    """The allowed arm with the highest score."""
    top, ties, arm = -math.inf, 0, 0
    for i in range(len(scores)):
        top = where(turn.allows(i), maximum(scores[i], top), top)
    for i in range(len(scores)):
        ties += where(turn.allows(i) & (scores[i] == top), 1, 0)
    left = tie_break(turn, ties)
    for i in range(len(scores)):
        arm = where(left >= 0, i, arm)
        left -= where(turn.allows(i) & (scores[i] == top), 1, 0)
    return lead_of(turn, arm, ties, top)


@kernel
def best(turn: Turn, scores: Floats) -> Decision:
    """Decide for the `leader`, and report the whole distribution when it is wanted.

    If a score is NaN, the probability is 0, which callers refuse.
    """
    lead, is_sound = leader(turn, scores), True
    for i in range(len(scores)):
        is_sound &= where(turn.allows(i), scores[i], 0.0) <= math.inf
    share = where(is_sound, 1.0 / maximum(lead.ties, 1), 0.0)
    if turn.reporting:
        for i in range(len(scores)):
            turn.report(i, where(turn.allows(i) & (scores[i] == lead.top), share, 0.0))
    return turn.decide(lead.arm, share)

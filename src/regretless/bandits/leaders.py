"""Picking the allowed arm with the highest score."""

import math

from regretless.bandits.contract import Decision, Turn
from regretless.base.arrays import Floats
from regretless.kernel import kernel, maximum, where


@kernel
def best(turn: Turn, scores: Floats) -> Decision:
    """The allowed arm with the highest score. The turn's draw 0 breaks ties evenly."""
    top = -math.inf
    for i in range(len(scores)):
        top = where(turn.allows(i), maximum(scores[i], top), top)
    ties = 0.0
    for i in range(len(scores)):
        ties += where(turn.allows(i) & (scores[i] == top), 1.0, 0.0)
    left, arm = turn.uniform(0) * ties, 0
    for i in range(len(scores)):
        arm = where(left > 0, i, arm)
        left -= where(turn.allows(i) & (scores[i] == top), 1.0, 0.0)
    if turn.reporting:
        for i in range(len(scores)):
            turn.report(i, where(turn.allows(i) & (scores[i] == top), 1.0 / ties, 0.0))
    return turn.decide(arm, 1.0 / ties)

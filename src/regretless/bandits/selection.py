"""The two ways to pick an arm: at random by weight, or the best by score.

Both keep to the allowed arms, and report the whole distribution when it is wanted.
"""

import math

from regretless.bandits.contract import Decision, Turn
from regretless.base.arrays import Floats
from regretless.kernel import kernel, maximum, where


@kernel
def sample(turn: Turn, weights: Floats, note: float = 0.0) -> Decision:
    """An allowed arm, drawn in proportion to `weights` with the turn's draw 0."""
    total = 0.0
    for i in range(len(weights)):
        total += where(turn.allows(i), weights[i], 0.0)
    # The same sums again end exactly at the total, so an arm with no weight is never drawn.
    target, below, arm, weight = turn.uniform(0) * total, 0.0, 0, 0.0
    for i in range(len(weights)):
        reached = below < target
        arm, weight = where(reached, i, arm), where(reached, weights[i], weight)
        below += where(turn.allows(i), weights[i], 0.0)
    if turn.reporting:
        for i in range(len(weights)):
            turn.report(i, where(turn.allows(i), weights[i] / total, 0.0))
    return turn.decide(arm, weight / total, note)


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

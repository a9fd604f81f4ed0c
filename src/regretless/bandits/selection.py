"""Drawing an allowed arm by weight, and reporting the whole distribution when it is wanted."""

import math

from regretless.bandits.contract import Decision, Turn
from regretless.base.arrays import Floats
from regretless.kernel import kernel, minimum, where


@kernel
def sample(turn: Turn, weights: Floats, note: float = 0.0) -> Decision:
    """An allowed arm, drawn in proportion to `weights` with the turn's draw 0.

    If they make no distribution, the probability is 0, which callers refuse.
    """
    total, least = 0.0, 0.0
    for i in range(len(weights)):
        weight = where(turn.allows(i), weights[i], 0.0)
        total, least = total + weight, minimum(weight, least)
    # The same sums again end exactly at the total, so an arm with no weight is never drawn.
    target, below, arm, weight = turn.uniform(0) * total, 0.0, 0, 0.0
    for i in range(len(weights)):
        reached = below < target
        arm, weight = where(reached, i, arm), where(reached, weights[i], weight)
        below += where(turn.allows(i), weights[i], 0.0)
    if turn.reporting:
        for i in range(len(weights)):
            turn.report(i, where(turn.allows(i), weights[i] / total, 0.0))
    is_sound = (least == 0) & (total > 0) & (total < math.inf)
    return turn.decide(arm, where(is_sound, weight / total, 0.0), note)

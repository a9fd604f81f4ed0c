"""A test that arms were really drawn with their stated probabilities, in the stated order.

For each arm, gamblers bet that it comes up more often than stated, and others less often. Each
gets a little fresh money at every decision, 1 in all, so a fault that starts late is caught too.
In an honest log their total is a martingale, and by Ville's inequality it stays small.
"""

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.kernel import compiled

FALSE_ALARM = 1e-6
STAKE = np.array([0.9, 0.3, 0.1, 0.04, 0.015, 0.005, 0.0015, 0.0005])
GAMBLERS = 2 * len(STAKE)


@compiled
def first_contradiction(
    wealth: Floats, most_arms: int, before: int, played: Ints, probabilities: Floats
) -> tuple[int, int, bool]:
    """The row at which the test fails or -1, the arm, and whether it came up too often."""
    limit = most_arms * GAMBLERS / FALSE_ALARM
    half = len(STAKE)
    for row in range(len(played)):
        fresh = 1.0 / ((before + row + 1.0) * (before + row + 2.0))
        total = 0.0
        for arm in range(len(wealth)):
            total += probabilities[row, arm]
        for arm in range(len(wealth)):
            chance = probabilities[row, arm] / total
            if not 0 < chance < 1:
                continue
            hit = played[row] == arm
            odds = (1.0 - chance) / chance if hit else chance / (1.0 - chance)
            more, less = (odds, -1.0) if hit else (-1.0, odds)
            too_often, too_seldom = False, False
            for k in range(half):
                wealth[arm, k] = (wealth[arm, k] + fresh) * (1.0 + STAKE[k] * more)
                wealth[arm, half + k] = (wealth[arm, half + k] + fresh) * (1.0 + STAKE[k] * less)
                too_often |= wealth[arm, k] > limit
                too_seldom |= wealth[arm, half + k] > limit
            if too_often or too_seldom:
                return row, arm, too_often
    return -1, -1, False

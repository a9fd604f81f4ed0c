"""The bets behind a verdict, on rewards from 0 to 1.

For each ordered pair of arms (i, j), sixteen gamblers stake 1/2, 1/4, ... of their wealth, at every
decision, on i's doubly robust score exceeding j's. If i leads j by d on average, their mean wealth
discounted by exp(-stake * decisions * d) is a supermartingale, so by Ville's inequality it is
unlikely ever to grow large. The lower bound on the lead is the d at which it just has.
This follows the style of Waudby-Smith, Wu, Ramdas, Karampatziakis and Mineiro (2024).
"""

import math

import numpy as np

from regretless.base.arrays import Flags, Floats, Ints
from regretless.kernel import compiled, kernel

STAKES = 16
STAKE = 0.5 ** np.arange(1, STAKES + 1)

# What is kept for a pair. Wealth is a running product, moved into its BANKED logarithm only when it
# nears the limits of a float. CEILING is a cheap upper bound on the log of the mean wealth.
COUNT, SCORE_SUM, BASELINE_SUM, WORST_LOSS, CEILING, WEALTH = range(6)
BANKED = WEALTH + STAKES
PAIR_FIELDS = BANKED + STAKES

# What is kept for an arm. WON_AT is 0 until the arm could first be declared the winner.
PULLS, REWARD_SUM, WON_AT = range(3)
ARM_FIELDS = 3


def new_pairs(arms: int) -> Floats:
    pairs = np.zeros((arms, arms, PAIR_FIELDS))
    pairs[:, :, WEALTH:BANKED] = 1.0
    return pairs


@compiled
def settle(
    pairs: Floats,
    tallies: Floats,
    active: Flags,
    level: float,
    before: int,
    played: Ints,
    rewards: Floats,
    probabilities: Floats,
) -> None:
    """Settle every bet on each decision in turn; `before` decisions have been settled already."""
    arms = len(tallies)
    baseline = (0.5 + tallies[:, REWARD_SUM]) / (1.0 + tallies[:, PULLS])
    inverse = np.empty(arms)
    for row in range(len(played)):
        arm = played[row]
        total = 0.0
        for i in range(arms):
            total += probabilities[row, i]
        for i in range(arms):
            inverse[i] = total / probabilities[row, i] if probabilities[row, i] > 0 else 0.0
        surprise = (rewards[row] - baseline[arm]) * inverse[arm]
        for i in range(arms):
            for j in range(arms):
                if i == j or inverse[i] == 0 or inverse[j] == 0:
                    continue
                expected = baseline[i] - baseline[j]
                gain = surprise if arm == i else -surprise if arm == j else 0.0
                at_risk = max(baseline[i] * inverse[i], (1.0 - baseline[j]) * inverse[j])
                pairs[i, j, COUNT] += 1.0
                pairs[i, j, SCORE_SUM] += expected + gain
                pairs[i, j, BASELINE_SUM] += expected
                pairs[i, j, WORST_LOSS] = max(pairs[i, j, WORST_LOSS], at_risk)
                pairs[i, j, CEILING] += STAKE[0] * max(expected + gain, 0.0)
                if gain != 0:
                    _pay(pairs, i, j, gain)
        tallies[arm, PULLS] += 1.0
        tallies[arm, REWARD_SUM] += rewards[row]
        baseline[arm] = (0.5 + tallies[arm, REWARD_SUM]) / (1.0 + tallies[arm, PULLS])
        for i in range(arms):
            may_win = tallies[i, WON_AT] == 0 and active[i]
            for j in range(arms):
                may_win &= (pairs[i, j, CEILING] > level) | (i == j) | (not active[j])
            if may_win and _beats_its_rivals(pairs, active, level, i):
                tallies[i, WON_AT] = before + row + 1


@kernel
def _pay(pairs: Floats, i: int, j: int, gain: float) -> None:
    worst_loss = pairs[i, j, WORST_LOSS]
    extreme = False
    for k in range(STAKES):
        factor = 1.0 + STAKE[k] * gain if STAKE[k] * worst_loss < 1.0 else 1.0
        wealth = pairs[i, j, WEALTH + k] * factor
        pairs[i, j, WEALTH + k] = wealth
        extreme |= (wealth < 1e-200) | (wealth > 1e200)
    if extreme:
        for k in range(STAKES):
            pairs[i, j, BANKED + k] += math.log(max(pairs[i, j, WEALTH + k], 1e-300))
            pairs[i, j, WEALTH + k] = 1.0


@kernel
def _beats_its_rivals(pairs: Floats, active: Flags, level: float, arm: int) -> bool:
    """The rivals are the other active arms or, for the last arm left, all the retired ones."""
    contenders = active.sum()
    for other in range(len(active)):
        if other != arm and (active[other] or contenders == 1):
            pairs[arm, other, CEILING] = _log_evidence(pairs[arm, other], 0.0)[0]
            if pairs[arm, other, CEILING] <= level:
                return False
    return True


@compiled
def current_winner(pairs: Floats, active: Flags, level: float) -> int:
    """The arm that beats all its rivals now, or -1."""
    for arm in range(len(active)):
        if active[arm] and _beats_its_rivals(pairs, active, level, arm):
            return arm
    return -1


@kernel
def _log_evidence(pair: Floats, lead: float) -> tuple[float, float]:
    """The log of the mean wealth against the claim of a lead of `lead`, and its slope in `lead`."""
    top, total, staked = -math.inf, 0.0, 0.0
    for k in range(STAKES):
        # A gambler who could ever have lost everything is out for good.
        if STAKE[k] * pair[WORST_LOSS] < 1.0:
            log_wealth = pair[BANKED + k] + math.log(pair[WEALTH + k])
            log_wealth += STAKE[k] * (pair[BASELINE_SUM] - pair[COUNT] * lead)
            if log_wealth > top:
                shrink = math.exp(top - log_wealth)
                top, total, staked = log_wealth, total * shrink, staked * shrink
            share = math.exp(log_wealth - top)
            total += share
            staked += share * STAKE[k]
    if total == 0:
        return -math.inf, 0.0
    return top + math.log(total / STAKES), -pair[COUNT] * staked / total


@compiled
def lower_bounds(pairs: Floats, level: float) -> Floats:
    """For each i and j, the least that i can lead j by."""
    arms = len(pairs)
    lower = np.full((arms, arms), -1.0)
    for i in range(arms):
        for j in range(arms):
            # The evidence is convex and falling, so Newton's steps rise to the root from below.
            for _ in range(100):
                evidence, slope = _log_evidence(pairs[i, j], lower[i, j])
                if evidence <= level + 1e-12 or lower[i, j] == 1.0:
                    break
                lower[i, j] = min(lower[i, j] + (level - evidence) / slope, 1.0)
    return lower

"""Drawing an arm by weight when only one weight changes at a time."""

from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contract import Turn
from regretless.base.arrays import Floats, Ints
from regretless.kernel import add_at, any_of, kernel, octet, octets, where

MOST_IN_A_LIST = 20
MOST_ON_TOP = 24  # scanning this many sums costs about as much as one more level


class WeightList(NamedTuple):
    """Few weights, scanned in order."""

    weights: Floats
    total: Floats

    def draw(self, turn: Turn) -> tuple[int, float]:
        """An arm drawn by weight, and its weight."""
        # The margin covers rounding, which could otherwise end the scan on an empty weight.
        arm, _, weight = _scan(self.weights, turn.uniform(0) * self.total[0] * (1 - 1e-14))
        return arm, weight

    def weight(self, arm: int) -> float:
        return float(self.weights[arm])

    def scale(self, arm: int, factor: float) -> None:
        total = 0.0
        for i in range(len(self.weights)):
            weight = self.weights[i]
            self.weights[i] = weight = where(arm == i, weight * factor, weight)
            total += weight
        self.total[0] = total

    def load(self, weights: Floats, now: bool) -> None:
        """Take `weights` in the runs where `now` holds."""
        total = 0.0
        for i in range(len(weights)):
            self.weights[i] = where(now, weights[i], self.weights[i])
            total += self.weights[i]
        self.total[0] = total


class SumTree(NamedTuple):
    """Many weights, under a list of sums that each divide in eight, `depth` times.

    Nodes are numbered level by level from the `top`, and row i of `children` holds node i's. Sums
    are kept by increments, so `load` the weights again before the total has lost many digits.
    """

    depth: int
    first_leaf: int
    top: Floats
    children: Floats
    total: Floats
    last_arm: Ints  # the last draw, which saves looking its weight up again
    last_weight: Floats

    def draw(self, turn: Turn) -> tuple[int, float]:
        attempt, arm, weight = 0, 0, 0.0
        while any_of(weight == 0):  # rounding can, very rarely, end on an empty leaf
            found, found_weight = self.find(turn.uniform(attempt) * self.total[0])
            arm, weight = where(weight > 0, arm, found), where(weight > 0, weight, found_weight)
            attempt += 1
        self.last_arm[0], self.last_weight[0] = arm, weight
        return arm, weight

    def find(self, target: float) -> tuple[int, float]:
        node, inside, weight = _scan(self.top, target)
        for _ in range(self.depth):
            child, inside, weight = _scan(octet(self.children, node), inside)
            node = len(self.top) + (node << 3) + child
        return node - self.first_leaf, weight

    def weight(self, arm: int) -> float:
        place = self.first_leaf + arm - len(self.top)
        weight: float = self.children[place >> 3, place & 7]
        return weight

    def scale(self, arm: int, factor: float) -> None:
        old = self.weight(arm) if any_of(arm != self.last_arm[0]) else self.last_weight[0]
        self.last_arm[0] = -1
        place, change = self.first_leaf + arm - len(self.top), old * factor - old
        self.children[place >> 3, place & 7] = old * factor
        for _ in range(self.depth - 1):
            place = (place >> 3) - len(self.top)
            add_at(self.children, (place >> 3, place & 7), change)
        add_at(self.top, place >> 3, change)
        self.total[0] += change

    def load(self, weights: Floats, now: bool) -> None:
        top, children, total = self.top, self.children, 0.0
        for arm in range(len(weights)):
            place = self.first_leaf + arm - len(top)
            at = place >> 3, place & 7
            children[at] = where(now, weights[arm], children[at])
        for node in range(self.first_leaf - 1, -1, -1):
            size = 0.0
            for child in octet(children, node):
                size += child
            if node < len(top):
                top[node] = where(now, size, top[node])
                total += size
            else:
                at = (node - len(top)) >> 3, (node - len(top)) & 7
                children[at] = where(now, size, children[at])
        self.total[0] = where(now, total, self.total[0])


@kernel
def _scan(sizes: Any, target: float) -> tuple[int, float, float]:
    """Which of `sizes`, laid end to end, holds `target`; how far in it lies; and that size."""
    index, inside, size = 0, target, sizes[0]
    for i in range(1, len(sizes)):
        target -= sizes[i - 1]
        reached = target > 0
        index, inside = where(reached, i, index), where(reached, target, inside)
        size = where(reached, sizes[i], size)
    return index, inside, size


def weight_store(arms: int) -> WeightList | SumTree:
    """An empty store for the weights of `arms` arms."""
    if arms <= MOST_IN_A_LIST:
        return WeightList(np.zeros(arms), np.zeros(1))
    top, depth = -(-arms // 8), 1
    while top > MOST_ON_TOP:
        top, depth = -(-top // 8), depth + 1
    inner = top * (8**depth - 1) // 7
    last = np.full(1, -1), np.zeros(1)
    return SumTree(depth, inner, np.zeros(top), octets(inner), np.zeros(1), *last)

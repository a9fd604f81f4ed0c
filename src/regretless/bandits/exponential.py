"""Exponential weights on estimated losses: the states behind EXP3 and EXP3-IX."""

import math
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contract import Decision, Turn
from regretless.bandits.estimates import charge_absent
from regretless.bandits.selection import sample
from regretless.bandits.sum_tree import SumTree, WeightList, weight_store
from regretless.base.arrays import Floats, Ints
from regretless.convex.simplex import softmax
from regretless.kernel import add_at, any_of, exp, minimum, where

SMALLEST_TOTAL = 1e-3  # below it, sums kept by increments would have lost too many digits
LONGEST_PERIOD = 2**20


class Recomputed(NamedTuple):
    """Works every weight out in every round, as a falling rate or mixing needs."""

    first_rate: float
    decays: bool
    mixing: float
    losses: Floats
    weights: Floats

    def rate(self, round: int) -> float:
        return self.first_rate / math.sqrt(round) if self.decays else self.first_rate

    def choose(self, turn: Turn) -> Decision:
        softmax(self.losses, self.rate(turn.round), self.weights, turn.allowed)
        if self.mixing > 0:
            allowed = 0.0
            for arm in range(len(self.weights)):
                allowed += where(turn.allows(arm), 1.0, 0.0)
            for arm in range(len(self.weights)):
                self.weights[arm] = (1 - self.mixing) * self.weights[arm] + self.mixing / allowed
        return sample(turn, self.weights)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        add_at(self.losses, decision.arm, loss / decision.probability)
        charge_absent(self.losses, turn, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.learn(turn, decision, loss - old_loss)

    def inherit(self, old: Any, kept: Ints, round: int) -> None:
        _inherit_losses(self.losses, old.losses[kept], self.rate(round))


class Incremental(NamedTuple):
    """At a fixed rate a round changes one weight, so it need not touch the others.

    `losses` is the truth. The stored weights follow it by products, and are worked out from it
    again every `period` rounds, and whenever their total is too small to trust.
    """

    rate: float
    offset: float  # added to the probability by which a loss is divided
    period: int  # a power of two
    losses: Floats
    weights: Floats
    store: WeightList | SumTree

    def choose(self, turn: Turn) -> Decision:
        if turn.restricted:
            softmax(self.losses, self.rate, self.weights, turn.allowed)
            return sample(turn, self.weights)
        stale = (self.store.total[0] < SMALLEST_TOTAL) | (turn.round & (self.period - 1) == 0)
        if any_of(stale):
            softmax(self.losses, self.rate, self.weights, turn.allowed)
            self.store.load(self.weights, stale)
        share = 1.0 / self.store.total[0]  # first, so that dividing overlaps with the draw
        arm, weight = self.store.draw(turn)
        if turn.reporting:
            for other in range(len(self.losses)):
                turn.report(other, minimum(self.store.weight(other) * share, 1.0))
        return turn.decide(arm, minimum(weight * share, 1.0))

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        estimate = loss * (1.0 / (decision.probability + self.offset))  # need not wait for loss
        add_at(self.losses, decision.arm, estimate)
        charge_absent(self.losses, turn, loss)
        self.store.scale(decision.arm, exp(-self.rate * estimate))
        if turn.restricted:
            self.store.total[0] = 0.0

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.learn(turn, decision, loss - old_loss)
        self.store.total[0] = 0.0  # a weight that had underflowed may be back

    def inherit(self, old: Any, kept: Ints, round: int) -> None:
        _inherit_losses(self.losses, old.losses[kept], self.rate)


def incremental(arms: int, rate: float, offset: float = 0.0) -> Incremental:
    # A round lowers the total by a factor of e**rate at most, so the schedule usually comes first.
    period = 2 ** int(math.log2(np.clip(6 / max(rate, 1e-300), 1, LONGEST_PERIOD)))
    return Incremental(rate, offset, period, np.zeros(arms), np.zeros(arms), weight_store(arms))


def _inherit_losses(losses: Floats, kept: Floats, rate: float) -> None:
    """A new arm gets the loss at which its weight is the mean of the others'."""
    losses[: len(kept)] = kept
    if len(losses) > len(kept):
        total = softmax(kept, rate, np.empty(len(kept)))
        losses[len(kept) :] = kept.min() - math.log(total / len(kept)) / rate

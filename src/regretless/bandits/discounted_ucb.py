"""Discounted UCB: let old rewards fade."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.forgetting import EXPLORATION, check_switches, rounds_for_a_switch
from regretless.bandits.index import IndexState, index_state
from regretless.bandits.noise import check_sigma
from regretless.bandits.ucb1 import Bonus
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import within
from regretless.kernel import any_of, exp, maximum, sqrt, where

LEAST_DISCOUNT, MOST_DISCOUNT = 0.01, 1 - 1e-9
HEAVIEST = 1e20
FADED = 1e-200  # fewer pulls than this are none


class DiscountedUcb(Algorithm):
    """UCB on rewards that fade with age, for arms whose means drift or jump.

    Rule: each round multiplies all pulls N_i and reward sums by `discount`, and then adds its own.
    It plays each arm once, and then the highest mean_i + 4 sigma sqrt(0.6 ln(sum_j N_j) / N_i).
    A late reward has faded since the round of its decision.

    Guarantee: with m switches in T rounds and fixed gaps, regret against each round's best arm is
    of order sqrt(mT) ln(T). The constant depends on the world, so no bound is drawn.

    Reference: Garivier and Moulines 2011.

    Args:
        discount: by default 1 - sqrt(m / T) / 4, which needs the horizon T.
        switches: m, how often the means are expected to jump: by default a simulation's
            `switches`, or 1.
        sigma: the rewards' sub-Gaussian scale, as for `Ucb1`.
    """

    discount: float | None = None
    switches: int | None = None
    sigma: float | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        check_sigma(self.sigma)
        check_switches(self.switches, "discount", self.discount)
        if (
            self.discount is not None
            and within(self.discount, "discount", LEAST_DISCOUNT, 1) > MOST_DISCOUNT
        ):
            raise ValueError("discount must be below 1, or nothing would fade. For that, use Ucb1.")

    def start(self, problem: Problem) -> "Fading":
        discount = self.discount
        if discount is None:
            discount = 1 - 1 / (4 * math.sqrt(rounds_for_a_switch(self, self.switches, problem)))
        bonus = Bonus(16 * EXPLORATION * problem.noise(self.sigma) ** 2, math.inf)
        return Fading(-math.log(discount), index_state(bonus, problem.arms), np.zeros(1))


class Fading(NamedTuple):
    """In place of shrinking every arm's sums in each round, later rounds weigh more."""

    rate: float  # -ln(discount)
    weighted: IndexState
    origin: Floats  # the round whose weight is 1

    def choose(self, turn: Turn) -> Decision:
        latest = turn.round - 1
        if any_of(self._weight(latest) > HEAVIEST):  # all runs agree
            self._move_origin(latest)
        weight = self._weight(latest)
        pulls = (1.0 - exp(-self.rate * latest)) / (1.0 - exp(-self.rate))  # sum_j N_j
        level = self.weighted.rule.level(maximum(pulls, 1.0)) * sqrt(weight)
        return self.weighted.choose_at(turn, level, weight)

    def _weight(self, round: int) -> float:
        return exp(self.rate * (round - self.origin[0]))

    def _move_origin(self, round: int) -> None:
        tally, weight = self.weighted.tally, self._weight(round)
        for arm in range(len(tally.pulls)):
            share = where(tally.pulls[arm] > FADED, 1.0 / weight, 0.0)
            tally.pulls[arm] *= share
            tally.losses[arm] *= share
        self.origin[0] = round
        self.weighted.redraw()

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        weight = self._weight(turn.round)
        self.weighted.add(decision.arm, weight, weight * loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.weighted.add(decision.arm, 0.0, self._weight(turn.round) * (loss - old_loss))

    def inherit(self, old: "Fading", kept: Ints, round: int) -> None:
        self.weighted.inherit(old.weighted, kept, round)
        self.origin[0] = old.origin[0]

"""Sliding-window UCB: remember only the latest rounds."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.forgetting import EXPLORATION, check_switches, rounds_for_a_switch
from regretless.bandits.index import IndexState, index_state
from regretless.bandits.noise import check_sigma
from regretless.bandits.ucb1 import Bonus
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import whole
from regretless.kernel import any_of, maximum, where

LONGEST_WINDOW = 10_000_000
EMPTY = -1


class SlidingWindowUcb(Algorithm):
    """UCB on the latest `window` rounds alone, for arms whose means jump now and then.

    Rule: any arm that is missing from the window, and otherwise in round t the highest
    mean_i + 2 sigma sqrt(0.6 ln(min(t, window)) / N_i), with means and pulls N_i from the window.
    A late reward belongs to the round of its decision.

    Guarantee: with m switches in T rounds and fixed gaps, regret against each round's best arm is
    of order sqrt(mT ln(T)). The constant depends on the world, so no bound is drawn.

    Reference: Garivier and Moulines 2011.

    Args:
        window: by default 2 sqrt(T ln(T) / m), rounded up, which needs the horizon T.
        switches: m, how often the means are expected to jump: by default a simulation's
            `switches`, or 1.
        sigma: the rewards' sub-Gaussian scale, as for `Ucb1`.
    """

    window: int | None = None
    switches: int | None = None
    sigma: float | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        check_sigma(self.sigma)
        check_switches(self.switches, "window", self.window)
        if self.window is not None:
            whole(self.window, "window", high=LONGEST_WINDOW)

    def start(self, problem: Problem) -> "Window":
        window = self._window(problem)
        bonus = Bonus(4 * EXPLORATION * problem.noise(self.sigma) ** 2, float(window))
        rings = np.full(window + 1, EMPTY), np.zeros(window + 1)
        return Window(index_state(bonus, problem.arms), *rings, np.zeros(1, np.int64))

    def _window(self, problem: Problem) -> int:
        if self.window is not None:
            return int(self.window)
        calm = rounds_for_a_switch(self, self.switches, problem)
        return max(1, math.ceil(2 * math.sqrt(calm * math.log(problem.required_horizon(self)))))


class Window(NamedTuple):
    recent: IndexState
    arms: Ints  # these two are rings, by round, one longer than the window
    losses: Floats
    now: Ints

    def choose(self, turn: Turn) -> Decision:
        slot = turn.round % len(self.arms)  # it holds the round that has just left the window
        counted = where(self.arms[slot] == EMPTY, 0.0, 1.0)
        if any_of(counted > 0):
            self.recent.add(maximum(self.arms[slot], 0), -counted, -counted * self.losses[slot])
        self.arms[slot], self.now[0] = EMPTY, turn.round
        return self.recent.choose(turn)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self._count(turn, decision.arm, 1.0, loss, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self._count(turn, decision.arm, 0.0, loss - old_loss, loss)

    def _count(self, turn: Turn, arm: int, pulls: float, change: float, loss: float) -> None:
        if any_of(self.now[0] - turn.round < len(self.arms)):  # all runs agree
            slot = turn.round % len(self.arms)
            self.arms[slot], self.losses[slot] = arm, loss
            self.recent.add(arm, pulls, change)

    def inherit(self, old: "Window", kept: Ints, round: int) -> None:
        self.recent.inherit(old.recent, kept, round)
        numbers = np.full(len(old.recent.scores) + 1, EMPTY)  # the last is for EMPTY itself
        numbers[kept] = np.arange(len(kept))
        self.arms[:], self.losses[:], self.now[:] = numbers[old.arms], old.losses, old.now

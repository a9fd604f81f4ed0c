"""Successive elimination: an A/B test that drops arms as soon as they are clearly worse."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.boards import Blocks, Scan, blank_board
from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.index import is_plain
from regretless.bandits.leaders import Lead, best, leader
from regretless.bandits.noise import check_sigma, covered_gaps
from regretless.bandits.tally import Tally, blank_tally
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, maximum, minimum, sqrt, where

DROPPED = -math.inf
UNJUDGED = 1.0  # no arm has this score


class SuccessiveElimination(Algorithm):
    """Play the remaining arms in sweeps, and after each drop those that are clearly worse.

    Rule: a sweep pulls each remaining arm once, in random order. After m sweeps, an arm is dropped
    if its mean is more than 2c below the best, where c = sigma sqrt(2 ln(2nT^2) / m) for n arms
    and the horizon T, which it must know. Where counts differ, each arm has its own c. If only
    dropped arms are allowed, it plays the one with the best mean. They get a new hearing when
    an arm is added or removed, or a reward is revised in their favour.

    Guarantee: on steady, sigma-sub-Gaussian arms, the best survives with probability at least
    1 - 1/T, and regret <= sum_i (32 sigma^2 ln(2nT^2) / gap_i + gap_i) + max_i gap_i.

    Reference: Even-Dar, Mannor and Mansour 2006.

    Args:
        sigma: the rewards' sub-Gaussian scale, as for `Ucb1`.
    """

    sigma: float | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        check_sigma(self.sigma)

    def start(self, problem: Problem) -> "Sweeps":
        arms = problem.arms
        return Sweeps(
            spread=self._spread(problem),
            tally=blank_tally(arms),
            board=blank_board(arms, 0.0),
            handicaps=np.zeros(arms),
            left=np.full(1, arms),
            sweep=np.full(1, UNJUDGED),
            scores=np.zeros(arms),
        )

    def bound(self, problem: Problem, rounds: int) -> float | None:
        if (gaps := covered_gaps(problem, self.sigma)) is None:
            return None
        return float(np.sum(16 * self._spread(problem) / gaps + gaps) + gaps.max(initial=0))

    def _spread(self, problem: Problem) -> float:
        events = 2 * problem.arms * problem.required_horizon(self) ** 2
        return 2 * problem.noise(self.sigma) ** 2 * math.log(events)


class Sweeps(NamedTuple):
    """The remaining arm with the fewest pulls is next, whoever chose the earlier ones."""

    spread: float  # c^2 m
    tally: Tally
    board: Scan | Blocks  # each arm's handicap less its pulls
    handicaps: Floats  # 0, or DROPPED
    left: Ints
    sweep: Floats  # the top score when arms were last judged
    scores: Floats

    def choose(self, turn: Turn) -> Decision:
        lead = self._next(turn)
        judging = (lead.top != self.sweep[0]) & (self.left[0] > 1)
        self.sweep[0] = lead.top
        if any_of(judging) and self._drop(judging):
            lead = self._next(turn)
            self.sweep[0] = lead.top
        if is_plain(turn):
            return turn.decide(lead.arm, 1.0 / lead.ties)
        if any_of(lead.top == DROPPED):
            for arm in range(len(self.scores)):
                on_merit = -self.tally.mean(arm, 0.0)
                self.scores[arm] = where(lead.top == DROPPED, on_merit, self.scores[arm])
        return best(turn, self.scores)

    def _next(self, turn: Turn) -> Lead:
        if is_plain(turn):
            return self.board.highest(turn, 0.0)[0]
        for arm in range(len(self.scores)):
            self.scores[arm] = self.handicaps[arm] - self.tally.tries(turn, arm)
        return leader(turn, self.scores)

    def _drop(self, judging: bool) -> bool:
        """Drop the arms that are surely worse than another. Say whether there were any."""
        tally, bar, dropped = self.tally, math.inf, False
        for arm in range(len(self.scores)):
            judged = judging & (self.handicaps[arm] == 0)
            if any_of(judged):
                at_worst = tally.mean(arm, math.inf) + self._margin(arm)
                bar = where(judged, minimum(at_worst, bar), bar)
        for arm in range(len(self.scores)):
            judged = judging & (self.handicaps[arm] == 0)
            if any_of(judged):
                at_best = tally.mean(arm, -math.inf) - self._margin(arm)
                goes = judged & (at_best > bar)
                if any_of(goes):
                    self.handicaps[arm] = where(goes, DROPPED, self.handicaps[arm])
                    self.board.draw(arm, self.handicaps[arm] - tally.pulls[arm], 0.0)
                    self.left[0] -= where(goes, 1, 0)
                    dropped = True
        return dropped

    def _margin(self, arm: int) -> float:
        return sqrt(self.spread / maximum(self.tally.pulls[arm], 1.0))

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        pulls, _ = self.tally.add(decision.arm, 1.0, loss)
        self.board.draw(decision.arm, self.handicaps[decision.arm] - pulls, 0.0)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.tally.add(decision.arm, 0.0, loss - old_loss)
        # A drop may have rested on the old loss. Any that is still deserved happens again at once.
        helps_dropped = where(self.handicaps[decision.arm] == 0, loss > old_loss, loss < old_loss)
        appeal = helps_dropped & (self.left[0] < len(self.scores))
        if any_of(appeal):
            for arm in range(len(self.scores)):
                self.handicaps[arm] = where(appeal, 0.0, self.handicaps[arm])
                self.board.lines.put(arm, self.handicaps[arm] - self.tally.pulls[arm], 0.0)
            self.board.forget()
            self.left[0] = where(appeal, len(self.scores), self.left[0])
            self.sweep[0] = where(appeal, UNJUDGED, self.sweep[0])

    def inherit(self, old: "Sweeps", kept: Ints, round: int) -> None:
        self.tally.inherit(old.tally, kept)
        self.board.lines.offsets.flat[: len(kept)] = -old.tally.pulls[kept]

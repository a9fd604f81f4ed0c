"""KL-UCB: upper confidence bounds that know the variance of a rate.

An arm's index q has no closed form. Its score here is y = -ln(1 - q), which ranks arms alike and is
concave in the budget ln(t). So a tangent, taken at an earlier budget, lies above it for ever, and
by very little for a long time. Tangents find the leader; indices are solved only in a close call.
"""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.index import IndexState, index_state, is_plain
from regretless.bandits.leaders import best
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, exp, kernel, log, maximum, minimum, sqrt, where

LEAST_BUDGET = math.log(2)  # in round 1 no arm has been tried, so any budget will do
FLAWLESS = 1e200  # the score of an index of 1: above all others, and below an untried arm's
LEAST_LOSS = 1e-14  # a smaller mean is what rounding leaves of a revised loss
MOST_STEPS = 60
PRECISION = 1e-8  # of the last step, whose square is the error that remains
ROUNDING = 1e-9  # as a share of a score, more than a solved index or its tangent is off by
SCORINGS_FOR_A_SOLVE = 16  # roughly, in time


class KlUcb(Algorithm):
    """Play the arm that could have the highest mean, as measured by Kullback-Leibler divergence.

    Rule: each arm once, and then in round t the highest index: the largest q with
    N_i kl(mean_i, q) <= ln(t), for N_i pulls, open decisions included. At low rates, such as
    clicks, it explores far less than `Ucb1`.

    Guarantee: on steady arms with rewards in [0, 1], regret approaches the Lai-Robbins limit for
    Bernoulli arms, ln(T) sum_i gap_i / kl(mean_i, best mean). That holds only as T grows, and its
    proof adds a term in ln(ln(t)) to the budget, so no bound is drawn.

    Reference: Garivier and Cappe 2011.
    """

    def start(self, problem: Problem) -> "KlState":
        return KlState(index_state(Tangent(np.full(1, LEAST_BUDGET)), problem.arms), np.zeros(1))


@kernel
def solve(pulls: float, mean_loss: float, budget: float) -> tuple[float, float]:
    """The score y at which pulls * kl = budget, and its derivative by the budget.

    In terms of y, kl is convex, and rises beyond the mean. So Newton's method converges from any
    start on that side. A run that has converged stands still while the others go on.
    """
    flawless = mean_loss < LEAST_LOSS
    loss = where(flawless, 0.5, minimum(mean_loss, 1.0))
    reward, reach = 1.0 - loss, budget / pulls
    target = reach - loss * log(loss) - reward * log(maximum(reward, 1e-300))
    # Start where (q - mean)^2 = 2 reach v, for the variance v a third of the way from mean to q.
    a, b = 1.0 + reach * (2 / 9), reach * (loss - reward) * (1 / 3)
    miss = loss - (b + sqrt(b * b + 2.0 * a * reach * loss * reward)) / a
    far = (miss < 0.2 * loss) | (reward < LEAST_LOSS)
    y = where(far, target / loss, -log(maximum(miss, 1e-300)))
    moving = y > 0
    for _ in range(MOST_STEPS):
        q = 1.0 - exp(-y)
        step = (target + reward * log(q) - loss * y) * (q / (q - reward))
        y += where(moving, step, 0.0)
        moving &= abs(step) > PRECISION * y
        if not any_of(moving):
            break
    q = 1.0 - exp(-y)
    return where(flawless, FLAWLESS, y), where(flawless, 0.0, q / ((q - reward) * pulls))


class Tangent(NamedTuple):
    anchor: Floats  # the budget at which all tangents are taken, so that equal arms stay tied

    def line(self, pulls: float, mean_loss: float) -> tuple[float, float]:
        score, slope = solve(pulls, mean_loss, self.anchor[0])
        return score - slope * self.anchor[0], slope


class KlState(NamedTuple):
    tangents: IndexState
    spent: Floats  # on close calls since the tangents were taken, in solves

    def choose(self, turn: Turn) -> Decision:
        tangents, budget = self.tangents, maximum(log(float(turn.round)), LEAST_BUDGET)
        if any_of(self.spent[0] > len(tangents.scores)):
            # Close calls have cost as much as fresh tangents do. No choice depends on when.
            tangents.rule.anchor[0], self.spent[0] = budget, 0.0
            tangents.redraw()
        if is_plain(turn):
            lead, rest = tangents.board.highest(turn, budget)
            if not any_of(rest >= self._floor(lead.arm, lead.top, budget)):
                return turn.decide(lead.arm, 1.0 / lead.ties)
        self._score_contenders(turn, budget)
        return best(turn, tangents.scores)

    def _floor(self, arm: int, tangent: float, budget: float) -> float:
        """A score that the arm surely has, given its tangent's.

        From the anchor on, the second derivative of y is no larger in size than slope / anchor.
        """
        anchor, slope = self.tangents.rule.anchor[0], self.tangents.board.lines.slope(arm)
        sag: float = slope * (budget - anchor) * (budget - anchor) / (2.0 * anchor)
        return tangent * (1.0 - ROUNDING) - sag

    def _score_contenders(self, turn: Turn, budget: float) -> None:
        """Solve the arms whose tangents reach every floor. Open decisions only lower a score."""
        tally, lines, scores = self.tangents.tally, self.tangents.board.lines, self.tangents.scores
        floor, typical, solves = -math.inf, tally.typical(turn), len(scores) / SCORINGS_FOR_A_SOLVE
        for arm in range(len(scores)):
            settled = turn.allows(arm) & (turn.unanswered(arm) == 0)
            surely = self._floor(arm, lines.at(arm, budget), budget)
            floor = where(settled, maximum(surely, floor), floor)
        for arm in range(len(scores)):
            scores[arm] = tangent = lines.at(arm, budget)
            is_exact = (tangent >= FLAWLESS) & (turn.unanswered(arm) == 0)
            doubtful = turn.allows(arm) & (tangent >= floor) & (is_exact ^ True)
            if any_of(doubtful):
                tries = tally.tries(turn, arm)
                score, _ = solve(maximum(tries, 1.0), tally.mean(arm, typical), budget)
                scores[arm] = where(doubtful, score, tangent)
                floor = where(doubtful, maximum(score * (1.0 - ROUNDING), floor), floor)
                solves += 1.0
        self.spent[0] += solves

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self.tangents.learn(turn, decision, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.tangents.revise(turn, decision, old_loss, loss)

    def inherit(self, old: "KlState", kept: Ints, round: int) -> None:
        self.tangents.rule.anchor[0] = old.tangents.rule.anchor[0]
        self.tangents.inherit(old.tangents, kept, round)

"""Adaptive, the default: arms compared at the same moments, with evidence that slowly fades."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.running_sums import search
from regretless.base.arrays import Floats, Ints
from regretless.kernel import any_of, fma, minimum, where

# These were chosen by simulation, on other worlds than those that the manual reports.
PRIOR_PLAYS = 2.0  # each arm starts with so many plays at the base rate
PRIOR_SPREAD = 8.0  # the variance starts with so many plays at 1/4, the most that it can be
SKEW = 0.2  # the variance allowed for each unit of gap, since a rare reward may not have shown yet
TAIL = 3.0
BASE_WINDOW = 32.0
ARMS_FOR_A_LOSS = 32  # each loss learned pays for weighing so many arms anew


class Adaptive(Algorithm):
    """The default: close to Thompson sampling on steady arms, and it recovers when rates move.

    Rule: a loss is a base rate, which all arms share and which may move, plus the arm's own
    effect. The base rate is a moving average over about 32 losses. An arm's effect is the mean of
    its losses less the base rate, where a play in round t at probability p has weight (1 - p)√t.
    The first factor counts the rounds in which the arm could be compared with others, so that a
    moving base rate cancels; the second lets old evidence fade. An arm whose effect is z standard
    errors behind the leader's is drawn in proportion to (1 + z²/3)^-8. With n ≥ 64 arms, the
    probabilities are renewed once in n // 32 losses; they are always those of the real draw.

    Guarantee: none is proved. The evidence is from simulation, and is in the manual under
    "Choosing an algorithm". Against a true adversary, use `TsallisInf`.

    Reference: the weights 1 - p are the overlap weights of Li, Morgan and Zaslavsky 2018, and
    the draw is Maillard sampling (Bian and Jun 2022) with a heavier tail.
    """

    def start(self, problem: Problem) -> "AdaptiveState":
        by_arm = (np.zeros(problem.arms) for _ in range(7))
        pooled = Pooled(np.full(1, 0.5), np.zeros(1), np.zeros(1), np.zeros(1))
        patience = problem.arms // ARMS_FOR_A_LOSS
        return AdaptiveState(patience, pooled, np.zeros(1), np.zeros(1), *by_arm)


class Pooled(NamedTuple):
    """What all arms' losses say together."""

    base: Floats
    count: Floats
    weight: Floats
    squares: Floats  # weighted, around what the leader was expected to lose

    def move_base(self, surprise: float) -> float:
        step = surprise / minimum(self.count[0], BASE_WINDOW)
        self.base[0] += step
        return step

    def variance(self, unit: float) -> float:
        prior = PRIOR_SPREAD * unit
        return (self.squares[0] + prior / 4) / (self.weight[0] + prior)


class AdaptiveState(NamedTuple):
    patience: int  # how many losses may be learned before the arms are weighed again
    pooled: Pooled
    due: Floats  # the count of losses at which they will be
    lead: Floats  # the leader's effect when they last were
    totals: Floats  # by arm, sums of: weight * (loss - base)
    plays: Floats  # weight
    noise: Floats  # weight * (1 - p)
    effects: Floats  # the rest is worked out by `weigh`
    errors: Floats  # the effects' variances, as multiples of one loss's
    weights: Floats
    sums: Floats

    def choose(self, turn: Turn) -> Decision:
        # All runs learn equally many losses, so they agree on this.
        if turn.restricted or any_of(self.pooled.count[0] >= self.due[0]):
            self.weigh(turn)
            self.due[0] = where(turn.restricted, 0.0, self.pooled.count[0] + self.patience)
        total = self.sums[len(self.sums) - 1]
        if turn.reporting:
            for i in range(len(self.weights)):
                turn.report(i, self.weights[i] / total)
        arm = search(self.sums, turn.uniform(0))
        return turn.decide(arm, self.weights[arm] / total, self.pooled.base[0] + self.lead[0])

    def weigh(self, turn: Turn) -> None:
        unit = math.sqrt(turn.round)  # the weight of a play now
        prior, lead, lead_error = PRIOR_PLAYS * unit, math.inf, 0.0
        for i in range(len(self.totals)):
            share = 1.0 / (self.plays[i] + prior)
            self.effects[i] = self.totals[i] * share
            self.errors[i] = (self.noise[i] + prior) * unit * share * share
            leads = turn.allows(i) & (self.effects[i] < lead)
            lead = where(leads, self.effects[i], lead)
            lead_error = where(leads, self.errors[i], lead_error)
        variance, total = self.pooled.variance(unit), 0.0
        for i in range(len(self.totals)):
            gap = self.effects[i] - lead
            doubt = fma(TAIL * SKEW, gap, TAIL * variance) * (self.errors[i] + lead_error)
            weight = doubt / fma(gap, gap, doubt)
            for _ in range(3):
                weight *= weight
            self.weights[i] = where(turn.allows(i), weight, 0.0)
            total += self.weights[i]
            self.sums[i] = total
        self.lead[0] = lead

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        pooled, arm, unit = self.pooled, decision.arm, math.sqrt(turn.round)
        weight = (1.0 - decision.probability) * unit
        effect = self.totals[arm] / (self.plays[arm] + PRIOR_PLAYS * unit)
        pooled.count[0] += 1.0
        pooled.move_base(loss - pooled.base[0] - effect)
        pooled.weight[0] += weight
        pooled.squares[0] += weight * (loss - decision.note) * (loss - decision.note)
        self.totals[arm] += weight * (loss - pooled.base[0])
        self.plays[arm] += weight
        self.noise[arm] += weight * (1.0 - decision.probability)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        weight, change = (1.0 - decision.probability) * math.sqrt(turn.round), loss - old_loss
        self.pooled.squares[0] += weight * change * (loss + old_loss - 2.0 * decision.note)
        self.totals[decision.arm] += weight * (change - self.pooled.move_base(change))

    def inherit(self, old: "AdaptiveState", kept: Ints, round: int) -> None:
        for ours, theirs in zip(self.pooled, old.pooled, strict=True):
            ours[:] = theirs
        stayers, prior = slice(len(kept)), PRIOR_PLAYS * math.sqrt(round)
        self.plays[stayers], self.noise[stayers] = old.plays[kept], old.noise[kept]
        # A new arm starts untried, and level with the leader.
        self.totals[:] = prior * (old.totals[kept] / (old.plays[kept] + prior)).min()
        self.totals[stayers] = old.totals[kept]

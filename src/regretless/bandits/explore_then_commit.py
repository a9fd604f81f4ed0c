"""Explore-then-commit: an A/B test of a fixed size, and then its winner for good."""

import math
from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.leaders import best
from regretless.bandits.noise import check_sigma, covered_gaps
from regretless.bandits.tally import Tally, blank_tally
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import positive
from regretless.kernel import any_of, maximum, minimum, where

LONGEST_BLOCK = 2.0**53  # counts are exact up to here, and no run is as long
UNDECIDED = -1


class ExploreThenCommit(Algorithm):
    """Play each arm K times in a row, and from then on the one whose mean was best.

    Rule: K = max(1, ceil(4 sigma^2 ln(nT) / gap^2)) for n arms and the horizon T, which it must
    know. Later rewards never change the choice. While rewards from the exploration are still to
    come, it cycles through the arms. If nK >= T it never commits, and says so.

    Guarantee: on steady, sigma-sub-Gaussian arms whose gaps to the best are all 0 or at least
    `gap`, regret <= K sum_i gap_i + max_i gap_i. The smallest gap sets K for every arm, so the
    tempting bound sum_i 4 ln(nT) / gap_i is false when gaps differ.

    Reference: Lattimore and Szepesvari 2020, Bandit Algorithms, chapter 6.

    Args:
        gap: the smallest difference in mean reward that it must detect. In a simulation of steady
            arms it may be left out, and is then the environment's smallest.
        sigma: the rewards' sub-Gaussian scale: by default half of their range, or else a simulated
            environment's own, or else 1.
    """

    gap: float | None = None
    sigma: float | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        check_sigma(self.sigma)
        if self.gap is not None:
            positive(self.gap, "gap")

    def block(self, problem: Problem) -> int:
        """K, the number of times that each arm is explored."""
        horizon, gap = problem.required_horizon(self), self._gap(problem)
        if gap is None:
            raise ValueError(
                f"{self.name} must be told the smallest gap between mean rewards that matters, "
                "as in ExploreThenCommit(gap=0.1) or explore-then-commit:gap=0.1."
            )
        ratio = min(problem.noise(self.sigma) / gap, LONGEST_BLOCK)
        unrounded = 4 * ratio**2 * math.log(problem.arms * horizon)
        return max(1, math.ceil(min(unrounded, LONGEST_BLOCK)))

    def commits(self, problem: Problem) -> bool:
        """Whether it can run on `problem`, and finish exploring before the horizon."""
        if problem.horizon is None or self._gap(problem) is None:
            return False
        return problem.arms * self.block(problem) < problem.horizon

    def start(self, problem: Problem) -> "Commitment":
        arms = problem.arms
        return Commitment(
            tally=blank_tally(arms),
            blocks=np.full(arms, float(self.block(problem))),
            ends=np.full(arms, math.inf),
            now=np.zeros(1),
            explored=np.zeros(1, np.int64),
            winner=np.full(1, UNDECIDED),
            scores=np.zeros(arms),
        )

    def bound(self, problem: Problem, rounds: int) -> float | None:
        gaps, gap = covered_gaps(problem, self.sigma), self._gap(problem)
        # A gap typed as 0.1 must cover means of 0.4 and 0.5, which differ by a hair less.
        if gaps is None or gap is None or (gaps < gap * (1 - 1e-9)).any():
            return None
        return float(self.block(problem) * gaps.sum() + gaps.max(initial=0))

    def notes(self, problem: Problem) -> list[str]:
        notes, block, gap = [], self.block(problem), self._gap(problem)
        if self.gap is None and gap is not None:
            smallest = f"smallest gap, {gap * problem.scale:.3g}, which no real learner knows"
            found = smallest if gap < math.inf else "gaps, which are all 0"
            notes.append(f"{self.name} was given no gap, and took the environment's {found}.")
        if not self.commits(problem):
            notes.append(
                f"{self.name} can never commit: it explores {problem.arms:,} arms for {block:,} "
                f"rounds each, and the horizon is {problem.horizon:,}. Give it a larger gap or "
                "more rounds."
            )
        return notes

    def _gap(self, problem: Problem) -> float | None:
        if self.gap is not None:
            return self.gap / problem.scale
        if problem.gaps is None:
            return None
        return float(problem.gaps[problem.gaps > 0].min(initial=math.inf))


class Commitment(NamedTuple):
    """Blocks go by counts, not by the clock, so it does not matter who chose an arm."""

    tally: Tally  # of the exploration alone
    blocks: Floats  # K, for each arm
    ends: Floats  # the first round after each arm's exploration
    now: Floats
    explored: Ints  # all arms before this one have their K rewards
    winner: Ints
    scores: Floats

    def choose(self, turn: Turn) -> Decision:
        self.now[0] = turn.round
        if not (turn.restricted or turn.reporting):
            if not any_of(self.winner[0] == UNDECIDED):
                return turn.decide(self.winner[0], 1.0)
            if not (turn.waiting or any_of(self.explored[0] == len(self.blocks))):
                return turn.decide(self.explored[0], 1.0)
        self._score(turn)
        decision = best(turn, self.scores)
        if not turn.restricted:
            ready = (self.winner[0] == UNDECIDED) & (self.explored[0] == len(self.blocks))
            self.winner[0] = where(ready, decision.arm, self.winner[0])
        return decision

    def _score(self, turn: Turn) -> None:
        """Put first the next block; or else the next arm in the cycle; or else the best mean."""
        tally, arms = self.tally, len(self.blocks)
        exploring, pending = False, False
        for arm in range(arms):
            is_full = tally.tries(turn, arm) >= self.blocks[arm]
            self.ends[arm] = minimum(self.ends[arm], where(is_full, self.now[0], math.inf))
            exploring |= turn.allows(arm) & (self.ends[arm] == math.inf)
            pending |= turn.allows(arm) & (tally.pulls[arm] < self.blocks[arm])
        for arm in range(arms):
            in_blocks = where(self.ends[arm] == math.inf, float(arms - arm), 0.0)
            in_cycle = float((turn.round + arms - 2 - arm) % arms)
            on_merit = where(self.winner[0] == arm, math.inf, -tally.mean(arm, 0.0))
            self.scores[arm] = where(exploring, in_blocks, where(pending, in_cycle, on_merit))

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        if not any_of(self.winner[0] == UNDECIDED):
            return
        arm = decision.arm
        counts = turn.round < self.ends[arm]
        self.tally.add(arm, where(counts, 1.0, 0.0), where(counts, loss, 0.0))
        is_full = self.tally.pulls[arm] >= self.blocks[arm]
        if any_of(counts & is_full):
            after = maximum(self.now[0], float(turn.round)) + 1
            self.ends[arm] = minimum(self.ends[arm], where(is_full, after, math.inf))
            self._advance()

    def _advance(self) -> None:
        last = len(self.blocks) - 1
        while True:
            arm = minimum(self.explored[0], last)
            moves = (self.explored[0] <= last) & (self.tally.pulls[arm] >= self.blocks[arm])
            if not any_of(moves):
                return
            self.explored[0] += where(moves, 1, 0)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        counts = turn.round < self.ends[decision.arm]
        self.tally.add(decision.arm, 0.0, where(counts, loss - old_loss, 0.0))
        self.winner[0] = where(counts & (loss != old_loss), UNDECIDED, self.winner[0])

    def inherit(self, old: "Commitment", kept: Ints, round: int) -> None:
        self.tally.inherit(old.tally, kept)
        self.blocks[: len(kept)], self.ends[: len(kept)] = old.blocks[kept], old.ends[kept]
        self.now[0] = old.now[0]
        self._advance()
        if len(kept) == len(self.blocks) and old.winner[0] in kept:
            self.winner[0] = kept.tolist().index(old.winner[0])

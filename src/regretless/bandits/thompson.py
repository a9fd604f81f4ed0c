"""Thompson sampling: play the arm whose draw from its posterior is the largest."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.chances import chances
from regretless.bandits.contract import DRAWS_IN_A_ROUND, Algorithm, Decision, Problem, Turn
from regretless.bandits.posteriors import Betas, Normals, Posteriors
from regretless.bandits.screen import Screen, blank_screen
from regretless.bandits.variates import DRAWS_FOR_A_VARIATE
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import finite_array, unknown, within
from regretless.kernel import kernel, maximum, random_bits, where

FAMILIES = ("beta", "gaussian")
MOST_DRAWN_IN_FULL = 20  # with more arms, a screen is faster
BETA_LIMITS = 1e-3, 1e12
SPREAD_LIMITS = 1e-50, 1e50


class Thompson(Algorithm):
    """Thompson sampling (Thompson 1933; Agrawal and Goyal 2012).

    Rule: draw a mean for each arm from its posterior, and play the largest. With Beta posteriors,
    a reward r inside its range counts as a success with probability r, on a scale from 0 to 1.

    Guarantee: on steady Bernoulli arms its regret approaches Lai and Robbins's lower bound, and
    in practice little does better. It can fail badly if the rates move. That limit, of order
    ln(T) after T rounds, holds only as T grows, so no bound is drawn.

    Its probabilities are integrated, to about 1e-12, only when they are read.

    Args:
        family: "beta", the default for rewards in a range, or "gaussian", the default for rewards
            with no range or when `sigma` is given.
        sigma: the standard deviation of Gaussian rewards. By default it is the environment's, or
            half the range, or 1.
        prior: for Beta, (successes, failures), by default (1, 1). For Gaussian, (mean, standard
            deviation) in units of reward. By default that is the bottom and the width of the
            range, or (0, 1) with no range: set it if rewards are far from that size.
        priors: one such pair for each arm, in order. Arms added later get `prior`.
    """

    family: str | None = None
    sigma: float | None = None
    prior: Sequence[float] | None = None
    priors: Sequence[Sequence[float]] | None = None

    accepts_unbounded = True

    def __post_init__(self) -> None:
        if self.family not in (None, *FAMILIES):
            raise unknown("family", self.family, FAMILIES)
        if self.sigma is not None:
            within(self.sigma, "sigma", *SPREAD_LIMITS)
            if self.family == "beta":
                raise ValueError("sigma is for the Gaussian family. Leave it out for Beta.")
        if self.prior is not None:
            object.__setattr__(self, "prior", (*finite_array(self.prior, "prior", (2,)).tolist(),))
        if self.priors is not None:
            pairs = finite_array(self.priors, "priors", (None, 2)).tolist()
            object.__setattr__(self, "priors", tuple(map(tuple, pairs)))

    def start(self, problem: Problem) -> "Sampler":
        if self.priors is not None and len(self.priors) != problem.arms and not problem.resumed:
            raise ValueError(
                f"Thompson has {len(self.priors):,} priors for {problem.arms:,} arms. Give one for "
                "each arm, or one for all as prior=."
            )
        family = self.family or ("beta" if problem.bounded and self.sigma is None else "gaussian")
        posteriors = self._betas(problem) if family == "beta" else self._normals(problem)
        screen = blank_screen(problem.arms) if problem.arms > MOST_DRAWN_IN_FULL else None
        return Sampler(posteriors, screen)

    def integrate(self, state: "Sampler", turn: Turn) -> Floats:
        return chances(state.posteriors, turn.allowed if turn.restricted else None)

    def _betas(self, problem: Problem) -> Betas:
        if not problem.bounded:
            raise ValueError("Beta posteriors need rewards in a range. Use family='gaussian'.")
        pairs = self._pairs(problem, (1.0, 1.0))
        for extreme in (pairs.min(), pairs.max()):
            within(extreme, "Each number of a Beta prior", *BETA_LIMITS)
        successes, failures = pairs[:, : problem.arms].copy()
        return Betas(successes, failures, pairs[0, -1], pairs[1, -1], bool(pairs.min() < 1))

    def _normals(self, problem: Problem) -> Normals:
        means, spreads = self._pairs(problem, (problem.offset, problem.scale))
        means, spreads = (means - problem.offset) / problem.scale, spreads / problem.scale
        for extreme in (spreads.min(), spreads.max()):
            within(extreme, "A Gaussian prior's standard deviation", *SPREAD_LIMITS)
        within(abs(means).max(), "The size of a Gaussian prior's mean", 0, SPREAD_LIMITS[1])
        precisions, totals, arms = spreads**-2, means / spreads**2, problem.arms
        reward_precision = problem.noise(self.sigma) ** -2.0
        return Normals(
            precisions[:arms], totals[:arms], precisions[-1], totals[-1], reward_precision
        )

    def _pairs(self, problem: Problem, default: tuple[float, float]) -> Floats:
        """The priors as columns: each arm's, any that are left over, and last the common one."""
        own: Any = self.priors or ()
        common = [self.prior or default] * (max(problem.arms - len(own), 0) + 1)
        return np.array([*own, *common]).T.copy()


class Sampler(NamedTuple):
    posteriors: Posteriors
    screen: Screen | None

    def choose(self, turn: Turn) -> Decision:
        key = random_bits(turn.key, turn.round * DRAWS_IN_A_ROUND + 1)
        return turn.decide(_winner(self.posteriors, self.screen, turn, key))

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self.posteriors.add(turn, decision.arm, loss, 1.0)
        _follow(self.screen, self.posteriors, decision.arm)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.posteriors.add(turn, decision.arm, loss, 1.0)
        self.posteriors.add(turn, decision.arm, old_loss, -1.0)
        _follow(self.screen, self.posteriors, decision.arm)

    def inherit(self, old: Any, kept: Ints, round: int) -> None:
        self.posteriors.inherit(old.posteriors, kept)


@kernel
def _winner(posteriors: Posteriors, screen: Screen | None, turn: Turn, key: int) -> int:
    if screen is not None and not turn.restricted:
        return screen.winner(posteriors, key)
    top, winner = -math.inf, 0
    for arm in range(posteriors.arms()):
        if turn.allows(arm):
            draw = posteriors.ranking_draw(arm, key, arm * DRAWS_FOR_A_VARIATE)
            top, winner = maximum(draw, top), where(draw > top, arm, winner)
    return winner


@kernel
def _follow(screen: Screen | None, posteriors: Posteriors, arm: int) -> None:
    if screen is not None:
        screen.update(posteriors, arm)

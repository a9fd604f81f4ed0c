"""Thompson sampling for rewards that are linear in the context."""

import math

import numpy as np

from regretless.bandits.chances import chances
from regretless.bandits.contexts import Contextual
from regretless.bandits.contract import DRAWS_IN_A_ROUND, Decision, Problem, Turn
from regretless.bandits.leaders import best
from regretless.bandits.posteriors import Normals
from regretless.bandits.ridge import Ridge, RidgeState, Shared, blank_ridge, check_ridge
from regretless.base.arrays import Floats
from regretless.base.checks import within
from regretless.kernel import compiled, fma, kernel, maximum, normal, random_bits, sqrt, truncate

POOL = 4096  # posterior draws, of which a round plays one
LEAST_SPREAD = 1e-60


class LinearThompson(Contextual):
    """Linear Thompson sampling (Agrawal and Goyal 2013).

    Rule: draw weights from the normal distribution with the ridge regression's weights as its mean
    and covariance sigma^2 A^-1, as in `LinUcb`, and play the arm that they rate highest.

    Guarantee: for d features and T rounds, regret grows as d^1.5 sqrt(T), up to logarithms. That
    needs a far wider sigma than works best in practice, and gives the order alone, so no bound is
    drawn.

    Probabilities cost nothing until they are read. For a context that the arms share, they are
    integrated. With features for each arm no such integral is practical, so the draw that is played
    is one picked at random from 4,096, and an arm's probability is its exact share of their wins.

    Args:
        sigma: the noise in rewards, which sets how much it explores. By default it is the
            environment's, or half the range, or 1.
        ridge: as for `LinUcb`.
        intercept: as for `LinUcb`.
    """

    sigma: float | None = None
    ridge: float = 1.0
    intercept: bool = True

    accepts_unbounded = True

    def __post_init__(self) -> None:
        if self.sigma is not None:
            within(self.sigma, "sigma", 1e-30, 1e30)
        check_ridge(self.ridge, self.intercept)

    def start(self, problem: Problem) -> RidgeState:
        ridge = blank_ridge(self, problem, self.ridge, self.intercept)
        state = IndependentDraws if isinstance(ridge.layout, Shared) else JointDraw
        return state(ridge, problem.noise(self.sigma), np.zeros(problem.arms))

    def integrate(self, state: RidgeState, turn: Turn) -> Floats:
        ridge = state.ridge._replace(projection=state.ridge.projection.copy())
        allowed = np.ones(len(state.scores)) if turn.allowed is None else turn.allowed
        if isinstance(state, JointDraw):
            return _shares(ridge, state.exploration, turn.context, allowed, turn.key, turn.round)
        means, spreads = _beliefs(ridge, state.exploration, turn.context)
        return chances(Normals(spreads**-2, means / spreads**2, 1.0, 0.0, 1.0), allowed)


class IndependentDraws(RidgeState):
    """With a model for each arm, only each one's predicted reward has to be drawn."""

    def choose(self, turn: Turn) -> Decision:
        for arm in range(len(self.scores)):
            if turn.allows(arm):
                mean, spread = _belief(self.ridge, self.exploration, turn.context, arm)
                self.scores[arm] = fma(spread, turn.normal(arm + 1), mean)
        return turn.decide(best(turn, self.scores).arm)


class JointDraw(RidgeState):
    def choose(self, turn: Turn) -> Decision:
        ridge, member = self.ridge, truncate(turn.uniform(1) * POOL)
        _draw_weights(ridge, self.exploration, turn.key, turn.round, member, ridge.gain)
        for arm in range(len(self.scores)):
            self.scores[arm] = ridge.rate(turn.context, arm, ridge.gain)
        return turn.decide(best(turn, self.scores).arm)


@kernel
def _belief(ridge: Ridge, sigma: float, context: Floats, arm: int) -> tuple[float, float]:
    spread = maximum(sigma * sqrt(ridge.variance(context, arm)), LEAST_SPREAD)
    return ridge.mean(context, arm), spread


@compiled
def _beliefs(ridge: Ridge, sigma: float, context: Floats) -> Floats:
    beliefs = np.empty((2, len(ridge.pulls)))
    for arm in range(len(ridge.pulls)):
        beliefs[0, arm], beliefs[1, arm] = _belief(ridge, sigma, context, arm)
    return beliefs


@kernel
def _draw_weights(
    ridge: Ridge, sigma: float, key: int, round: int, member: int, weights: Floats
) -> None:
    """Fill `weights` with the draw numbered `member` in this round's pool."""
    stream = random_bits(key, round * DRAWS_IN_A_ROUND + 2 + member)
    for column in range(len(weights)):
        noise = sigma * sqrt(ridge.diagonals[0, column]) * normal(stream, column)
        weights[column] = ridge.weights[0, column] + noise
        for row in range(column):
            weights[row] = fma(ridge.triangles[0, row, column], noise, weights[row])


@compiled
def _shares(
    ridge: Ridge, sigma: float, context: Floats, allowed: Floats, key: int, round: int
) -> Floats:
    weights, scores = np.empty(len(ridge.gain)), np.empty(len(allowed))
    shares = np.zeros(len(allowed))
    for member in range(POOL):
        _draw_weights(ridge, sigma, key, round, member, weights)
        top, ties = -math.inf, 0
        for arm in range(len(scores)):
            scores[arm] = ridge.rate(context, arm, weights) if allowed[arm] else -math.inf
            ties = 1 if scores[arm] > top else ties + (scores[arm] == top)
            top = max(top, scores[arm])
        for arm in range(len(scores)):
            if scores[arm] == top:
                shares[arm] += 1 / (POOL * ties)
    return shares

"""An algorithm's weights through a market: compiled for the two usual ones, else step by step."""

import copy
import math
import numbers

import numpy as np

from regretless.base.arrays import Floats
from regretless.convex.domains import Simplex
from regretless.convex.learner import ConvexLearner
from regretless.convex.losses import LogWealth
from regretless.convex.recipes.exponentiated_gradient import ExponentiatedGradient
from regretless.convex.recipes.newton_step import OnlineNewtonStep
from regretless.convex.recipes.recipe import Recipe
from regretless.convex.simplex import softmax
from regretless.kernel import compiled


def invest(
    algorithm: Recipe | ConvexLearner, relatives: Floats, best: Floats
) -> tuple[Floats, float | None]:
    """The weights for each period and the next, and the bound on the regret against `best`."""
    periods, assets = relatives.shape
    equal = np.full(assets, 1 / assets)
    # Exact types, since a subclass may have changed the rule.
    if type(algorithm) is OnlineNewtonStep and algorithm.gradient_bound is None:
        rule = algorithm.portfolio_rule(equal)
        return rule.invest(relatives, equal), rule.guarantee(best)
    weights = np.empty((periods + 1, assets))
    if type(algorithm) is ExponentiatedGradient and isinstance(algorithm.rate, numbers.Real):
        rate = float(algorithm.rate)
        spreads = _exponentiate(relatives, rate, weights)
        return weights, math.log(assets) / rate + rate * spreads / 8  # by Hoeffding's lemma

    learner = _learner(algorithm, assets)
    for period, row in enumerate(relatives):
        weights[period] = learner.predict()
        learner.update(LogWealth(row))
    weights[-1] = learner.predict()
    is_covered = learner.rounds == periods and learner.domain.contains(best)
    return weights, learner.bound(best) if is_covered else None


def _learner(algorithm: Recipe | ConvexLearner, assets: int) -> ConvexLearner:
    if isinstance(algorithm, Recipe):
        return algorithm.on(Simplex(assets))
    domain, ones = algorithm.domain, np.ones(assets)
    if domain.dimension == assets and domain.extent()[0].min() > -1e-9:
        ends = domain.minimize_linear(ones), domain.minimize_linear(-ones)
        if all(end is not None and abs(end.sum() - 1) < 1e-7 for end in ends):
            return copy.deepcopy(algorithm)
    raise ValueError(
        f"A portfolio of {assets} assets needs a learner on Simplex({assets}) or on a part of it, "
        f"not on {domain}."
    )


@compiled
def _exponentiate(relatives: Floats, rate: float, weights: Floats) -> float:
    """Fill `weights`. Return the sum of the squared ranges of the gradients."""
    periods, assets = relatives.shape
    losses = np.zeros(assets)
    spreads = 0.0
    for period in range(periods):
        softmax(losses, rate, weights[period])
        growth, low, high = 0.0, math.inf, 0.0
        for i in range(assets):
            growth += weights[period, i] * relatives[period, i]
            low, high = min(low, relatives[period, i]), max(high, relatives[period, i])
        for i in range(assets):
            losses[i] -= relatives[period, i] / growth - 1
        spreads += ((high - low) / growth) ** 2
    softmax(losses, rate, weights[periods])
    return spreads

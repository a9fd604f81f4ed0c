"""Online portfolio selection: run an algorithm through past prices, beside the baselines."""

from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import within
from regretless.convex.learner import ConvexLearner
from regretless.convex.recipes.newton_step import OnlineNewtonStep
from regretless.convex.recipes.recipe import Recipe
from regretless.sequential.portfolio_market import read_market
from regretless.sequential.portfolio_report import Portfolio
from regretless.sequential.portfolio_strategies import invest
from regretless.sequential.portfolio_wealth import best_rebalanced, log_wealth
from regretless.sequential.series import Names

HIGHEST_COST = 0.25


def portfolio(
    prices: Any,
    algorithm: Recipe | ConvexLearner | None = None,
    *,
    relatives: bool = False,
    cost: float = 0.0,
    assets: Names | None = None,
    date: Names | None = None,
    day_first: bool | None = None,
    check: bool = True,
) -> Portfolio:
    """Invest 1 by `algorithm`, rebalancing after every row. No weight sees its own period.

    >>> result = portfolio([[10, 10], [10, 20], [10, 10]])
    >>> round(result.baselines["uniform"], 6), round(result.baselines["best_asset"], 6)
    (1.125, 1.0)

    Args:
        prices: a file, data frame, dict of columns or array, with one column for each asset.
        algorithm: a recipe, by default `OnlineNewtonStep()`; or a learner on the simplex or on a
            part of it, which is left unchanged.
        relatives: whether each number is a price over the previous one, and not a price.
        cost: the share of each amount bought or sold that is lost: 0.001 is 0.1%. The first
            purchase pays it, and so do the baselines.
        assets: the columns to invest in. By default, all that are not dates, labels or counters.
        date: the columns that order the rows, or "none" to keep them as they are.
        day_first: how to read 01/02/2024, where no other date settles it.
        check: whether to refuse prices that look like relatives, and the reverse.
    """
    algorithm = OnlineNewtonStep() if algorithm is None else algorithm
    if not isinstance(algorithm, Recipe | ConvexLearner):
        raise ValueError(
            "algorithm must be one such as OnlineNewtonStep() or ExponentiatedGradient(), "
            f"not {algorithm!r}."
        )
    cost = within(cost, "cost (a share, so 0.001 for 0.1%)", 0, HIGHEST_COST)
    market = read_market(prices, relatives, check, assets, date, day_first)
    moves, count = market.relatives, len(market.names)

    # Each asset's log-wealth, if it is bought at the start and held.
    held = np.zeros((len(moves) + 1, count))
    np.log(moves, out=held[1:])
    held[1] += np.log1p(-cost)
    np.cumsum(held, axis=0, out=held)
    leader = int(held[-1].argmax())
    curves = {"best_asset": held[:, leader].copy(), "buy_and_hold": _log_mean(held)}

    equal = np.full(count, 1 / count)
    best = free_best = best_rebalanced(moves, 0.0, equal)
    if cost:
        starts = free_best, equal, np.where(np.arange(count) == leader, 1.0, 0.0)
        found = (best_rebalanced(moves, cost, start) for start in starts)
        best = max(found, key=lambda weights: float(log_wealth(moves, weights, cost)[0][-1]))
    curves["uniform"] = log_wealth(moves, equal, cost)[0]
    curves["best_rebalanced"] = log_wealth(moves, best, cost)[0]

    weights, bound = invest(algorithm, moves, free_best)
    curve, turnover = log_wealth(moves, weights, cost)
    most, earned = (log_wealth(moves, mix, 0.0)[0][-1] for mix in (free_best, weights))
    return Portfolio(
        algorithm=algorithm.name if isinstance(algorithm, Recipe) else repr(algorithm),
        market=market,
        cost=cost,
        weight_history=weights,
        log_wealth=curve,
        baseline_log_wealth=curves,
        best_asset=market.names[leader],
        best_weights=dict(zip(market.names, best.tolist(), strict=True)),
        turnover=turnover / len(moves),
        regret=float(most - earned),
        bound=None if bound == np.inf else bound,
    )


def _log_mean(logs: Floats) -> Floats:
    """The logarithm of each row's mean. It overwrites `logs`."""
    top = logs.max(axis=1)
    logs -= top[:, None]
    mean: Floats = top + np.log(np.exp(logs, out=logs).mean(axis=1))
    return mean

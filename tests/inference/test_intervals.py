import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import regretless as rl
from regretless.inference.intervals import Scores


def primal_bounds(points, counts, corners):
    """Empirical likelihood by its definition: search over the distributions themselves."""
    support = np.vstack([points, corners])

    def likelihood(q):
        return counts @ np.log(q[: len(counts)])

    def solve(objective, *more):
        known = [lambda q: q.sum() - 1, lambda q: q @ support[:, 1]]
        return optimize.minimize(
            objective,
            np.r_[counts / counts.sum(), np.full(len(corners), 1e-4)],
            method="SLSQP",
            bounds=[(1e-9, 1)] * len(support),
            constraints=[*({"type": "eq", "fun": fun} for fun in known), *more],
            options={"ftol": 1e-12, "maxiter": 500},
        ).fun

    floor = -solve(lambda q: -likelihood(q)) - stats.t.ppf(0.975, counts.sum()) ** 2 / 2
    likely = {"type": "ineq", "fun": lambda q: likelihood(q) - floor}
    return [sign * solve(lambda q, sign=sign: sign * q @ support[:, 0], likely) for sign in (1, -1)]


@pytest.mark.parametrize("counts", [[60, 20, 15, 5], [150, 2, 30, 1], [40, 40, 5, 20]])
def test_the_dual_search_solves_the_primal_problem(counts):
    weights, rewards = np.array([0.3, 0.3, 4, 4]), np.array([0, 1, 0, 1])
    points = np.column_stack([weights * rewards, weights - 1])
    corners = np.array([[0, -1], [0, 9], [10, 9]], float)
    scores = Scores()
    scores.add(*np.repeat(points, counts, axis=0).T.copy())
    wanted = primal_bounds(points, np.array(counts), corners)
    assert scores.interval(corners, 0.95) == pytest.approx(wanted, abs=5e-4)


def test_with_mild_data_it_is_the_normal_interval():
    rewards = np.random.default_rng(0).uniform(0.49, 0.51, 100_000)
    ips = rl.evaluate_arrays(np.ones(100_000), rewards, np.ones(100_000)).estimates["ips"]
    assert (ips.high - ips.low) / 2 == pytest.approx(1.96 * stats.sem(rewards), rel=0.2)


def test_no_clicks_give_the_exact_binomial_bound():
    ips = rl.evaluate_arrays(np.ones(1000), np.zeros(1000), np.ones(1000)).estimates["ips"]
    assert (ips.low, ips.high) == pytest.approx((0, stats.beta.ppf(0.975, 1, 1000)), rel=0.05)


unit = st.floats(0, 1)


@given(st.lists(st.tuples(st.floats(1e-9, 1), unit, unit), min_size=1, max_size=30))
def test_intervals_are_finite_nested_and_hold_their_estimate(rows):
    narrow, wide = (
        rl.evaluate_arrays(*zip(*rows, strict=True), confidence=level).estimates["snips"]
        for level in (0.8, 0.99)
    )
    assert -1e-9 <= wide.low <= narrow.low + 1e-4 and narrow.high - 1e-4 <= wide.high <= 1 + 1e-9
    assert narrow.value is None or narrow.low <= narrow.value <= narrow.high


@pytest.mark.parametrize("probability", [1e-3, 1e-5, 1e-7, 1e-9, 1e-12, 1e-30, 1e-90])
@pytest.mark.parametrize("reward", [0, 1])
def test_one_enormous_weight_never_gives_false_confidence(probability, reward):
    rng = np.random.default_rng(0)
    log = {"arm": rng.integers(2, size=3000), "probability": np.full(3000, 0.5)}
    log["reward"] = rng.random(3000) < 0.3
    log["probability"][1000], log["reward"][1000] = probability, reward
    result = rl.evaluate(log, ["logged", "uniform"]).policies[1]
    assert all(each.low < 0.3 < each.high for each in result.estimates.values())
    assert result.difference.low < 0 < result.difference.high and result.warnings


@pytest.mark.parametrize("reward", [0, 1])
def test_rewards_that_never_vary_lie_in_every_interval(reward):
    log = {"arm": [0, 1] * 500, "probability": [0.5] * 1000, "reward": [reward] * 1000}
    for each in rl.evaluate(log, 1).estimates.values():
        assert each.low <= reward <= each.high < each.low + 0.02

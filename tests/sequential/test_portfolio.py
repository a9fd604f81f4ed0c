import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar

import regretless as rl
from regretless.base.settings import catalogue

PRICES = Path(__file__).parents[2] / "examples" / "prices.csv"
CUSTOMARY = rl.OnlineNewtonStep(delta=0.125)
MOVES = np.exp(np.random.default_rng(0).normal(0.002, 0.1, size=(80, 4)))


@pytest.mark.parametrize(
    ("name", "baselines", "gradient", "newton", "best"),
    [
        (
            "nyse_o",
            [54.1404, 14.4973, 27.0752, 250.5971],
            27.0949,
            109.1892,
            {"s06": 0.2767, "s09": 0.1953, "s20": 0.0927, "s23": 0.2507, "s26": 0.1845},
        ),
        (
            "djia",
            [1.1884, 0.7644, 0.8127, 1.2399],
            0.8100,
            1.5330,
            {"s03": 0.1584, "s04": 0.5270, "s08": 0.3146},
        ),
    ],
)
def test_the_standard_markets(data, name, baselines, gradient, newton, best):
    path = data / "olps" / f"{name}.csv"
    for algorithm, wealth in [(rl.ExponentiatedGradient(), gradient), (CUSTOMARY, newton)]:
        result = rl.portfolio(path, algorithm, relatives=True)
        assert result.wealth == pytest.approx(wealth, abs=1e-4)
    names = ["best_asset", "buy_and_hold", "uniform", "best_rebalanced"]
    assert [result.baselines[name] for name in names] == pytest.approx(baselines, abs=1e-4)
    held = {asset: weight for asset, weight in result.best_weights.items() if weight}
    assert held == pytest.approx(best, abs=1e-4)
    with pytest.raises(ValueError, match="Add --relatives"):
        rl.portfolio(path)


@pytest.mark.parametrize(("periods", "customary"), [(1000, 9.6), (10_000, 99.2)])
def test_the_default_has_a_guarantee_and_the_customary_setting_has_none(periods, customary):
    moves = np.tile([1, 1.01], (periods, 1))
    default = rl.portfolio(moves, relatives=True)
    assert default.regret == pytest.approx(0.25, abs=0.01) and default.regret < default.bound < 1
    leaning = rl.portfolio(moves, CUSTOMARY, relatives=True)
    assert leaning.regret == pytest.approx(customary, abs=0.05) and leaning.bound is None


def test_the_newton_step_follows_its_published_formula():
    beta, delta, mixing = 0.5, 0.7, 0.1
    algorithm = rl.OnlineNewtonStep(beta=beta, delta=delta, mixing=mixing)
    history = rl.portfolio(MOVES[:, :2], algorithm, relatives=True).weight_history
    matrix, vector, weights, across = np.eye(2), np.zeros(2), np.full(2, 0.5), np.array([1, -1])
    for day, following in zip(MOVES[:, :2], history[1:], strict=True):
        ratios = day / (weights @ day)
        matrix += np.outer(ratios, ratios)
        vector += (1 + 1 / beta) * ratios
        aim = delta * np.linalg.solve(matrix, vector)
        first = np.clip(across @ matrix @ (aim - [0, 1]) / (across @ matrix @ across), 0, 1)
        weights = (1 - mixing) * np.array([first, 1 - first]) + mixing / 2
        assert following == pytest.approx(weights, abs=1e-9)


@pytest.mark.parametrize(
    "algorithm", [rl.OnlineNewtonStep(), CUSTOMARY, rl.ExponentiatedGradient(2)], ids=str
)
def test_compiled_runs_match_the_learner(algorithm):
    quick = rl.portfolio(MOVES, algorithm, relatives=True)
    plain = rl.portfolio(MOVES, algorithm.on(rl.Simplex(4)), relatives=True)
    assert quick.weight_history == pytest.approx(plain.weight_history, abs=1e-11)


def test_a_subclass_is_not_replaced_by_the_compiled_run():
    class Tilted(rl.ExponentiatedGradient):
        def on(self, domain, start=None):
            return super().on(domain, [0.7, 0.1, 0.1, 0.1])

    assert rl.portfolio(MOVES, Tilted(), relatives=True).weight_history[0, 0] == 0.7


@pytest.mark.parametrize("name", sorted(catalogue(rl.Recipe).keys() - {"coin-betting"}))
def test_no_weight_sees_its_own_period_and_bounds_hold(name):
    algorithm = catalogue(rl.Recipe)[name]()
    whole, part = (rl.portfolio(moves, algorithm, relatives=True) for moves in (MOVES, MOVES[:50]))
    assert np.array_equal(whole.weight_history[:51], part.weight_history)
    assert whole.wealth == pytest.approx(np.prod(np.sum(whole.weight_history[:-1] * MOVES, axis=1)))
    assert whole.regret == pytest.approx(
        math.log(whole.baselines["best_rebalanced"] / whole.wealth)
    )
    assert whole.regret <= whole.bound


def test_a_learner_may_cap_its_weights_and_is_left_unchanged():
    capped = rl.Polytope(np.eye(4), np.full(4, 0.3), lower=0, equalities=([[1] * 4], [1]))
    learner = rl.MirrorDescent(rl.Euclidean(), capped, rate=1)
    result = rl.portfolio(MOVES[:20], learner, relatives=True)
    assert result.weight_history.max() == pytest.approx(0.3) and learner.rounds == 0
    with pytest.raises(ValueError, match=r"Simplex\(4\)"):
        rl.portfolio(MOVES, rl.AdaGrad().on(rl.Box(0, 1, 4)), relatives=True)


def test_costs_fall_on_what_is_traded():
    result = rl.portfolio([[10, 10], [10, 20], [10, 10]], cost=0.01)
    # Equal weights drift to (1/3, 2/3), so a sixth is sold and a sixth is bought.
    assert result.baselines["uniform"] == pytest.approx(0.99 * 1.5 * (1 - 0.01 / 3) * 0.75)
    assert result.baselines["best_asset"] == result.baselines["buy_and_hold"] == pytest.approx(0.99)
    first, second = result.weight_history[1]
    traded = abs(first - 1 / 3) + abs(second - 2 / 3)
    assert result.wealth == pytest.approx(0.99 * 1.5 * (1 - 0.01 * traded) * (first + second / 2))


@pytest.mark.parametrize("cost", [0.001, 0.02, 0.2])
def test_the_best_rebalanced_portfolio_allows_for_costs(cost):
    moves = np.tile([[1, 1.3], [1, 0.78]], (20, 1))

    def wealth(share):
        weights = np.array([share, 1 - share])
        growth = moves @ weights
        traded = np.abs(weights * moves / growth[:, None] - weights).sum(axis=1)
        return (1 - cost) * growth.prod() * np.prod(1 - cost * traded[:-1])

    inner = minimize_scalar(lambda share: -wealth(share), bounds=(0, 1)).x
    found = rl.portfolio(moves, relatives=True, cost=cost).baselines["best_rebalanced"]
    assert found == pytest.approx(max(map(wealth, (0, inner, 1))), rel=1e-7)


def test_every_form_of_the_same_prices_gives_the_same_wealth():
    frame = pd.read_csv(PRICES, parse_dates=["date"])
    values = frame.to_numpy()[:, 1:].astype(float)
    forms = [frame[::-1], frame.set_index("date")[::-1], frame.assign(id=frame.index), values]
    wealths = [rl.portfolio(form).wealth for form in forms]
    wealths.append(rl.portfolio(values[1:] / values[:-1], relatives=True).wealth)
    wealths.append(rl.portfolio(values / values[0]).wealth)
    assert wealths == pytest.approx([rl.portfolio(PRICES).wealth] * 6, rel=1e-10)


def test_the_other_kind_is_refused_with_the_flag_to_use():
    calm = MOVES**0.1
    for relatives in (calm, calm[:5], np.vstack([np.ones(4), calm])):
        with pytest.raises(ValueError, match="Add --relatives"):
            rl.portfolio(relatives)
    for prices in (calm.cumprod(axis=0), 50 * calm[:2], 1.2 * calm[:5]):
        with pytest.raises(ValueError, match="Leave out --relatives"):
            rl.portfolio(prices, relatives=True)
    result = rl.portfolio(calm, check=False)
    assert result.baselines["best_asset"] == pytest.approx((calm[-1] / calm[0]).max())


def test_wealth_beyond_any_float_is_still_reported(tmp_path):
    result = rl.portfolio(np.tile([[1, 4], [4, 1]], (600, 1)), relatives=True)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["wealth"] is None
    assert result.baseline_log_wealth["uniform"][-1] == pytest.approx(1200 * math.log(2.5))
    assert result.plot(tmp_path / "wealth.png").axes[0].get_title("left").endswith("power of ten")


def test_one_asset_is_just_held():
    result = rl.portfolio({"gold": [10.5, 12.0, 21.0]})
    assert [result.wealth, *result.baselines.values()] == pytest.approx([2] * 5)


@pytest.mark.parametrize(
    ("prices", "options", "message"),
    [
        ({"a": [9.5, 0, 9.5], "b": [3.5, 4, 5]}, {}, "column 'a' is 0"),
        ({"a": [9.5, "closed", 9.5], "b": [3.5, 4, 5]}, {}, "'closed' at .* column 'a'"),
        ({"a": [9.5, None, 9.5], "b": [3.5, 4, 5]}, {}, "missing at .* column 'a'"),
        ({"date": ["2024-01-02"] * 2, "a": [9.5, 9.6]}, {}, "repeated"),
        ([[9, 8], [9, math.nan]], {}, r"prices\[1, 1\] is nan"),
        ([[9, 1e-200], [9, 1e200]], {}, r"factor beyond .* prices\[1, 1\]"),
        (MOVES - 1, {"relatives": True}, "If these are returns"),
        ([[9, 8]], {}, "two rows"),
        ([9, 8], {}, "shape"),
        ([[9, 8], [9, 7]], {"cost": 1}, "cost"),
        ([[9, 8], [9, 7]], {"algorithm": "newton"}, "algorithm must be"),
    ],
)
def test_bad_input_is_refused(prices, options, message):
    with pytest.raises(ValueError, match=message):
        rl.portfolio(prices, **options)


def test_the_command_prints_writes_and_plots(command, tmp_path):
    options = "--cost", 0.001, "-a", "exponentiated-gradient:rate=0.5"
    files = "--out", "held.csv", "--plot", "wealth.svg"
    printed = json.loads(command("portfolio", PRICES, *options, *files, "--json").stdout)
    assert printed == rl.portfolio(PRICES, rl.ExponentiatedGradient(0.5), cost=0.001).to_dict()
    held = pd.read_csv(tmp_path / "held.csv")
    assert held.date.tolist() == pd.read_csv(PRICES).date.tolist()
    assert held.iloc[-1, 1:].tolist() == pytest.approx(
        [printed["wealth"], *printed["weights"].values()]
    )
    assert "technology" in (tmp_path / "wealth.svg").read_text()


def test_the_command_refuses_with_one_message(command, tmp_path):
    text = "date,a,b\n2024-01-02,9.5,3.5\n2024-01-03,9.6,0\n"
    (tmp_path / "prices.csv").write_text(text)
    assert "3, column 'b' of prices.csv is 0" in command("portfolio", "prices.csv", status=2).stderr
    assert "overwrite" in command("portfolio", "prices.csv", "--out", "prices.csv", status=2).stderr
    assert (tmp_path / "prices.csv").read_text() == text


def test_the_bound_of_exponentiated_gradient_is_hoeffdings():
    result = rl.portfolio(MOVES, rl.ExponentiatedGradient(rate=0.5), relatives=True)
    ranges = np.ptp(MOVES, axis=1) / (MOVES * result.weight_history[:-1]).sum(axis=1)
    assert result.bound == pytest.approx(math.log(4) / 0.5 + 0.5 * (ranges**2).sum() / 8)

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import regretless as rl

GENERATOR = np.random.default_rng(3)
Y = 100 + 10 * np.sin(np.arange(200) / 9) + GENERATOR.normal(0, 1, 200)
X = Y[:, None] + GENERATOR.normal([0.5, -1, 0], [1, 2, 4], (200, 3))
GAPPY = np.where(GENERATOR.random(X.shape) < [0, 0.2, 0], np.nan, X)
GAPPY[:120, 2] = np.nan
SLOPES = {
    "squared": lambda f, y: 2 * (f - y),
    "absolute": lambda f, y: np.sign(f - y),
    "percentage": lambda f, y: np.sign(f - y) / abs(y),
    "pinball": lambda f, y: (y < f) - 0.9,
}
every_algorithm = pytest.mark.parametrize(
    "algorithm", ["ml-poly", "boa", "ada-hedge", "hedge", "fixed-share"]
)


def frame(table=X, outcomes=Y):
    dates = np.datetime64("2024-01-01") + np.arange(len(table))
    return pd.DataFrame({"date": dates, "y": outcomes, **dict(zip("abc", table.T, strict=False))})


def test_operas_figures(data):
    result = rl.combine(data / "opera" / "electric_load.csv", "load")
    assert result.rmse == pytest.approx(1457.48, abs=0.005)
    expected = {"best_expert": 1479.80, "uniform": 1560.17, "best_convex": 1442.43}
    assert result.baselines == pytest.approx(expected, abs=0.005)
    assert result.weights == pytest.approx({"gam": 0.5771, "ar": 0.4229, "gbm": 0}, abs=5e-5)


@pytest.mark.parametrize("loss", SLOPES)
@pytest.mark.parametrize("delay", [0, 3])
def test_a_plain_transcription_with_gaps_and_late_outcomes(loss, delay):
    regrets, expected = np.zeros(GAPPY.shape), []
    for t, (row, y) in enumerate(zip(GAPPY, Y, strict=True)):
        known, awake = regrets[: max(t - delay, 0)], ~np.isnan(row)
        p = awake * np.maximum(known.sum(axis=0), 0)
        p = p / ((known**2).max() + (known**2).sum(axis=0)) if p.any() else 1.0 * awake
        expected.append(f := (p / p.sum()) @ np.nan_to_num(row))
        regrets[t] = np.nan_to_num(SLOPES[loss](f, y) * (f - row))
    quantile = 0.9 if loss == "pinball" else None
    result = rl.combine(GAPPY, Y, loss=loss, quantile=quantile, delay=delay)
    np.testing.assert_allclose(result.forecasts, expected, rtol=1e-10)


def test_hedge_learns_from_the_loss_itself():
    result = rl.combine([[0, 1]] * 3, [0, 0, 0], rl.Hedge(rate=1))
    assert result.forecasts == pytest.approx([0.5, 0.268941, 0.119203], abs=1e-6)


@every_algorithm
def test_defaults_suit_any_units(algorithm):
    result = rl.combine(X, Y, algorithm)
    assert result.rmse < result.baselines["uniform"]
    scaled = rl.combine(X * 1e6, Y * 1e6, algorithm)
    np.testing.assert_allclose(scaled.weight_history, result.weight_history, atol=1e-8)


@every_algorithm
@pytest.mark.parametrize("delay", [0, 4])
def test_no_forecast_sees_an_outcome_before_it_is_due(algorithm, delay):
    changed = Y + 3 * (np.arange(200) >= 60)
    first, second = (rl.combine(GAPPY, y, algorithm, delay=delay).forecasts for y in (Y, changed))
    assert 61 + delay <= (first != second).argmax() <= 63 + delay


@every_algorithm
@pytest.mark.parametrize("delay", [0, 2])
def test_rows_tables_and_saved_states_agree(algorithm, delay):
    whole = rl.combine(frame(GAPPY), "y", algorithm, delay=delay)
    combiner, stepped = rl.Combiner(list("abc"), algorithm, delay=delay), []
    for row, outcome in zip(GAPPY, Y, strict=True):
        stepped.append(combiner.predict(row))
        combiner.update(row, outcome)
    assert (stepped, combiner.weights) == (whole.forecasts.tolist(), whole.weights)

    open_ended = frame(GAPPY[:100, :2], np.where(np.arange(100) < 95, Y[:100], np.nan))
    today = rl.combine(open_ended, "y", algorithm, delay=delay)
    np.testing.assert_allclose(today.forecasts[: 96 + delay], stepped[: 96 + delay], rtol=1e-12)
    assert np.isfinite(today.forecasts).all()
    saved = rl.dumps(today.combiner)
    for first_row in (0, 80, 95):
        state = rl.loads(saved)
        tomorrow = rl.combine(frame(GAPPY)[first_row:], "y", resume=state)
        np.testing.assert_allclose(tomorrow.columns()["forecast"], stepped[95:], rtol=1e-12)
        assert rl.dumps(state) == saved


def test_a_late_outcome_is_judged_by_the_forecast_that_was_issued():
    combiner, issued = rl.Combiner(3), []
    for t, row in enumerate(X):
        issued.append(combiner.predict(row))
        if t >= 5:
            combiner.update(X[t - 5], Y[t - 5], issued[t - 5])
    assert issued == rl.combine(X, Y, delay=5).forecasts.tolist()


def test_a_stored_state_keeps_opening():
    state = rl.loads(Path(__file__).with_name("combiner_v1.json").read_text())
    resumed = rl.combine(frame(), "y", resume=state)
    assert resumed.weights == pytest.approx(rl.combine(frame(), "y", delay=1).weights)


def test_rows_without_dates_are_not_learned_twice():
    state = rl.combine(X[:150], Y[:150]).combiner
    for first_row in (0, 150):
        resumed = rl.combine(X[first_row:], Y[first_row:], resume=state)
        assert resumed.weights == rl.combine(X, Y).weights
    with pytest.raises(ValueError, match="already learned all 150 rows"):
        rl.combine(X[:150], Y[:150], resume=state)


def test_resuming_remembers_what_was_left_out_and_refuses_other_settings():
    state = rl.combine(frame()[:100], "y", experts="a,b").combiner
    assert rl.combine(frame()[100:101], "y", resume=state).experts == ("a", "b")
    assert rl.combine(frame(), "y", experts="a,b,c", resume=state).experts == ("a", "b", "c")
    with pytest.raises(ValueError, match="has algorithm ml-poly, and cannot continue with boa"):
        rl.combine(frame(), "y", "boa", resume=state)


def test_results_line_up_with_the_rows_given():
    shuffled = frame().sample(frac=1, random_state=1)
    expected = rl.combine(X, Y).forecasts
    for outcomes in ("y", shuffled["y"]):
        result = rl.combine(shuffled, outcomes)
        assert result.experts == ("a", "b", "c")
        assert result.forecasts.tolist() == expected[shuffled.index].tolist()
        assert result.columns()["forecast"].tolist() == expected.tolist()


@every_algorithm
@pytest.mark.parametrize("row", [0, 2, 40])
@pytest.mark.parametrize("column", [0, 2, 3])
def test_one_huge_outlier_silences_nobody(algorithm, row, column):
    numbers = np.column_stack([X, Y])
    numbers[row, column] = 1e9
    clean, result = (
        rl.combine(X, Y, algorithm),
        rl.combine(numbers[:, :3], numbers[:, 3], algorithm),
    )
    errors = [np.std((each.forecasts - Y)[100:]) for each in (result, clean)]
    assert errors[0] < 1.15 * errors[1]
    assert result.weights[0] > 0.4
    if row != 2 or column != 3 or result.combiner.gradient:
        place = f"outcomes[{row}]" if column == 3 else f"forecasts[{row}, {column}]"
        assert place in result.notes[0]


def test_an_expert_who_keeps_failing_is_dropped_and_damping_can_be_turned_off():
    table = X.copy()
    table[40::10, 0] = 1e9
    assert abs(rl.combine(table, Y).forecasts - Y)[61:].max() < 20
    table[41:] = X[41:]
    assert rl.combine(table, Y, damp_outliers=False).weights[0] == 0


@pytest.mark.parametrize("loss", ["absolute", "percentage", "pinball"])
@pytest.mark.parametrize("count", [3, 150])
def test_the_best_mix_matches_a_linear_program(loss, count):
    table = (
        Y[:, None] + np.random.default_rng(0).standard_t(3, (200, count)) + np.arange(count) / 40
    )
    over, under = (0.1, 0.9) if loss == "pinball" else (1, 1)
    scale = 1 / Y if loss == "percentage" else np.ones(200)
    best = linprog(
        np.concatenate([np.zeros(count), over * scale, under * scale]) / 200,
        A_eq=np.block([[table, -np.eye(200), np.eye(200)], [np.ones(count), np.zeros(400)]]),
        b_eq=[*Y, 1],
    )
    result = rl.combine(table, Y, loss=loss, quantile=0.9 if loss == "pinball" else None)
    found = result.to_dict()["baseline_losses"]["best_convex"]
    assert found == pytest.approx(best.fun, rel=2e-6)


def test_baselines_fill_gaps_with_the_mean_of_the_others():
    result = rl.combine([[1, np.nan, 5], [4, 2, 0]], [2, 2])
    assert result.baselines["uniform"] == result.baselines["best_expert"] == pytest.approx(0.5**0.5)


def altered(row, **cells):
    table = frame().astype(dict.fromkeys(cells, object))
    table.loc[row, list(cells)] = list(cells.values())
    return table


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((altered(7, y=None), "y"), {}, "row 7.*column 'y' is missing"),
        ((altered(7, b="oops"), "y"), {}, "'oops' at row 7.*column 'b'"),
        ((altered(7, b=1e200), "y"), {}, "row 7.*column 'b' is too large"),
        ((altered(7, a=None, b=None, c=None), "y"), {}, "row 7.*no forecast from any expert"),
        ((altered(7, y=0.0), "y"), {"loss": "percentage"}, "row 7.*no percentage error"),
        (([[1, np.inf]], [1]), {}, r"forecasts\[0, 1\] is too large"),
        ((X, Y[1:]), {}, "each of the 200 rows"),
        ((Y, Y), {}, "a column for each expert"),
        ((frame(), "z"), {}, "Unknown column 'z'"),
        ((X, Y, rl.Exp3()), {}, "must be one for experts"),
        ((X, Y), {"quantile": 90}, "quantile must be above 0 and below 1"),
        ((X, Y), {"loss": "absolut"}, "Did you mean 'absolute'"),
        ((X, Y), {"delay": -1}, "delay must be a whole number"),
    ],
)
def test_bad_input_is_refused_with_its_place(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        rl.combine(*arguments, **options)


def test_a_missing_outcome_can_be_passed_over():
    result = rl.combine(altered(7, y=None), "y", skip_missing=True)
    without = rl.combine(frame().drop(index=7), "y")
    assert (result.weights, result.rmse) == (without.weights, without.rmse)
    assert np.isfinite(result.forecasts[7])


@pytest.mark.parametrize(
    ("forecasts", "outcome"),
    [([1, 2], np.nan), ([1, 2], None), ([1, np.inf], 1), ([None, None], 1), ([1], 1), ({2: 1}, 1)],
)
def test_a_bad_row_leaves_the_combiner_unchanged(forecasts, outcome):
    combiner = rl.Combiner(2, delay=1)
    combiner.update([3, 4], 3)
    before = rl.dumps(combiner)
    with pytest.raises(ValueError, match="outcome|expert"):
        combiner.update(forecasts, outcome)
    assert rl.dumps(combiner) == before


@pytest.mark.parametrize("outcomes", [Y, np.full(200, np.nan)])
def test_the_plot_names_the_heaviest_experts(outcomes):
    plot = rl.combine(np.tile(X, 4), outcomes, experts=[f"_{i}$" for i in range(12)]).plot()
    labels = [text.get_text() for text in plot.axes[0].get_legend().get_texts()]
    assert (len(labels), labels[0], labels[-1]) == (10, "3 others", "_0$")


def test_a_state_keeps_to_its_outcome_and_its_dates():
    state = rl.combine(frame()[:100], "y").combiner
    with pytest.raises(ValueError, match="forecasts 'y', not 'a'"):
        rl.combine(frame(), "a", resume=state)
    with pytest.raises(ValueError, match="could learn a row twice"):
        rl.combine(frame()[50:], "y", date="none", resume=state)


def test_a_copy_of_the_outcomes_is_pointed_out():
    assert "Equal to the outcomes: copy." in rl.combine(frame().assign(copy=Y), "y").notes[0]
    assert rl.combine(frame(), "y").notes == []


def test_an_expert_is_shown_with_the_error_of_its_own_rows():
    [row] = [line for line in str(rl.combine(GAPPY, Y)).splitlines() if line.startswith("2 ")]
    own = np.sqrt(np.mean((X[120:, 2] - Y[120:]) ** 2))
    assert [float(cell) for cell in row.split()[1:3]] == pytest.approx([80, own], rel=1e-4)


def test_results_never_replace_their_input(tmp_path):
    frame().to_csv(path := tmp_path / "a.csv", index=False)
    before = path.read_bytes()
    for result in (rl.combine(path, "y"), rl.portfolio(path)):
        with pytest.raises(ValueError, match="would overwrite"):
            result.write(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_few_rows_of_very_many_experts_can_be_fitted_exactly(loss):
    table = np.random.default_rng(0).normal(size=(20, 2000))
    losses = rl.combine(table, np.zeros(20), loss=loss).to_dict()["baseline_losses"]
    assert losses["best_convex"] < 1e-9


def test_the_best_mix_survives_twins_and_an_outlier():
    table = np.column_stack([X, X[:, 0], Y + 1e9 * (np.arange(200) == 7) + 5])
    found, clean = (rl.combine(each, Y, loss="absolute").to_dict() for each in (table, X))
    best = clean["baseline_losses"]["best_convex"]
    assert 0.98 * best < found["baseline_losses"]["best_convex"] <= best * (1 + 2e-6)


def test_a_sleeper_is_charged_our_loss_in_any_units():
    small, large = (rl.combine(GAPPY * unit, Y * unit, "hedge") for unit in (1, 1e3))
    np.testing.assert_allclose(large.weight_history, small.weight_history, atol=1e-8)


def test_an_outlier_that_is_learned_late_is_still_placed():
    outcomes = np.where(np.arange(200) == 50, 1e9, Y)
    assert "outcomes[50]" in rl.combine(X, outcomes, delay=3).notes[0]

import numpy as np
import pandas as pd
import pytest

from regretless.sequential.series import read_series

ROWS = 40
GENERATOR = np.random.default_rng(0)
LOAD = GENERATOR.normal(55_000, 9_000, ROWS)
DATA = {"load": LOAD, "a": LOAD + GENERATOR.normal(0, 900, ROWS), "b": (LOAD * 1.02).round()}
WEEKS = np.datetime64("2007-11-12") + 7 * np.arange(ROWS)
MONTHS = pd.period_range("1998-03", periods=ROWS, freq="M")
QUARTERS = pd.period_range("2010Q2", periods=ROWS, freq="Q")
SPELLINGS = {
    **{spelling: MONTHS.strftime(spelling).tolist() for spelling in ("%b-%y", "%m/%Y", "%YM%m")},
    "quarters": QUARTERS.strftime("Q%q %Y").tolist(),
    "iso": WEEKS.astype(str).tolist(),
    "typed": WEEKS,
    "digits": [int(str(day).replace("-", "")) for day in WEEKS],
    "serial": WEEKS.astype(int) + 25_569,
    "serial with a time": WEEKS.astype(int) + 25_569.5,
    "unix": WEEKS.astype(int) * 86_400,
    "years": 1980 + np.arange(ROWS),
}


def read(extra, order=slice(None), **options):
    table = {name: np.asarray(values)[order] for name, values in {**extra, **DATA}.items()}
    return read_series(table, noun="experts", outcome="load", **options)


@pytest.mark.parametrize("name", ["date", "when"])
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("order", [slice(None, None, -1), GENERATOR.permutation(ROWS)])
def test_dates_order_the_rows_and_are_not_data(name, spelling, order):
    series = read({name: SPELLINGS[spelling]}, order)
    assert series.names == ["a", "b"]
    assert series.values[:, 0].tolist() == DATA["a"].tolist()
    assert series.numbers("load").tolist() == LOAD.tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"Year": 2020 + np.arange(ROWS) // 12, "Month": np.arange(ROWS) % 12 + 1},
        {"date": np.repeat(WEEKS[:2], 20), "hour": np.arange(ROWS) % 20},
        {"date": np.repeat(WEEKS[:2], 20), "time": [f"{i % 20}:30" for i in range(ROWS)]},
        {"t": np.arange(ROWS) + 990},
        {"week": np.arange(ROWS) + 1},
        {"issued": WEEKS - 7, "target": WEEKS},
        {"year": MONTHS.year, "month": MONTHS.strftime("%B")},
        {"year": QUARTERS.year, "quarter": QUARTERS.strftime("Q%q")},
        {"Jahr": MONTHS.year, "Monat": MONTHS.month},
        {"when": [f"Week {number}" for number in range(ROWS)]},
        {"day": pd.date_range("2024-01-15", periods=ROWS).strftime("%d-%b")},
    ],
)
def test_other_ways_to_say_when(columns):
    assert read(columns, slice(None, None, -1)).numbers("load").tolist() == LOAD.tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"year": 2007 + np.arange(ROWS) // 15},
        {"week": (np.arange(ROWS) + 30) % 52 + 1},
        {"id": GENERATOR.permutation(ROWS) * 13 + 50_000},
        {"StoreID": np.full(ROWS, 17)},
        {"n": np.arange(ROWS)},
        {"region": ["north"] * ROWS},
        {"machine": ["M4", "M3", "M2", "M1"] * 10},
        {"month": MONTHS.strftime("%b")},
        {"a error": DATA["a"] - LOAD},
        {"spare": np.full(ROWS, np.nan)},
    ],
)
def test_labels_and_counters_are_left_out_and_change_no_order(columns):
    series = read(columns)
    assert (series.names, list(series.left_out)) == (["a", "b"], list(columns))
    assert series.numbers("load").tolist() == LOAD.tolist()


def test_a_forecast_may_have_a_calendar_word_in_its_name():
    assert read({"last_year": (LOAD + 500).round()}).names == ["last_year", "a", "b"]


@pytest.mark.parametrize(
    "values",
    [
        *(np.arange(ROWS) % 2, GENERATOR.integers(1, 9, ROWS), ["?"] * 39 + ["55000"]),
        *(GENERATOR.normal(12, 4, ROWS), 2021 + np.arange(ROWS) / 12),
    ],
)
def test_an_unclear_column_is_asked_about(values):
    with pytest.raises(ValueError, match="whether 'c' is among the experts.*--experts a,b"):
        read({"c": values})
    assert read({"c": values}, columns="B, a").names == ["b", "a"]


def test_a_repeated_date_is_refused_with_both_places():
    dates = WEEKS.copy()
    dates[9] = dates[3]
    with pytest.raises(ValueError, match="2007-12-03 is repeated: at row 3.* and at row 9"):
        read({"date": dates})
    assert read({"date": dates}, date="none").names == ["a", "b"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"year": 2009 - np.arange(ROWS) // 15}, "may be newest first"),
        ({"month": MONTHS.strftime("%b")[::-1]}, "may be newest first"),
        ({"issued": WEEKS[::-1], "target": WEEKS}, "different orders"),
    ],
)
def test_an_unclear_order_is_asked_about(columns, message):
    with pytest.raises(ValueError, match=message):
        read(columns)


def test_the_outcome_cannot_be_named_as_data():
    with pytest.raises(ValueError, match="'load' is the date or outcome"):
        read({}, columns=["a", "load"])


def test_without_an_outcome_whole_numbers_among_fractions_are_asked_about():
    prices = {"T": DATA["a"], "cash": np.ones(ROWS)}
    assert read_series(prices, noun="assets").names == ["T", "cash"]
    with pytest.raises(ValueError, match="'volume'.*--assets T,cash"):
        read_series({**prices, "volume": DATA["b"]}, noun="assets")


def test_a_forecast_may_rise_evenly_if_the_outcome_does():
    table = {"y": [11, 19, 32], "a": [10, 20, 30], "b": [12, 18, 35]}
    assert read_series(table, noun="experts", outcome="y").names == ["a", "b"]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_weeks_that_start_again_cannot_order_the_rows(order):
    with pytest.raises(ValueError, match="'week' starts again"):
        read({"week": (np.arange(ROWS) + 30) % 52 + 1}, order, date="week")


def test_a_model_may_have_error_in_its_name():
    assert read({"error correction": LOAD + 500}).names == ["error correction", "a", "b"]

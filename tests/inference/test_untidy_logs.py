"""Logs and policies as people bring them, where a careless reading is silently wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import regretless as rl


def ab_log(rows=6000, rates=(0.1, 0.2), share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    is_b = rng.random(rows) < share
    reward = 1 * (rng.random(rows) < np.where(is_b, rates[1], rates[0]))
    return pd.DataFrame({"arm": np.where(is_b, "b", "a"), "probability": 0.5, "reward": reward})


@pytest.mark.parametrize("column", ["arm", "reward"])
@pytest.mark.parametrize("features", [None, []])
def test_a_sorted_log_does_not_bias_the_doubly_robust_estimate(column, features):
    log = ab_log().sort_values(column, ascending=column == "arm")
    result = rl.evaluate(log, "b", features=features)
    assert result.estimates["dr"].value == pytest.approx(result.estimates["snips"].value, abs=0.003)
    assert "sorted by something other than time" in repr(result)


def test_a_verdict_refuses_a_log_sorted_by_reward():
    with pytest.raises(ValueError, match="sorted by reward"):
        rl.verdict(ab_log().sort_values("reward", kind="stable"))
    assert rl.verdict(ab_log(rates=(0, 0))).winner is None


def test_a_weak_leak_narrows_no_interval_unless_it_is_named():
    log = ab_log(4000, (0.1, 0.115))
    log["seconds"] = 30 * log.reward + np.random.default_rng(1).exponential(5, 4000)
    guessed, named, plain = (
        rl.evaluate(log, ["a", "b"], **options).policies[1]
        for options in ({}, {"features": ["seconds"]}, {"estimators": ["snips"]})
    )
    for safe, narrow, wanted in [
        (guessed.estimates["dr"], named.estimates["dr"], plain.estimates["snips"]),
        (guessed.difference, named.difference, plain.difference),
    ]:
        assert safe.value == narrow.value
        assert safe.low <= wanted.low and safe.high >= wanted.high
        assert narrow.high - narrow.low < 0.8 * (wanted.high - wanted.low)
    context = rl.evaluate(log.rename(columns={"seconds": "x_seconds"}), "b")
    assert context.estimates["dr"] == named.estimates["dr"]


def test_evaluate_says_first_that_a_split_is_broken():
    result = rl.evaluate(ab_log(share=0.7), rl.Uniform())
    assert "Arm b was played 1.4" in repr(result).splitlines()[0]
    assert not rl.evaluate(ab_log(), rl.Uniform()).warnings


def test_visitors_who_mostly_keep_their_arm():
    log = pd.concat([ab_log(300).assign(user_id=np.arange(300))] * 4, ignore_index=True)
    log.loc[::20, "arm"] = "a"
    with pytest.raises(ValueError, match="Visitors return and keep their arm"):
        rl.verdict(log)
    assert "Visitors return" in rl.evaluate(log).warnings[0]
    assert not rl.evaluate(ab_log().assign(user_id=np.arange(6000) % 50)).warnings


MOMENTS = pd.date_range("2026-01-01", periods=6000, freq="min")


@pytest.mark.parametrize(
    "clue",
    [
        {"time": MOMENTS.date},
        {"created_at": MOMENTS},
        {"date": MOMENTS.strftime("%Y-%m-%d")},
        {"date": MOMENTS.strftime("%Y-%m-%d"), "time": MOMENTS.strftime("%H:%M")},
        {"id": np.arange(6000)},
    ],
)
def test_a_log_that_is_newest_first(clue):
    log, wanted = ab_log().assign(**clue), rl.verdict(ab_log())
    for rows in (log, log[::-1]):
        result = rl.verdict(rows)
        assert (result.decided_at, result.pairs) == (wanted.decided_at, wanted.pairs)


def test_the_first_visit_is_the_earliest():
    log = {"id": [7, 7], "time": [2, 1], "arm": ["a", "a"], "probability": [1, 1], "reward": [0, 1]}
    assert rl.read_log(log, skip_bad_rows=True).reward.tolist() == [1]


def test_a_duration_named_time_does_not_reorder_the_rows():
    log, rng = ab_log(), np.random.default_rng(1)
    timed = log.assign(time=10 * log.reward + rng.exponential(10, 6000))
    assert rl.verdict(timed).pairs == rl.verdict(log).pairs
    assert rl.read_log(timed, columns={"time": "time"}).source_rows is not None
    shuffled = log.assign(time=np.sort(rng.random(6000))).sample(frac=1, random_state=1)
    assert rl.verdict(shuffled).pairs == rl.verdict(log).pairs


def test_a_cost_beside_another_outcome_is_not_taken_for_the_goal():
    log = ab_log().assign(cost=lambda log: np.where(log.arm == "b", 0.5, 0.2))
    assert rl.read_log(log).features == []
    assert rl.verdict(log.rename(columns={"reward": "converted"})).winner == "b"
    with pytest.raises(ValueError, match="Either 'cost' or 'revenue'"):
        rl.verdict(log.rename(columns={"reward": "revenue"}))
    assert rl.verdict(log, columns={"cost": "cost"}).winner == "a"


@pytest.mark.parametrize(
    "policy",
    [
        pd.Series({"b": 1.0, "a": 0.0}),
        pd.DataFrame({"b": np.ones(100), "a": 0.0}),
        {"b": np.ones(100), "a": np.zeros(100)},
        np.full(100, "b"),
        pd.Series(["b"] * 100),
        ["b"] * 100,
        [[0, 1]] * 100,
    ],
)
def test_a_policy_goes_by_the_names_of_its_arms(policy):
    [value] = rl.evaluate(ab_log(100), policy).policies
    assert value.estimates == rl.evaluate(ab_log(100), "b").estimates


def test_arms_that_are_numbers():
    log = ab_log().assign(arm=lambda log: 1 * (log.arm == "b"), pick=1)
    assert rl.evaluate(log, lambda row: row["pick"]).estimates == rl.evaluate(log, 1).estimates
    with pytest.raises(ValueError, match="could hold arms or probabilities"):
        rl.evaluate(log, "pick")
    shifted = log.assign(arm=log.arm + 1, pick=2)
    assert rl.evaluate(shifted, "pick").estimates == rl.evaluate(log, 1).estimates
    assert rl.verdict(log, retired=0).records[0].retired


def test_a_word_left_out_of_a_vowpal_line_is_zero(tmp_path):
    is_red, actions = np.random.default_rng(0).integers(2, size=(2, 2500))
    lines = (
        f"{action + 1}:{red ^ action}:0.5 | {'red' * red}\n"
        for red, action in zip(is_red, actions, strict=True)
    )
    (tmp_path / "log.vw").write_text("".join(lines))
    log = rl.read_log(tmp_path / "log.vw")
    assert log.numbers("|red").tolist() == is_red.tolist()
    result = rl.evaluate(log, lambda row: 1 + row["|red"], model=Ridge())
    assert result.estimates["dm"].value == pytest.approx(0, abs=0.03)


def test_a_short_log_is_not_blamed_on_its_weights():
    assert "too few rows (30)" in rl.evaluate(ab_log(30)).warnings[0]


def test_costs_that_are_all_zero_do_not_show_which_way_they_could_go():
    log = ab_log(200, rates=(0, 0)).rename(columns={"reward": "cost"})
    estimate = rl.evaluate(log).estimates["snips"]
    assert estimate.low < -0.01 and estimate.high > 0.01

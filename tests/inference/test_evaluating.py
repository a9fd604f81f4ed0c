import json

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge

import regretless as rl
from regretless.inference.models import reward_model

ARMS = np.array(["a", "b"])


def draw(rows=4000, seed=0):
    """Arm a pays 0.2 + 0.6 x and arm b pays 0.5, so always playing either earns 0.5."""
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    chance_of_b = 0.2 + 0.6 * x
    is_b = rng.random(rows) < chance_of_b
    return {
        "arm": ARMS[1 * is_b],
        "probability": np.where(is_b, chance_of_b, 1 - chance_of_b),
        "reward": np.where(is_b, 0.5, 0.2 + 0.6 * x) + rng.uniform(-0.1, 0.1, rows),
        "x": x,
    }


def values(result, policy=0):
    return {name: estimate.value for name, estimate in result.policies[policy].estimates.items()}


def width(estimate):
    return estimate.high - estimate.low


def test_open_bandit_dataset(data):
    result = rl.evaluate(data / "obd/bts_all.csv", rl.Uniform())
    assert values(result)["ips"] == pytest.approx(0.002360, abs=5e-7)
    assert values(result)["snips"] == pytest.approx(0.002334, abs=5e-7)
    assert (result.effective_sample_size, result.largest_weight) == pytest.approx(
        (340.4, 277.8), abs=0.05
    )
    assert repr(result).startswith("This log cannot support a firm answer")


def test_vowpal_wabbit_logs(data):
    text = rl.evaluate(data / "vw/rcv1_raw_cb_small.vw", [1, 2])
    assert [values(text, k)["ips"] for k in (0, 1)] == pytest.approx([-0.448, -0.506])
    assert [values(text, k)["snips"] for k in (0, 1)] == pytest.approx([-0.4444, -0.5101], abs=5e-5)
    assert "holds costs" in repr(text)
    dsjson = rl.evaluate(data / "vw/dsjson_cb.json", ["uniform", 1, 2, 3, 4])
    wanted = [0.153453, 0.306905, 0.051151, 0.153453, 0.102302]
    assert [values(dsjson, k)["ips"] for k in range(5)] == pytest.approx(wanted, abs=5e-7)
    assert values(dsjson)["snips"] == pytest.approx(0.169014, abs=5e-7)
    assert rl.evaluate(data / "vw/decisionservice.json").arms == 12


def test_every_form_of_a_policy_gives_the_same_estimates():
    log = draw()
    wants_a = log["x"] > 0.5
    matrix = np.column_stack([wants_a, ~wants_a]) * 1.0
    own = np.where(log["arm"] == "a", *matrix.T)
    wanted = rl.evaluate(log, lambda row: "a" if row["x"] > 0.5 else "b")
    assert values(wanted)["ips"] == pytest.approx(np.mean(own / log["probability"] * log["reward"]))
    assert wanted.estimates["dr"].low < 0.575 < wanted.estimates["dr"].high
    for extra, policy in [
        ({}, matrix),
        ({}, lambda row: [row["x"] > 0.5, row["x"] <= 0.5]),
        ({"pick": ARMS[1 * ~wants_a]}, "choice:pick"),
        ({"new_a": matrix[:, 0], "new_b": matrix[:, 1]}, "columns:new"),
    ]:
        assert values(rl.evaluate(log | extra, policy)) == pytest.approx(values(wanted))
    for result in (
        rl.evaluate(log | {"new": own}, "column:new"),
        rl.evaluate(log, own),
        rl.evaluate_arrays(log["probability"], log["reward"], own),
    ):
        assert result.estimates["snips"] == pytest.approx(wanted.estimates["snips"])
        assert values(result).get("dm") is None


def test_a_saved_learner_is_judged_as_it_stands(tmp_path):
    bandit = rl.Bandit(["b", "a"], rl.Exp3(rate=0.5), seed=1)
    bandit.learn(bandit.choose(), reward=0.0)
    (tmp_path / "learner.json").write_text(saved := rl.dumps(bandit))
    mix = dict(zip("ba", bandit.probabilities(), strict=True))
    result = rl.evaluate(draw(), [mix, bandit, str(tmp_path / "learner.json")])
    assert values(result, 0) == values(result, 1) == values(result, 2)
    assert rl.dumps(bandit) == saved


@pytest.mark.parametrize("fit", ["earlier", "folds"])
@pytest.mark.parametrize("model", [None, Ridge()])
def test_a_reward_model_narrows_the_interval(model, fit):
    estimates = rl.evaluate(draw(20_000), "a", model=model, fit=fit, features=["x"]).estimates
    assert width(estimates["dr"]) < 0.8 * width(estimates["snips"])
    assert estimates["dr"].low < 0.5 < estimates["dr"].high
    assert estimates["dm"].value == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize("fit", ["earlier", "folds"])
def test_no_row_is_predicted_by_a_model_that_saw_it(fit):
    checked = []

    class Spy(BaseEstimator):
        def fit(self, features, rewards):
            self.seen = features[:, 0]

        def predict(self, features):
            assert not np.isin(features[:, 0], self.seen).any()
            checked.append(self.seen.max() < features.min())
            return np.full(len(features), 0.25)

    log = draw(500) | {"x": np.arange(500)}
    rl.evaluate(log, model=Spy(), fit=fit)
    assert checked and all(checked) == (fit == "earlier")


def test_doubly_robust_is_its_formula():
    class Quarter(BaseEstimator):
        def fit(self, features, rewards):
            pass

        def predict(self, features):
            return features[:, 0] / 4

    log = draw()
    weights, predicted = (log["arm"] == "a") / log["probability"], log["x"] / 4
    result = values(rl.evaluate(log, "a", model=Quarter(), fit="folds", features=["x"]))
    assert result["dm"] == pytest.approx(predicted.mean())
    assert result["dr"] == pytest.approx(np.mean(predicted + weights * (log["reward"] - predicted)))


@pytest.mark.parametrize("fit", ["earlier", "folds"])
def test_the_built_in_model_never_learns_a_row_before_predicting_it(fit):
    log = rl.read_log(draw(300))
    changed = np.where(np.arange(300) == 200, 1.0, log.reward)
    before, after = (
        reward_model(log, r, ["x"], None, fit).predict(slice(0, 300)) for r in (log.reward, changed)
    )
    assert (before[200] == after[200]).all() and (before[201] != after[201]).any()


def test_a_column_that_gives_the_reward_away_is_not_used():
    log = draw()
    result = rl.evaluate(log | {"basket": 30 * log["reward"]}, "a")
    assert "uses no features" in repr(result)
    assert result.estimates["dr"].low < 0.5 < result.estimates["dr"].high


def test_a_paired_difference_is_narrower_than_either_estimate():
    result = rl.evaluate(draw(), {"old": {"a": 0.5, "b": 0.5}, "new": {"a": 0.55, "b": 0.45}})
    lead = result.policies[1].difference
    assert lead.value == pytest.approx(values(result, 1)["dr"] - values(result, 0)["dr"])
    assert lead.low < 0 < lead.high and width(lead) < width(result.estimates["dr"]) / 2


def test_arms_that_were_never_logged_widen_every_interval():
    result = rl.evaluate(draw(), ["logged", "uniform", "arm:c"], arms=4)
    _, uniform, never = result.policies
    for estimate in (*uniform.estimates.values(), uniform.difference._replace(low=0.25, high=0.75)):
        assert 0.2 < estimate.low <= 0.25 and 0.75 <= estimate.high < 0.8
    assert uniform.difference.low < -0.2 and uniform.difference.high > 0.25
    assert never.estimates["snips"] == pytest.approx((None, 0, 1), abs=0.01)
    assert repr(result).startswith("This log cannot support a firm answer for uniform: 50%")
    json.dumps(result.to_dict(), allow_nan=False)


def test_a_gap_that_only_the_weights_reveal():
    """The logger never plays a where x is low, and only there does a pay."""
    log = draw()
    log["arm"][log["x"] < 0.3], log["probability"][log["x"] < 0.3] = "b", 1
    log["reward"] = np.zeros(4000)
    result = rl.evaluate(log, "a")
    assert all(estimate.high > 0.28 for estimate in result.estimates.values())
    assert "weights average" in result.warnings[0]


def test_estimates_follow_the_units_of_the_rewards():
    log = draw()
    unit = rl.evaluate(log, "a").estimates
    money = rl.evaluate(log | {"reward": 50 * log["reward"] - 10}, "a", reward_range=(-10, 40))
    for name in ("snips", "dm", "dr"):
        assert money.estimates[name] == pytest.approx([50 * end - 10 for end in unit[name]])
    weights = (log["arm"] == "a") / log["probability"]
    assert values(money)["ips"] == pytest.approx(np.mean(weights * (50 * log["reward"] - 10)))


@pytest.mark.parametrize("chance_of_b", [0.5, 0.2])
def test_replay_earns_what_the_algorithm_earns_live(chance_of_b):
    rng, rounds, rates = np.random.default_rng(1), 300, np.array([0.3, 0.6])
    rows, replayed = round(rounds / chance_of_b), []
    for seed in range(60):
        arm = 1 * (rng.random(rows) < chance_of_b)
        chances = np.where(arm, chance_of_b, 1 - chance_of_b)
        log = {"arm": arm, "probability": chances, "reward": rng.random(rows) < rates[arm]}
        [value] = rl.evaluate(log, rl.Exp3(), estimators=["snips"], seed=seed).policies
        replayed.append((value.estimates["snips"].value, value.replayed))
    live = rl.simulate(rl.Exp3(), rl.Bernoulli(rates), rounds=rounds, runs=500, seed=1)
    earned = 0.6 - live.to_dict()["results"][0]["regret"]["mean"] / rounds
    assert np.mean(replayed, axis=0) == pytest.approx([earned, rounds], rel=0.025)


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("unifrom", {}, "Did you mean 'uniform'"),
        ("uniform", {"arms": 1}, "log has 2 arms"),
        ({"a": 0.5, "b": 0.6}, {}, "sum to 1"),
        (lambda row: 0.5, {}, "returned 0.5"),
        (lambda row: row["y"], {}, "needs 'y', and the features are: x"),
        (np.full(50, 1.5), {}, "probability at row 0.* is 1.5"),
        (None, {}, "not a policy"),
        ("a", {"features": ["reward"]}, "cannot be a feature"),
        ("a", {"reward_range": (0, 0.1)}, "outside the reward range"),
        ("a", {"model": Ridge}, "must be a regressor"),
    ],
)
def test_bad_input(policy, options, message):
    with pytest.raises(ValueError, match=message):
        rl.evaluate(draw(50), policy, **options)


@pytest.mark.parametrize("probability", [0, 1.5, -0.693, np.nan])
def test_bad_arrays(probability):
    with pytest.raises(ValueError, match=r"probabilities\[1\]"):
        rl.evaluate_arrays([1, probability], [0, 1], [0.5, 0.5])


def test_a_contextual_algorithm_is_replayed_with_each_rows_features():
    replayed = rl.evaluate(draw(20_000), rl.LinUcb()).estimates["snips"]
    assert 0.55 < replayed.low < 0.575 < replayed.high + 0.01


@pytest.mark.parametrize("as_context", [lambda x: {"x": x}, lambda x: [x]])
def test_a_saved_contextual_learner_sees_each_rows_features(as_context):
    bandit = rl.Bandit(["a", "b"], rl.LinUcb(), seed=1)
    for x in np.random.default_rng(1).random(300).tolist():
        choice = bandit.choose(as_context(x))
        bandit.learn(choice, reward=0.5 if choice.arm == "b" else 0.2 + 0.6 * x)
    log = draw(300)
    matrix = np.array([bandit.probabilities(as_context(x)) for x in log["x"].tolist()])
    assert 0.2 < matrix[:, 0].mean() < 0.8
    assert values(rl.evaluate(log, bandit)) == pytest.approx(values(rl.evaluate(log, matrix)))


def test_an_arm_that_was_added_late():
    log = draw() | {"p_c": np.r_[np.zeros(2000), np.full(2000, 1e-3)]}
    log |= {"p_a": 0.8 - 0.6 * log["x"] - log["p_c"], "p_b": 0.2 + 0.6 * log["x"]}
    uniform, available = rl.evaluate(log, ["uniform", "available"]).policies
    assert "16.7% of its choices" in uniform.warnings[0]
    assert available.estimates["dr"].low < 0.45 and available.estimates["dr"].high > 0.55


def test_columns_of_noise_change_nothing():
    log, rng = draw(), np.random.default_rng(5)
    noise = {"note": rng.choice(["ok", "check", ""], 4000), "size": rng.normal(size=4000)}
    wanted = rl.evaluate(log, "a").to_dict()
    assert wanted["notes"][0].startswith("The reward model uses: x.")
    assert rl.evaluate(log | noise, "a").to_dict() == wanted


def test_a_replay_does_not_depend_on_how_the_log_is_cut_into_batches(monkeypatch):
    log = draw(1000)
    whole = rl.evaluate(log, rl.Exp3(), estimators="snips").policies[0]
    monkeypatch.setattr("regretless.inference.models.BATCH_CELLS", 8 * 50)
    cut = rl.evaluate(log, rl.Exp3(), estimators="snips").policies[0]
    assert cut.replayed == whole.replayed
    assert cut.estimates["snips"] == pytest.approx(whole.estimates["snips"])


def test_with_no_model_a_lead_is_the_difference_in_ips():
    result = rl.evaluate(draw(), ["a", "b"], estimators="ips")
    lead = values(result, 1)["ips"] - values(result, 0)["ips"]
    assert result.policies[1].difference.value == pytest.approx(lead)

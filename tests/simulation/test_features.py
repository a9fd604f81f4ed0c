import json

import numpy as np
import pandas as pd
import pytest

import regretless as rl

WEIGHTS = np.random.default_rng(0).normal(size=(4, 5))
WORLDS = [rl.Linear(WEIGHTS, sigma=0.3), rl.Linear(WEIGHTS[0], sigma=0.3, arms=4)]


@pytest.mark.parametrize(
    ("algorithm", "world"), [("lin-ucb", WORLDS[0]), ("linear-thompson", WORLDS[1])]
)
def test_a_linear_world_is_learned_the_same_alone_and_in_lanes(algorithm, world, caplog):
    [together], [alone] = (
        rl.simulate(algorithm, world, rounds=3000, runs=runs, seed=1) for runs in (8, 2)
    )
    assert "slower" not in caplog.text
    assert np.array_equal(alone.curves, together.curves[:2])
    chance = rl.simulate("uniform", world, rounds=3000, runs=2, seed=1)[0].mean
    assert together.mean < chance / 10


def test_random_play_on_a_circle_has_the_regret_that_geometry_gives():
    """Against +x and -x, the loss is |cos| of a uniform angle on average: 2 / pi."""
    outcome = rl.simulate("uniform", rl.Linear([[1, 0], [-1, 0]]), rounds=10**5, runs=2, seed=1)[0]
    assert outcome.mean / 10**5 == pytest.approx(2 / np.pi, abs=0.01)


def test_late_rewards_meet_their_own_contexts():
    prompt, late = (
        rl.simulate("lin-ucb", WORLDS[0], rounds=3000, runs=2, seed=1, delay=delay)[0].mean
        for delay in (0, 20)
    )
    assert prompt < late < prompt + 60


def test_every_form_of_the_same_contexts_gives_the_same_result():
    rng = np.random.default_rng(0)
    kinds, sizes = np.append([0, 1], rng.integers(2, size=198)), rng.random(200)
    columns = {"a_size": sizes, "kind": np.array(["x", "y"])[kinds]}
    forms = [
        np.column_stack([sizes, np.eye(2)[kinds]]),
        columns,
        {
            **columns,
            "kind": [kind.upper() if i % 3 else kind for i, kind in enumerate(columns["kind"])],
        },
        pd.DataFrame(columns),
        pd.DataFrame(columns).to_dict("records"),
    ]
    tables = [rl.Table(rewards=np.eye(2)[kinds], contexts=form) for form in forms]
    curves = [rl.simulate("square-cb", table, runs=4, seed=1)[0].curves for table in tables]
    assert all(np.array_equal(each, curves[0]) for each in curves)
    assert curves[0][:, -1].mean() < 10


@pytest.mark.parametrize(
    ("contexts", "message"),
    [
        ([[1], [2], [3]], "2 rows of rewards, but 3 contexts"),
        ([[1], [np.nan]], r"contexts\[1, 0\] is nan"),
        ([[1], [1, 2]], "rows of one length"),
        ([{"a": 1}, {"a": "x"}], r"In contexts\[1\]"),
        ({"a": [1, None]}, "missing at"),
        ("subject", "a context for each round"),
    ],
)
def test_bad_contexts_are_refused(contexts, message):
    with pytest.raises(ValueError, match=message):
        rl.Table(rewards=np.eye(2), contexts=contexts)


def test_a_files_features_follow_its_rows_into_date_order(tmp_path):
    days = np.random.default_rng(0).permutation(300)
    frame = pd.DataFrame({"date": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")})
    frame = frame.assign(Topic=np.where(days % 3, "law", "maths"), size=days % 5 / 4)
    frame.assign(a=1 * (days % 3 > 0), b=1 * (days % 3 == 0)).to_csv(
        tmp_path / "t.csv", index=False
    )
    table = rl.read_environment(tmp_path / "t.csv", features=["topic", "size"], shuffle=True)
    assert (table.arms, table.context) == (("a", "b"), (3,))
    assert rl.simulate("square-cb", table, runs=4, seed=1)[0].mean < 15
    with pytest.raises(ValueError, match="both an arm and a feature"):
        rl.read_environment(tmp_path / "t.csv", features=["a"], arms=["a", "b"])


def test_routing_by_subject_from_the_command_line(command, data):
    file = data / "routing" / "mmlu_correct.csv"
    options = "--features subject --shuffle -a square-cb -a uniform --runs 4 --seed 1 --json"
    routed, even = json.loads(command("simulate", file, *options.split()).stdout)["results"]
    assert routed["regret"]["mean"] < even["regret"]["mean"]


def test_the_usual_algorithms_use_a_worlds_contexts():
    names = [outcome.algorithm for outcome in rl.simulate(None, WORLDS[0], rounds=5, runs=2)]
    assert names == ["lin-ucb", "square-cb", "thompson", "uniform"]


def test_a_world_without_contexts_is_refused():
    with pytest.raises(ValueError, match="lin-ucb needs a context"):
        rl.simulate("lin-ucb", rl.Bernoulli([0.1, 0.2]))

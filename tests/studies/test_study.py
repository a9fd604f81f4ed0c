import json
import math
import shutil
import tracemalloc
from pathlib import Path

import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import regretless as rl
from regretless.studies.statistics import Estimate, ranked
from regretless.studies.store import BLOCK, Store
from regretless.studies.trends import fit

COUNTS = "test_id,arm,impressions,clicks\nx,a,300,30\nx,b,200,50\ny,a,100,9\ny,b,90,2\ny,c,50,5\n"


def assert_same(found, outcome):
    expected = outcome.to_dict()
    for key in ("algorithm", "regret", "bound", "pulls"):
        assert found[key] == expected[key]


@pytest.mark.parametrize("runs", [1, 70, 3000])
def test_numbers_are_those_of_simulate(run, small, runs):
    study = run(small | {"runs": runs})
    alone = rl.simulate(["exp3", "ucb1"], rl.Bernoulli([0.4, 0.5]), rounds=500, runs=runs, seed=3)
    for found, outcome in zip(study.results, alone, strict=True):
        assert_same(found, outcome)
        assert found["environment"] == "close"
        assert found["curve"]["mean"] == outcome.summary["mean"].tolist()
    assert study.regrets("close", "ucb1").tolist() == alone["ucb1"].regret.tolist()
    json.dumps(study.to_dict(), allow_nan=False)


def test_figures_over_many_blocks_are_exact(run, small):
    runs = 2 * BLOCK + 77
    study = run(small | {"runs": runs, "rounds": 60})
    alone = rl.simulate(["exp3", "ucb1"], rl.Bernoulli([0.4, 0.5]), rounds=60, runs=runs, seed=3)
    for found, outcome in zip(study.results, alone, strict=True):
        assert found["regret"] == pytest.approx(outcome.to_dict()["regret"], rel=1e-12)
        assert found["pulls"] == outcome.to_dict()["pulls"]
    [pair] = study.to_dict()["differences"]
    interval = stats.ttest_rel(alone["ucb1"].regret, alone["exp3"].regret).confidence_interval()
    assert (pair["algorithm"], pair["minus"]) == ("ucb1", "exp3")
    assert (pair["low"], pair["high"]) == pytest.approx(tuple(interval))


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=30), st.integers(1, 5))
def test_ranks_are_those_of_a_sort(values, parts):
    ranks = [0, len(values) // 2, len(values) - 1]
    found = ranked(lambda: np.array_split(np.array(values), parts), ranks)
    assert found == [sorted(values)[rank] for rank in ranks]


@pytest.mark.slow
def test_memory_does_not_grow_with_runs(run, small):
    design = small | {"rounds": 2, "algorithms": "exp3"}
    run(design)
    peaks = []
    for runs in (600_000, 1_500_000):  # the difference is 7 MB at one number for each run
        tracemalloc.start()
        run(design | {"runs": runs}, str(runs), threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 3e6


def test_only_what_is_new_is_played(run, small):
    assert run(small).played == 140
    assert run(small).played == 0
    more = small | {"algorithms": ["uniform", "exp3", "ucb1"]}
    assert run(more).played == 70
    grown = run(more | {"runs": 1001}, threads=3)
    assert (grown.played, grown.reused) == (3 * 931, 210)
    assert grown.results == run(more | {"runs": 1001}, "fresh", threads=1).results
    assert run(more | {"runs": 500}).results == run(more | {"runs": 500}, "fewer").results
    assert run(more | {"runs": 1001}).played == 0


def test_an_environment_listed_twice_is_played_once(run, small):
    twice = [{"means": [0.4, 0.5]}, {"means": [0.4, 0.5], "runs": 100}]
    study = run(small | {"environments": twice})
    assert study.played == 200
    assert [found["environment"] for found in study.results[::2]] == ["bernoulli", "bernoulli 2"]


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 4},
        {"rounds": 501},
        {"delay": 1},
        {"regret": "realized-vs-mean"},
        {"algorithms": ["exp3:rate=0.1"]},
        {"environments": [{"name": "close", "means": [0.4, 0.5000001]}]},
    ],
    ids=str,
)
def test_a_changed_setting_reuses_nothing(run, small, change):
    small["algorithms"] = ["exp3"]
    run(small)
    assert run(small | change).reused == 0


def test_a_change_to_the_library_reuses_nothing(run, small, monkeypatch):
    run(small)
    monkeypatch.setattr("regretless.studies.fingerprints.source_digest", lambda: "edited")
    assert run(small).reused == 0


def test_a_file_of_tests_is_an_environment_each(run, small, tmp_path):
    (file := tmp_path / "tests.csv").write_text(COUNTS)
    del small["rounds"]
    small["environments"] = [{"file": file}]
    study = run(small)
    assert [found["environment"] for found in study.results[::2]] == ["tests/x", "tests/y"]
    clicks, regrets = 0, 0
    for found, (test, traffic) in zip(study.results[::2], [("x", 500), ("y", 240)], strict=True):
        world = rl.read_environment(file, test=test)
        [alone] = rl.simulate("exp3", world, rounds=traffic, runs=70, seed=3)
        assert_same(found, alone)
        clicks += traffic * world.means.max() - alone.mean
        regrets += alone.regret
    total = study.to_dict()["totals"][0]
    assert total["successes"] == pytest.approx(clicks)
    assert total["regret_standard_error"] == pytest.approx(stats.sem(regrets))

    file.write_text(COUNTS.replace("y,c,50,5", "y,c,50,6"))
    changed = run(small)
    assert (changed.played, changed.reused) == (140, 140)
    assert changed.results[2] != study.results[2]


def test_sweeps_give_every_combination(run, small):
    study = run(
        small
        | {
            "rounds": [100, 1000],
            "algorithms": ["uniform", {"name": "exp3", "rate": [0.01, 0.1]}],
            "environments": [{"name": "w", "arms": [2, 4], "gap": 0.2}],
        }
    )
    assert len(study.results) == 12
    last = study.results[-1]
    assert last["environment"] == "w (arms=4, rounds=1000)"
    world = rl.Bernoulli([0.6 - 0.2] * 3 + [0.6])
    assert_same(last, rl.simulate("exp3:rate=0.1", world, rounds=1000, runs=70, seed=3)[0])
    assert {sweep.title for sweep in study.sweeps} == {"w: arms", "w: rounds", "w: rate of exp3"}
    # An even split pays gap * (1 - 1 / arms) in each round.
    growth = {(row.algorithm, row.over): row for row in study.growths}
    for key, exact in {
        ("uniform (arms=4)", "rounds"): 1,
        ("uniform (rounds=1000)", "arms"): math.log2(0.75 / 0.5),
    }.items():
        assert abs(growth[key].exponent - exact) <= growth[key].margin < 0.05


def test_any_setting_can_be_swept(run, small):
    small["environments"] = [{"sweep": {"means": [[0.1, 0.2], [0.1, 0.9]]}}]
    study = run(small)
    assert study.results[-1]["environment"] == "bernoulli (means=[0.1,0.9])"
    assert study.sweeps[0].size is None


def test_a_fit_finds_a_power_or_says_that_there_is_none():
    sizes = [10, 100, 10_000]
    regrets = [Estimate(3 * size**0.5, None, 1) for size in sizes]
    assert fit(sizes, regrets, sizes) == (10, 10_000, pytest.approx(0.5), None, pytest.approx(1))
    assert fit(sizes, [Estimate(0, 0, 9)] * 3, [None] * 3)[2:] == (None, None, None)


def test_pieces_are_plain_parquet(run, small, tmp_path):
    study = run(small | {"algorithms": "exp3"})
    query = f"SELECT regret FROM '{tmp_path}/out/pieces/*.parquet' WHERE round = 500 ORDER BY run"
    assert [row[0] for row in duckdb.sql(query).fetchall()] == list(study.regrets("close", "exp3"))
    record = json.loads((tmp_path / "out" / "record.json").read_text())
    assert (record["seed"], record["versions"]["numpy"]) == (3, np.__version__)


def test_a_damaged_file_is_played_again(run, small, tmp_path, caplog):
    whole = run(small).results
    for path in (tmp_path / "out" / "pieces").iterdir():
        path.write_bytes(path.read_bytes()[:-100])
    assert run(small).results == whole
    assert "is damaged" in caplog.text


def test_stored_pieces_of_version_1_still_open(tmp_path):
    shutil.copy(Path(__file__).with_name("pieces_v1.parquet"), tmp_path)
    store = Store(tmp_path)
    assert store.missing("sample", 0, 5) == [(2, 3)]
    regret, chance, pulls = store.read("sample", 0, 2)
    assert (regret.tolist(), list(chance), list(pulls)) == ([[0, 0.5], [0.5, 1]], [3, 4], [3, 1])


def test_a_sweep_over_tests_is_not_growth_in_arms(run, small):
    columns = {"test": list("xxyyy"), "arm": list("ababc"), "trials": [9] * 5}
    entry = {"file": columns | {"successes": [1, 2, 3, 4, 5]}, "test": ["x", "y"]}
    study = run(small | {"algorithms": "exp3", "environments": entry})
    assert {growth.over for growth in study.growths} == {"rounds of a run"}

import gzip
import json

import numpy as np
import pandas as pd
import pytest

import regretless as rl
from regretless.files.logs import identities

CLEAN = "id,arm,probability,reward\n1,a,0.5,1\n2,b,0.25,0\n3,a,1,0.5\n"


def parts(log):
    return [log.arms[arm] for arm in log.played], log.probability.tolist(), log.reward.tolist()


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="log.csv", **options):
        (tmp_path / name).write_text(text)
        return rl.read_log(tmp_path / name, **options)

    return read_text


def test_every_format_gives_the_same_log(read, tmp_path):
    wanted = (["a", "b", "a"], [0.5, 0.25, 1], [1, 0, 0.5])
    assert parts(read(CLEAN)) == wanted
    frame = pd.read_csv(tmp_path / "log.csv").iloc[:, ::-1]
    frame.to_parquet(tmp_path / "log.parquet")
    frame.to_json(tmp_path / "log.jsonl", orient="records", lines=True)
    for source in (frame, frame.to_dict("list"), tmp_path / "log.parquet", tmp_path / "log.jsonl"):
        assert parts(rl.read_log(source)) == wanted


def test_other_names_and_costs():
    table = {"shown": ["a", "b"], "chance": [0.5, 0.5], "delay": [0.25, 0], "size": [3, 4]}
    log = rl.read_log(table, columns={"arm": "shown", "probability": "chance", "cost": "delay"})
    assert (log.reward.tolist(), log.features, log.usual_range) == ([-0.25, 0], ["size"], (-1, 0))
    with pytest.raises(ValueError, match="no column 'arm'.*shown"):
        rl.read_log(table)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("4,a,0,1", "impossible probability at row 5, column 'probability'"),
        ("4,a,1.5,1", "impossible probability at row 5, column 'probability'"),
        ("4,a,-0.693,1", "impossible probability at row 5"),
        ("4,a,,1", "no probability at row 5, column 'probability'"),
        ("4,a,NaN,1", "no probability at row 5"),
        ("4,a,0.5,", "no reward at row 5, column 'reward'"),
        ("4,,0.5,1", "no arm at row 5, column 'arm'"),
        ("2,a,0.5,1", "repeated id at row 5, column 'id'.*before at row 3"),
        ("4,a,0.", "Row 5.*cut off"),
    ],
)
def test_a_bad_row_is_refused_by_place_or_skipped_and_counted(read, row, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN + row)
    log = read(CLEAN + row, skip_bad_rows=True)
    assert (log.skipped, parts(log)) == (1, parts(read(CLEAN)))
    assert "Rows skipped: 1 with" in log.notes[0]


def test_only_the_last_line_may_be_cut_off(read):
    with pytest.raises(ValueError, match="Row 5"):
        read(CLEAN + "4,a\n5,a,0.5,1\n6,a,0.5,1\n", skip_bad_rows=True)


def test_rows_go_in_time_order_and_keep_their_places(read):
    log = read("time,arm,probability,reward\n2026-01-02,a,0.5,1\n2026-01-01,b,0.5,0\n")
    assert parts(log)[0] == ["b", "a"]
    assert log.place(0, "reward").startswith("row 3, column 'reward'")


def test_every_arms_probability(read):
    log = read("Arm,Reward,P_A,P_B,P_C,p_value\na,1,0.5,0.5,0,0.3\nb,0,0.2,0.8,0,0.9\n")
    assert (log.arms, log.probability.tolist()) == (["a", "b"], [0.5, 0.8])
    log = read("arm,reward,p_a,p_b,p_c\na,1,0.5,0.5,0\nb,0,0.2,0.7,0.1\n")
    assert log.arms == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,0.5,1,0.5,0.6", "does not sum to 1 at row 4"),
        ("a,0.4,1,0.5,0.5", "disagrees.*row 4"),
        ("a,0.5,1,0,1", "played with probability 0 at row 4"),
        ("a,1,1,1,", "no probability at row 4, column 'p_b'"),
        ("c,0.5,1,0.5,0.5", "'c' is not among a, b"),
    ],
)
def test_probabilities_must_agree(read, row, message):
    with pytest.raises(ValueError, match=message):
        read(f"arm,probability,reward,p_a,p_b\na,0.5,1,0.5,0.5\nb,0.5,1,0.5,0.5\n{row}\n")


def test_vowpal_text(read, tmp_path):
    text = "1:1:0.5 | red size:2\n2:0:0.25 'tag|user tall\n\n1:-1:1 | red\n"
    wanted = (["1", "2", "1"], [0.5, 0.25, 1], [-1, 0, 1])
    assert parts(read(text, "log.txt")) == wanted
    (tmp_path / "log.vw.gz").write_bytes(gzip.compress(text.encode()))
    log = rl.read_log(tmp_path / "log.vw.gz")
    assert (parts(log), log.features) == (wanted, ["|red", "|size", "|user^tall"])
    for line, message in [("2::0.5 | a", "no cost at line 5"), ("2:1:0.", "Line 5.*cut off")]:
        with pytest.raises(ValueError, match=message):
            read(text + line, "log.vw")
        assert parts(read(text + line, "log.vw", skip_bad_rows=True)) == wanted


def test_vowpal_text_with_a_line_for_each_action(read):
    text = "shared | new\n| a\n0:-1:0.75 | b\n\nshared | old\n0:0:0.25 | a\n| b\n"
    assert parts(read(text, "log.vw")) == (["2", "1"], [0.75, 0.25], [1, 0])


def test_dsjson(read):
    def line(action, cost, offered, chances):
        label = {"_label_cost": cost, "_label_probability": chances[0], "_label_Action": action}
        context = {"user": {"age": 3, "_hidden": 1}, "_multi": []}
        return json.dumps(label | {"a": offered, "p": chances, "c": context}) + "\n"

    text = line(2, -1, [2, 1], [0.75, 0.25]) + line(3, 0, [3, 1, 2], [0.5, 0.25, 0.25])
    log = read(text + text[:60], "log.json", skip_bad_rows=True)
    assert (log.skipped, log.features, log.reward.tolist()) == (1, ["|user.age"], [1, 0])
    assert dict(zip(log.arms, np.array(log.chances).tolist(), strict=True))["3"] == [0, 0.5]
    # An even split is over the actions on offer: (1/2) / 0.75 for the first row.
    assert rl.evaluate(log).estimates["ips"].value == pytest.approx(1 / 3)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("prefix", ["", "9007199254740992", "event-"])
def test_repeated_ids_in_a_large_file(tmp_path, monkeypatch, suffix, prefix):
    monkeypatch.setattr(identities, "LARGE_ROWS", 0)
    monkeypatch.setattr("regretless.files.formats.LARGE_BYTES", 0)
    ids = [f"{prefix}{number}" for number in [*range(50), 7]]
    frame = pd.DataFrame({"id": ids, "arm": "a", "probability": 1.0, "reward": range(51)})
    path = tmp_path / f"log{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_parquet)(path, index=False)
    assert rl.read_log(path, skip_bad_rows=True).reward.tolist() == list(range(50))


@pytest.mark.parametrize("slip", ["A", "a.", "a ", "\N{FULLWIDTH LATIN SMALL LETTER A}"])
def test_a_stray_spelling_is_not_a_new_arm(slip):
    table = {"probability": [0.5] * 21, "reward": [0] * 21}
    with pytest.raises(ValueError, match="misspelled arm at row 20.*seems to mean 'a'"):
        rl.read_log(table | {"arm": ["a", "b"] * 10 + [slip]})
    assert len(rl.read_log(table | {"arm": ["a", slip] * 10 + [slip]}).arms) == 2


@pytest.mark.parametrize(
    "arms",
    [
        np.array([-128, 127, 5] * 3000, np.int8),
        np.array([2**63 + 1, 2**63] * 3000, np.uint64),
        np.array([10**12, 3] * 3000),
        np.array(["b", "rare"] + ["c", "b"] * 9000),
        np.array([0.5, 2] * 3000),
    ],
)
def test_arrays_of_arms_keep_their_names(arms):
    log = rl.read_log(
        {"arm": arms, "probability": np.ones(len(arms)), "reward": 0 * arms.argsort()}
    )
    assert parts(log)[0] == [str(arm).removesuffix(".0") for arm in arms.tolist()]


@pytest.mark.parametrize("ids", [[1, 2, 3, 2], [0.5, 0.25, 0.75, 0.5], [2**53, 2**53 + 1, 5, 5]])
def test_repeated_ids_in_a_frame(ids):
    table = {"id": np.array(ids), "arm": ["a"] * 4, "probability": [1] * 4, "reward": [0, 1, 2, 3]}
    assert rl.read_log(table, skip_bad_rows=True).reward.tolist() == [0, 1, 2]


def test_features_left_on_disk_give_the_same_estimates(tmp_path, monkeypatch):
    rng, path = np.random.default_rng(0), tmp_path / "log.csv"
    size, noise = rng.random((2, 3000))
    log = {"time": np.arange(3000)[::-1], "arm": rng.choice(["a", "b"], 3000), "probability": 0.5}
    log |= {"reward": 1 * (rng.random(3000) < size), "size": np.where(noise < 0.1, np.nan, size)}
    pd.DataFrame(log | {"noise": noise, "shop": rng.choice(["x", "y"], 3000)}).to_csv(path)
    policies = ["a", lambda row: "a" if row["size"] > row["noise"] else "b"]
    monkeypatch.setattr("regretless.files.formats.LARGE_BYTES", 0)
    wanted = rl.evaluate(path, policies).to_dict()
    monkeypatch.setattr("regretless.files.logs.sources.HUGE_BYTES", 0)
    assert {"size", "noise"} <= {*rl.read_log(path).on_disk}
    assert rl.evaluate(path, policies).to_dict() == wanted
    assert "uses: size" in wanted["notes"][0]

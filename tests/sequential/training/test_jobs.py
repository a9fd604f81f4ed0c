import math
import tracemalloc
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regretless as rl
from regretless.sequential.training import lines

EXAMPLES = Path(__file__).parents[3] / "examples"
TABLE = {"colour": ["red", "blue", None, "red"], "size": [0.5, -1, 2, 0], "label": [1, 0, 0, 1]}
TABLE_AS_VW = "1 | size:0.5 colour=red\n-1 | size:-1 colour=blue\n0 | size:2\n1 | colour=red\n"


def plain_training(rows, loss, alpha, beta, l1, l2):
    """Algorithm 1 of McMahan et al. 2013. Returns the progressive loss and the nonzero weights."""
    z, n, total = defaultdict(float), defaultdict(float), 0

    def weight(i):
        if abs(z[i]) <= l1:
            return 0
        return -(z[i] - math.copysign(l1, z[i])) / ((beta + math.sqrt(n[i])) / alpha + l2)

    for label, importance, features in rows:
        x = {**features, "intercept": 1}
        w = {i: weight(i) for i in x}
        p = sum(w[i] * x[i] for i in x)
        if loss == "logistic":
            p, label = 1 / (1 + math.exp(-p)), label > 0
            total -= importance * math.log(p if label else 1 - p)
        else:
            total += importance * (p - label) ** 2
        for i in x:
            g = importance * (p - label) * x[i]
            z[i] += g - w[i] * (math.sqrt(n[i] + g * g) - math.sqrt(n[i])) / alpha
            n[i] += g * g
    return total / sum(row[1] for row in rows), sum(weight(i) != 0 for i in z)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="examples.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize("loss", ["logistic", "squared"])
@pytest.mark.parametrize("rule", [(0.1, 1, 0, 0), (0.5, 0.2, 0.1, 1)])
def test_news_stories_match_the_published_algorithm(data, loss, rule):
    path = data / "vw" / "rcv1_small.dat"
    rows = [
        (float(label), 1, {word.split(":")[0]: float(word.split(":")[1]) for word in words})
        for label, _, *words in map(str.split, path.read_text().splitlines())
    ]
    result = rl.train(
        path, loss=loss, **dict(zip(("alpha", "beta", "l1", "l2"), rule, strict=True))
    )
    found = result.log_loss or result.squared_loss, result.nonzero_weights
    assert found == pytest.approx(plain_training(rows, loss, *rule), rel=1e-10)
    assert result.rows == 1000


def test_importances_and_repeated_features(saved):
    random = np.random.default_rng(0)
    rows = [(random.choice([-1, 1]), n % 3, random.choice(list("abc"), 4)) for n in range(60)]
    text = "".join(f"{label} {weight} | {' '.join(words)}\n" for label, weight, words in rows)
    counted = [(label, weight, Counter(words)) for label, weight, words in rows]
    expected, _ = plain_training(counted, "logistic", 0.1, 1, 0, 0)
    assert rl.train(saved(text)).log_loss == pytest.approx(expected, rel=1e-12)


def test_every_format_gives_the_same_model(saved, tmp_path):
    frame = pd.DataFrame(TABLE)
    frame.to_csv(tmp_path / "a.dat", sep="|")
    expected = rl.train(saved(TABLE_AS_VW)).model.learner.predict()
    for source in (TABLE, frame[frame.columns[::-1]], tmp_path / "a.dat"):
        np.testing.assert_array_equal(rl.train(source).model.learner.predict(), expected)
    libsvm = rl.train(saved("# note\n+1 qid:1 3:0.5 9:1 # note\n-1 3:2\n"))
    assert libsvm.to_dict() == rl.train(saved("1 | 3:0.5 9\n0 | 3:2\n")).to_dict()


@pytest.mark.parametrize(("name", "header"), [("clicks.vw", 0), ("clicks.csv", 1)])
def test_a_model_resumes_exactly(saved, tmp_path, name, header):
    text = (EXAMPLES / name).read_text().splitlines(keepends=True)
    rl.train(EXAMPLES / name, tmp_path / "whole", l1=0.3, alpha=0.4)
    rl.train(saved("".join(text[:150]), name), tmp_path / "parts", l1=0.3, alpha=0.4)
    result = rl.train(saved("".join(text[:header] + text[150:]), name), tmp_path / "parts")
    assert (tmp_path / "parts").read_text() == (tmp_path / "whole").read_text()
    assert (result.rows, result.total_rows) == (250 + header, 400)


def test_a_model_in_the_first_format_still_predicts_the_same(saved):
    sample = Path(__file__).with_name("model_v1.json")
    expected = rl.predict(TABLE, rl.train(TABLE, bits=10).model).values
    np.testing.assert_allclose(rl.predict(TABLE, sample).values, expected, rtol=1e-12)
    np.testing.assert_allclose(rl.predict(saved(TABLE_AS_VW), sample).values, expected, rtol=1e-12)


@pytest.mark.parametrize("line", ["1 | a:nan", "2 | a", "| a", "1 | a:1e200", "1 -1 | a", "1| a"])
@pytest.mark.parametrize("block_bytes", [64, 1 << 18])
def test_a_bad_line_changes_nothing(saved, tmp_path, monkeypatch, line, block_bytes):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    model = rl.train(saved("1 | a\n"), tmp_path / "model", bits=8).model
    before = rl.dumps(model)
    for target in (model, tmp_path / "model"):
        with pytest.raises(ValueError, match="line 51 of"):
            rl.train(saved("-1 | a b\n" * 50 + line), target)
    assert rl.dumps(model) == (tmp_path / "model").read_text() == before


@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_the_largest_values_leave_finite_weights(saved, loss):
    label = "1e30" if loss == "squared" else "1"
    text = f"{label} 1e30 | a:1e30\n-{label} 1e30 | a:1e30\n" * 5 + "1 | a b\n" * 100
    result = rl.train(saved(text), loss=loss)
    assert np.isfinite(result.model.learner.predict()).all()
    assert math.isfinite(result.log_loss or result.squared_loss)


def test_predictions_are_what_training_would_have_said(saved):
    model = rl.train(saved(TABLE_AS_VW)).model
    before = rl.dumps(model)
    result = rl.predict(saved("| colour=blue\n1 'second | colour=red size:3\n"), model)
    assert rl.dumps(model) == before
    assert result.tags == ["", "second"]
    assert result.log_loss == pytest.approx(-math.log(result.values[1]))
    assert result.log_loss == rl.train(saved("1 | colour=red size:3\n"), model).log_loss


def test_the_parts_that_columns_play():
    table = {
        **TABLE,
        "label": ["Spam", "ham", "ham", "spam"],
        **{name: [1, 2, 3, 4] for name in ("id", "user_id", "zip", "noise", "count", "date")},
        "day": ["2024-01-31"] * 4,
    }
    options = {"categorical": ["zip"], "ignore": "noise", "importance": "count"}
    result = rl.train(table, positive="spam", **options)
    assert result.to_dict()["columns"] == {
        "label": "label",
        "importance": "count",
        "numbers": ["size"],
        "categories": ["colour", "user_id", "zip"],
        "units": [1.0],
        "unused": ["id", "noise", "date", "day"],
    }
    assert result.to_dict()["baseline_loss"] == pytest.approx(math.log(2))
    assert rl.predict(table, result.model).tags == ["1", "2", "3", "4"]
    with pytest.raises(ValueError, match="another choice of ignore"):
        rl.train(table, result.model, ignore=["size"])
    with pytest.raises(ValueError, match="Unknown column 'size'"):
        rl.predict({"colour": ["red"]}, result.model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"size": [1, "big", 2, 3]}, "row 1 .*'size' is not a number"),
        ({"size": [1, None, 2, 3]}, "row 1 .*allow-missing"),
        ({"size": [1, 1e200, 2, 3]}, "row 1 .*too large"),
        ({"label": [1, None, 0, 0]}, "missing at row 1 "),
        ({"label": [1, 2, 0, 0]}, "row 1 .*--loss squared"),
        ({"label": list("abab")}, "--positive"),
        ({"target": [1, 1, 0, 0]}, "--label: label, target"),
    ],
)
def test_a_bad_table_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        rl.train(TABLE | change)


def test_an_allowed_gap_is_an_absent_feature():
    gap = rl.train(TABLE | {"size": [0.5, -1, 2, None]}, allow_missing=True)
    assert gap.log_loss == rl.train(TABLE).log_loss


def test_no_input_is_overwritten(saved, tmp_path):
    path = saved("a,label\n1,1\n", "a.csv")
    with pytest.raises(ValueError, match="as a model"):
        rl.train(path, path)
    with pytest.raises(ValueError, match="overwrite"):
        rl.predict(path, rl.LinearModel(), out=path)
    assert path.read_text() == "a,label\n1,1\n"


def test_memory_does_not_grow_with_the_file(saved):
    def peak(rows):
        path = saved("1 | a b c d e f g h\n" * rows)
        tracemalloc.start()
        rl.train(path, bits=4)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(700_000) < 1.1 * peak(70_000)


def test_a_positive_label_that_no_row_has_is_refused(tmp_path):
    with pytest.raises(ValueError, match="No row has the positive label 'yse'"):
        rl.train({"a": [1, 2], "label": ["yes", "no"]}, tmp_path / "model.json", positive="yse")
    assert not list(tmp_path.iterdir())


def test_a_missing_word_label_is_not_a_negative_one():
    with pytest.raises(ValueError, match="label is missing at row 2"):
        rl.train({"a": [1, 2, 3], "label": ["yes", "none", "NA"]}, positive="yes")


def test_the_baseline_weighs_rows_by_their_importance(saved):
    result = rl.train(saved("0 3 | a\n4 1 | a\n"), loss="squared")
    assert result.to_dict()["baseline_loss"] == pytest.approx((3 * 1**2 + 3**2) / 4)


def test_a_column_of_large_numbers_learns_as_its_scaled_form_does():
    rng = np.random.default_rng(0)
    share = rng.random(3000)
    label = (rng.random(3000) < share).astype(int)
    large, small = (
        rl.train({"label": label, "income": share * unit}).to_dict()["log_loss"]
        for unit in (1e5, 1)
    )
    assert large == pytest.approx(small)
    assert large < 0.65

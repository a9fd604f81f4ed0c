import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless.base import checks
from regretless.base.output import replacing
from regretless.base.reports import Grid, Report
from regretless.base.saving import Saveable
from regretless.base.settings import parse


class Holder(Saveable):
    def __init__(self, value):
        self.value = value


plain = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
nested = st.recursive(
    plain,
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(plain | st.just("$"), inner)
    ),
    max_leaves=8,
)


@given(nested)
def test_saving_keeps_values_and_their_types(value):
    assert repr(rl.loads(rl.dumps(Holder(value))).value) == repr(value)


def test_saving_keeps_arrays_to_the_bit():
    array = np.array([[math.nan, -0.0], [math.inf, 1 / 3]]).T
    assert rl.loads(rl.dumps(Holder(array))).value.tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "regretless", "ver', "not a whole saved"),
        ("[1]", "not a saved"),
        ('{"format": "regretless", "version": 2}', "version 2.*Upgrade"),
        ('{"format": "regretless", "version": 1}', "damaged"),
        ('{"format": "regretless", "version": 1, "value": {"$": "os:system"}}', "Import it"),
    ],
)
def test_loading_says_why_it_cannot(text, message):
    with pytest.raises(ValueError, match=message):
        rl.loads(text)


def test_a_function_cannot_be_saved_as_json():
    with pytest.raises(ValueError, match="Use pickle"):
        rl.dumps(Holder(len))
    assert json.loads(rl.dumps(rl.Exp3()))["version"] == 1


@given(st.floats(1e-9, 1e9), st.floats(0, 1))
def test_a_name_parses_back_to_its_settings(rate, mixing):
    algorithm = rl.Exp3(rate=rate, mixing=mixing)
    assert parse(algorithm.name, rl.Algorithm) == algorithm


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tsalis-inf", "Did you mean 'tsallis-inf'"),
        ("bandit", "Unknown algorithm"),
        ("exp3:rte=1", "Did you mean 'rate'"),
        ("exp3:0.1", "key=value"),
        ("exp3:rate=0", "rate must be above 0"),
        ("exp3:rate=nan", "finite"),
        ("exp3:rate=fast", "finite"),
        ("exp3:anytime=no", "anytime must be true or false"),
        ("no_such_module.Thing", "Cannot import"),
    ],
)
def test_bad_spellings_are_explained(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text, rl.Algorithm)


@pytest.mark.parametrize("value", [0, 1.5, True, "3", math.nan, math.inf, None])
def test_a_count_must_be_whole(value):
    with pytest.raises(ValueError, match="runs must be a whole number"):
        checks.whole(value, "runs")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model.json").write_text("old")
    with pytest.raises(RuntimeError), replacing(path) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_names_stay_text_in_terminals_and_notebooks():
    class Shown(Report):
        def to_dict(self):
            return {}

        def blocks(self):
            return ["<b>", Grid(["arm"], [["<script>\x1b[2J"]])]

    assert "\x1b" not in repr(Shown())
    assert "<script>" not in Shown()._repr_html_()
    assert "<b>" not in Shown()._repr_html_()

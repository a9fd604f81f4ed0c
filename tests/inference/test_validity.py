"""A quick, seeded version of the simulations behind docs/validity.md."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

script = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "docs/scripts/validity.py"))
)


@pytest.mark.parametrize(
    "case", ["steady at .10", "ramp from .05 to .30", "jump, rewards 500 decisions late"]
)
def test_false_winners_are_rarer_than_alpha(case):
    assert script.false_winners(case, runs=100) <= 0.05


def test_an_even_split_separates_ten_from_twelve_percent_in_time():
    [even] = script.time_to_verdict(["uniform"], runs=400).options
    assert 9_000 < even.median <= 12_000


def test_intervals_cover_where_the_normal_one_does_not():
    covered = script.coverage("1% clicks, heavy weights", runs=150)
    assert min(covered[name] for name in ("ips", "snips", "dr", "difference")) >= 0.93
    assert covered["normal"] < 0.9

import csv
import json
from pathlib import Path

import pytest

import regretless as rl

EXAMPLE = Path(__file__).parents[2] / "examples" / "bakery.csv"


def test_a_week_of_use(command, tmp_path):
    header, *lines = EXAMPLE.read_text().splitlines()
    (tmp_path / "old.csv").write_text("\n".join([header, *lines[99::-1]]))
    options = "--outcome", "sold", "--state", "state.json"
    assert "Rows were sorted by date" in command("combine", "old.csv", *options).stdout

    done = command("combine", EXAMPLE, *options, "--out", "out.csv", "--plot", "p.png", "--json")
    printed, whole = json.loads(done.stdout), rl.combine(EXAMPLE, "sold")
    assert printed["weights"] == pytest.approx(whole.weights)
    assert set(printed["baselines"]) == {"best_expert", "uniform", "best_convex"}
    written = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [float(row["forecast"]) for row in written] == pytest.approx(whole.forecasts[100:])
    assert printed["upcoming"][-1]["when"] == written[-1]["date"] == lines[-1][:10]
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")

    saved = (tmp_path / "state.json").read_bytes()
    (tmp_path / "bad.csv").write_text("\n".join([header, *lines, lines[-1]]))
    assert "is repeated" in command("combine", "bad.csv", *options, status=2).stderr
    assert (tmp_path / "state.json").read_bytes() == saved


def test_the_input_is_never_overwritten(command):
    done = command("combine", "a.csv", "--outcome", "y", "--out", "./a.csv", status=2)
    assert "would overwrite" in done.stderr

import json

import regretless as rl
from regretless.base.settings import catalogue


def test_every_exported_algorithm_is_listed(command):
    entries = json.loads(command("algorithms", "--json").stdout)["algorithms"]
    by_name = {entry["name"]: entry for entry in entries}
    assert by_name.keys() == catalogue(rl.Algorithm | rl.ExpertAlgorithm | rl.Recipe).keys()
    assert by_name["tsallis-inf"]["settings"] == {"estimator": "rv", "rate": None}
    assert "4√(nT) + 1" in by_name["tsallis-inf"]["guarantee"]
    assert by_name["hedge"]["family"] == "experts"
    listing = command("algorithms").stdout.splitlines()
    assert set(by_name) <= set(listing)


def test_one_algorithm_is_described_in_full(command):
    assert "Rule: p_i" in command("algorithms", "TsallisInf").stdout
    assert "tsallis-inf" in command("algorithms", "tsalis-inf", status=2).stderr

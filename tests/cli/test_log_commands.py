import json
from pathlib import Path

import regretless as rl

OFFERS = Path(__file__).parents[2] / "examples/offers.csv"
AB_TEST = OFFERS.with_name("ab_test.csv")


def test_evaluate_prints_what_the_function_returns(command, tmp_path):
    (tmp_path / "rules.py").write_text("def pick(row):\n    return 'coupon'\n")
    policies = ["-p", "uniform", "-p", "banner=1/4,video=3/4", "-p", "function:rules.pick"]
    done = command("evaluate", OFFERS, *policies, "--json", "--plot", "value.png")

    def pick(row):
        return "coupon"

    wanted = rl.evaluate(OFFERS, [rl.Uniform(), "banner=1/4,video=3/4", pick]).to_dict()
    assert json.loads(done.stdout) == wanted
    assert list(wanted["estimates"]) == ["ips", "snips", "dm", "dr"]
    assert (tmp_path / "value.png").stat().st_size > 5000


def test_verdict_speaks_plainly(command):
    said = command("verdict", AB_TEST, "--split", "a=0.5,b=0.5").stdout
    assert said.startswith("b is the winner: b earns ") and " points more than a." in said
    assert "--split" in command("verdict", AB_TEST, status=2).stderr
    assert "a=0.5,b=0.5" in command("verdict", AB_TEST, "--split", "0.5,0.5", status=2).stderr


def test_simulate_plans_a_verdict(command):
    settings = [
        "--means",
        "0.3,0.5",
        "-a",
        "exp3",
        "--runs",
        5,
        "--seed",
        1,
        "--explore",
        "0.2,0.6",
    ]
    wanted = rl.plan("exp3", rl.Bernoulli([0.3, 0.5]), explore=[0.2, 0.6], runs=5, seed=1)
    assert (
        json.loads(command("simulate", "--verdict", *settings, "--json").stdout) == wanted.to_dict()
    )
    assert "--explore goes with --verdict" in command("simulate", *settings, status=2).stderr

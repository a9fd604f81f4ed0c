"""`regretless experiment` and `serve`, run in this process to spare starting one each time."""

import json
import shlex

import pytest
from live.helpers import ADMIN, DECIDE, play
from typer.testing import CliRunner

import regretless as rl
from regretless.cli.main import build


@pytest.fixture
def run(tmp_path, monkeypatch, clock):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("REGRETLESS_STORE", raising=False)

    def run(line, **environment):
        words = shlex.split(line)
        done = CliRunner().invoke(build(words[:1]), words, env=environment, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in words else done.stdout

    return run


def test_deciding_rewarding_and_changing_arms(run, clock):
    made = run("""experiment create t --arms '1, "a,b"' -a exp3 --reward-range -1,1 --json""")
    assert made["arms"] == ["1", "a,b"]
    decision = run("experiment choose t --key v --allowed 1 --context 0.5,2 --json")
    assert (decision["arm"], decision["probability"]) == ("1", 1)
    assert "has the reward -1." in run(f"experiment reward t {decision['id']} -1")
    with pytest.raises(ValueError, match="correction"):
        run("experiment reward t --key v 1")
    assert run("experiment reward t --key v 1 --correct --json")["counted"]
    assert "was already sent the reward -1." in run("experiment reward t --key v -1")
    assert "paused" not in run("experiment choose t --key v")
    run("experiment pause-arm t 1")
    assert "now paused" in run("experiment choose t --key v")
    clock.now += 3600
    assert "does not count" in run("experiment reward t --key v 0 --correct")
    report = run("experiment report t --json")
    assert (report["decisions"], report["rewards"], report["winner"]) == (1, 1, None)
    assert report["arms"][0]["mean_reward"] == 1


def test_export_names_the_options_that_give_the_same_verdict(run, clock, caplog):
    rates = {"a": 0.9, "it's close": 0.9, 7: 0.1}
    settings = {"reward_range": (-0.5, 1), "alpha": 0.01, "max_arms": 5, "seed": 1}
    experiment = rl.Experiment.create("experiments.db", "t", list(rates), "exp3", **settings)
    play(experiment, rates, 20, clock)
    experiment.retire_arm("it's close")
    clock.now += 3600
    assert run("experiment export t --out log.csv --json")["rows"] == 1000
    [notice] = caplog.messages
    ours, theirs = experiment.report().verdict, notice.partition("give verdict: ")[2]
    assert run("verdict log.csv --json")["winner"] is None
    assert run(f"verdict log.csv {theirs} --json")["winner"] == ours.winner == "a"
    assert run(f"verdict log.csv {theirs}").splitlines()[0] == ours.sentence
    assert "--reward-range -0.5,1 --alpha 0.01 --max-arms 5" in theirs


@pytest.mark.parametrize(
    ("options", "decide", "admin", "message"),
    [
        ("--host 0.0.0.0", "", "", "needs both tokens"),
        ("--allow-host bandit.example", DECIDE, "", "needs both tokens"),
        ("--allow-origin https://shop.example", "", ADMIN, "needs both tokens"),
        ("", DECIDE, DECIDE, "must differ"),
        ("", "0123456789", ADMIN, "at least 16"),
    ],
)
def test_the_service_will_not_start_with_weak_tokens(
    run, monkeypatch, options, decide, admin, message
):
    monkeypatch.delattr("regretless.live.service.running.serve")
    with pytest.raises(ValueError, match=message) as caught:
        run(f"serve {options}", REGRETLESS_DECIDE_TOKEN=decide, REGRETLESS_ADMIN_TOKEN=admin)
    assert "0123456789" not in str(caught.value)

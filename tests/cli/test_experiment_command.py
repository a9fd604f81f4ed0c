import json
import socket

import pytest

import regretless as rl


def test_an_experiment_from_the_shell(command, tmp_path):
    def run(*arguments):
        return json.loads(command("experiment", *arguments, "--store", "t.db", "--json").stdout)

    made = run("create", "trial", "--arms", 'a, "b, c"', "--reward-range", "-1,1", "-a", "exp3")
    assert (made["arms"], made["algorithm"]) == (["a", "b, c"], "exp3")
    decision = run("choose", "trial", "--key", "k", "--allowed", "a", "--context", "0.5,1")
    assert (decision["arm"], decision["probability"]) == ("a", 1)
    assert run("reward", "trial", decision["id"], "-0.5")["counted"]
    assert run("reward", "trial", "--key", "k", "-0.5")["repeated"]
    report = run("pause-arm", "trial", "a")
    assert (report["decisions"], report["rewards"], report["winner"]) == (1, 1, None)
    assert (report["arms"][0]["status"], report["arms"][0]["mean_reward"]) == ("paused", -0.5)
    assert run("export", "trial", "--out", "log.csv", "--include-open")["rows"] == 1
    assert run("move", "--to", "new.db") == run("list") == {"experiments": ["trial"]}
    assert rl.Experiment.open(tmp_path / "new.db", "trial").report().to_dict() == report


def test_a_users_algorithm_is_imported_only_when_asked(command, tmp_path):
    (tmp_path / "mine.py").write_text("import regretless as rl\nclass Mine(rl.Exp3): pass\n")
    command("experiment", "create", "trial", "--arms", "a,b", "-a", "mine.Mine")
    assert "--import" in command("experiment", "choose", "trial", status=2).stderr
    assert "probability 0.5" in command("experiment", "--import", "mine", "choose", "trial").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["experiment", "list"], "There is no store experiments.db"),
        (["experiment", "reward", "trial", "d1-0"], "id and its reward"),
        (["serve", "--host", "0.0.0.0"], "needs both tokens"),
        (["serve", "--allow-host", "bandit.example"], "needs both tokens"),
    ],
)
def test_bad_input_gets_one_message(command, tmp_path, arguments, words):
    assert words in command(*arguments, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_is_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already" in command("serve", "--port", port, status=2).stderr

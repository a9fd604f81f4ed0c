import re
import socket

import pytest


def world(**keys):
    return {"environments": [{"means": [0.1, 0.2]}, keys]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"round": 5}, "Unknown key 'round'. Did you mean 'rounds'?"),
        ({"runs": 0}, "runs must be a whole number"),
        ({"rounds": [10, "many"]}, "rounds must be a whole number"),
        ({"rounds": [10, 10]}, "comes twice"),
        ({"rounds": "traffic"}, "is for a file of counts"),
        ({"seed": [1, 2]}, "seed must be a whole number"),
        ({"regret": "psuedo"}, "Did you mean 'pseudo'?"),
        ({"baseline": "ucb"}, "Unknown baseline 'ucb'. Did you mean 'ucb1'?"),
        ({"algorithms": []}, "algorithms is empty"),
        ({"algorithms": ["exp3", "thomson"]}, "algorithms[1]: Unknown algorithm 'thomson'. Did"),
        ({"algorithms": ["exp3", "Exp3"]}, "algorithms[1]: exp3 is listed twice"),
        ({"algorithms": [{"name": "exp3", "rat": [1, 2]}]}, "Did you mean 'rate'?"),
        ({"algorithms": [{"name": "exp3", "rate": [1, -2]}]}, "algorithms[0]: rate must be"),
        ({"algorithms": [{"rate": 1}]}, "algorithms[0]: name is missing"),
        ({"algorithms": ["nowhere.Mine"]}, "algorithms[0]: Cannot import nowhere.Mine"),
        ({"environments": [3]}, "environments[0]: Write a table"),
        (world(mean=[0.1]), "environments[1]: Unknown key 'mean'. Did you mean 'means'?"),
        (world(means=[0.1], nme="a"), "Did you mean 'name'?"),
        (world(means=[0.1], seed=1), "environments[1]: seed goes at the top"),
        (world(name="a"), "Say what the environment is"),
        (world(means=[0.1], name="bernoulli"), "is taken"),
        (world(means=[0.1], name="a\x1b"), "name must be one line of text"),
        (world(means=[0.1, 5]), "environments[1]: means[1] is 5"),
        (world(means=[0.1], sigma=1), "environments[1]: exp3 needs rewards in a known range"),
        (world(means=[0.1], sweep={"dely": [1]}), "sweep: Unknown key 'dely'. Did you mean"),
        (world(type="lower-bond", arms=3), "Did you mean 'lower-bound'?"),
        (world(gap=0.1), "missing a required argument: 'arms'"),
        (world(file="test.csv"), "There is no file test.csv. Did you mean 'tests.csv'?"),
        (world(file="tests.csv", trials="views"), "environments[1]: "),
        (world(file="tests.csv", trial="n"), "Did you mean 'trials'?"),
        (world(file="tests.csv", test="z"), "Unknown test 'z'"),
    ],
    ids=str,
)
def test_bad_input_is_named_before_any_work(run, small, tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests.csv").write_text("test,arm,trials,successes\nx,a,9,1\ny,a,9,2\n")
    with pytest.raises(ValueError, match=re.escape(message)):
        run(small | change)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["notes.txt", "record.json"])
def test_a_folder_of_something_else_is_left_alone(run, small, tmp_path, name):
    (tmp_path / "out").mkdir()
    (file := tmp_path / "out" / name).write_text("[1]")
    with pytest.raises(ValueError, match="holds something other than a study"):
        run(small)
    with pytest.raises(ValueError, match="is a file"):
        run(small, file / "deeper")
    assert (list(file.parent.iterdir()), file.read_text()) == ([file], "[1]")


def test_an_unreachable_cluster(run, small, tmp_path, monkeypatch):
    monkeypatch.setattr("regretless.studies.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ValueError, match="cluster: no Dask scheduler answers"):
            run(small, cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert not (tmp_path / "out").exists()


def test_the_command_names_the_file_and_line(command, tmp_path):
    (tmp_path / "s.toml").write_text("runs = 3\nrounds = ten\n")
    assert re.search("s.toml: .*line 2", command("study", "s.toml", "--out", "o", status=2).stderr)


def test_an_edited_copy_of_the_file_is_never_replaced(run, small, tmp_path):
    text = "rounds = 5\nruns = 70\nalgorithms = 'exp3'\nenvironments = { means = [0.1, 0.2] }\n"
    file, copy = tmp_path / "s.toml", tmp_path / "out" / "study.toml"
    file.write_text(text)
    run(file)
    copy.write_text(text + "# mine\n")
    with pytest.raises(ValueError, match="has been edited"):
        run(file)
    run(copy)
    assert copy.read_text() == text + "# mine\n"
    run(small | {"algorithms": "exp3"})
    assert not copy.exists()


def test_an_input_among_the_tables_is_refused(run, small, tmp_path):
    folder = run(small | {"algorithms": "exp3"}).folder
    (folder / "tables").mkdir()
    (file := folder / "tables" / "results.csv").write_text("arm,trials,successes\na,9,1\nb,9,2\n")
    with pytest.raises(ValueError, match="where the study writes its tables"):
        run(small | world(file=file))

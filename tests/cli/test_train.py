import json
import subprocess
import sys
from pathlib import Path

import regretless as rl
from regretless.files.sheet import read_sheet

CLICKS = Path(__file__).parents[2] / "examples" / "clicks.vw"


def test_train_then_predict(command, tmp_path):
    trained = command("train", CLICKS, "--model", "m.json", "--l1", 1, "--json")
    expected = rl.train(CLICKS, l1=1)
    assert json.loads(trained.stdout) == expected.to_dict()
    assert "400 predictions" in command("predict", CLICKS, "--model=m.json", "--out=p.csv").stdout
    written = read_sheet(tmp_path / "p.csv")
    assert (written.numbers("prediction") == rl.predict(CLICKS, expected.model).values).all()
    assert written.labels("tag").words[:2] == ["v1", "v2"]
    assert "began with l1" in command("train", CLICKS, "--model=m.json", "--l1=2", status=2).stderr


def test_training_from_a_pipe():
    arguments = [sys.executable, "-m", "regretless", "train", "-", "--json"]
    done = subprocess.run(arguments, input=CLICKS.read_bytes(), capture_output=True, check=True)
    assert json.loads(done.stdout) == rl.train(CLICKS).to_dict()

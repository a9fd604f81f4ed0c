"""The pages whose examples need a server or a database."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import regretless as rl

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^ *```(\w+)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def run(tmp_path):
    """Run a block as a reader would, in a scratch folder, and give its output."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "regretless").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m regretless "$@"\n')
    (folder / "regretless").chmod(0o755)

    def run(language, code, **environment):
        program = [sys.executable, "-c"] if language == "python" else ["bash", "-euc"]
        environment |= {
            "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
            "NO_PROXY": "127.0.0.1",
        }
        done = subprocess.run(
            [*program, textwrap.dedent(code)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_tutorial_goes_from_an_empty_folder_to_a_winner(run, serve):
    url, outputs = None, []
    for language, code in BLOCK.findall((DOCS / "tutorials/run-a-live-experiment.md").read_text()):
        if code == "regretless serve\n":
            url = serve("experiments.db").url
        elif language in ("sh", "python"):
            outputs.append(run(language, code.replace("http://127.0.0.1:8000", str(url))))
    _, with_curl, in_python, reported, finished = outputs
    assert '"probability":0.5' in with_curl and '"reward":1.0,"counted"' in with_curl
    assert "bold is the winner" in in_python and '"winner":"bold"' in reported
    assert "retired" in finished and finished.count("bold is the winner") == 2


def test_the_steps_of_moving_to_postgres(run, postgres, tmp_path):
    decision = rl.Experiment.create(tmp_path / "experiments.db", "headline", 2).choose()
    page = (DOCS / "how-to/operate-the-service.md").read_text()
    _, *steps = BLOCK.findall(page.partition("## Move from SQLite")[2])
    outputs = [run(*step, REGRETLESS_TARGET=postgres) for step in steps]
    assert "Decisions: 1," in outputs[-1] and "***" in outputs[0]
    assert rl.Experiment.open(postgres, "headline").reward(decision.id, 1).counted

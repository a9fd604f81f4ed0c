"""Users' code: a change anywhere in it is noticed, and nothing else is."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import regretless as rl
from regretless.simulation.job import Job, Rules
from regretless.studies.fingerprints import Fingerprints

FILES = {
    "mine.py": """
import functools, pathlib
from typing import NamedTuple
import regretless as rl
import helper

WORDS = {"a", "b", "c", "d"}

class Fixed(rl.Algorithm):
    def start(self, problem):
        import late
        assert "a" in WORDS
        return State(int(pathlib.Path("arm.txt").read_text()) + late.SHIFT + self.zero)

    @property
    def zero(self):
        return cached()

@functools.cache
def cached():
    return 0

class State(NamedTuple):
    arm: int
    def choose(self, turn):
        return turn.decide(self.arm * helper.ONE, 1.0)
    def learn(self, turn, decision, loss):
        pass
""",
    "helper.py": "from deeper import ONE\n",
    "deeper.py": "ONE = 1\n",
    "late.py": "SHIFT = 0\n",
    "arm.txt": "1",
}
KEY = """
import regretless as rl, mine
from regretless.simulation.job import Job, Rules
from regretless.studies.fingerprints import Fingerprints
world = rl.Bernoulli([0.1, 0.2])
key = Fingerprints().key(Job(mine.Fixed(), world, Rules.for_environment(world, 9, 1)))
"""


@pytest.fixture
def key(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def fresh():
        exec(KEY, names := {})
        for name in FILES:
            sys.modules.pop(name.removesuffix(".py"), None)
        return names["key"]

    return fresh


def test_a_key_is_the_same_in_another_process(key):
    other = subprocess.run(
        [sys.executable, "-c", KEY + "print(key)"],
        env=os.environ | {"PYTHONHASHSEED": "5"},
        capture_output=True,
        text=True,
    )
    assert (other.stdout.strip(), other.stderr) == (key(), "")


@pytest.mark.parametrize("name", FILES)
def test_a_change_to_any_file_changes_the_key(key, tmp_path, name):
    before = key()
    assert key() == before
    (tmp_path / name).write_text("0" if name == "arm.txt" else FILES[name] + "# edited\n")
    assert key() != before


def key_of(function):
    world = rl.Adversary(2, rewards=function)
    return Fingerprints().key(Job(rl.Exp3(), world, Rules.for_environment(world, 9, 1)))


def test_code_with_no_file_goes_by_what_it_does():
    def in_a_notebook(level=0.5, body="[LEVEL, 0]"):
        exec(f"def pay(plays): return {body}", names := {"LEVEL": level, "__name__": "__main__"})
        return key_of(names["pay"])

    assert in_a_notebook() == in_a_notebook()
    assert len({in_a_notebook(), in_a_notebook(0.6), in_a_notebook(body="[0, LEVEL]")}) == 3


def test_what_cannot_be_seen_is_never_reused(caplog):
    lock = threading.Lock()

    def pay(plays):
        return [lock.locked(), 1]

    assert key_of(pay) != key_of(pay)
    assert "will not be reused" in caplog.text


def test_objects_stand_in_a_dict(run):
    def punish(plays):
        return np.arange(2) != (plays[-1] if len(plays) else 0)

    world = rl.Adversary(2, rewards=punish)
    design = {"rounds": 50, "runs": 3, "algorithms": rl.Exp3(), "environments": world}
    [alone] = rl.simulate("exp3", world, rounds=50, runs=3, seed=0)
    assert run(design).results[0]["regret"] == alone.to_dict()["regret"]
    assert run(design).played == 0


SCRIPT = """
import functools
class Payer:
    def __init__(self, level):
        self.level = level * {factor}
    @functools.cache
    def cached(self, plays):
        return [self.level, 0]
class Scaled:
    def __init__(self, function, level):
        functools.update_wrapper(self, function)
        self.level = level
    def __call__(self, plays):
        return self.__wrapped__(self.level, plays)
def pay(level, plays):
    return [level, 0]
ways = [lambda: 0, lambda: 1]
ways.append(ways[{factor}])
"""


@pytest.mark.parametrize(
    ("factor", "function"),
    [
        ("{}", "lambda plays: [Payer(1).level, 0]"),
        ("{}", "lambda plays: [ways[2](), 0]"),
        ("1", "Payer({}).cached"),
        ("1", "Scaled(pay, {})"),
        ("1", "functools.update_wrapper(functools.partial(pay, {}), pay)"),
    ],
)
def test_a_change_in_a_constructor_or_a_wrapper_is_seen(factor, function):
    def key_with(value):
        exec(SCRIPT.format(factor=factor.format(value)), names := {"__name__": "__main__"})
        return key_of(eval(function.format(value), names))

    assert key_with(0) == key_with(0) != key_with(1)

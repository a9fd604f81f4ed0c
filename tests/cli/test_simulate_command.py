import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import regretless as rl

EXAMPLE = Path(__file__).parents[2] / "examples" / "signups.csv"


def test_the_main_job(command, tmp_path):
    printed = command("simulate", EXAMPLE, "--runs", 32, "--plot", "regret.png", "--json")
    results = json.loads(printed.stdout)["results"]
    names = ["exp3", "tsallis-inf", "thompson", "uniform", "explore-then-commit"]
    assert [result["algorithm"] for result in results] == names
    assert all(r["regret"]["mean"] < (r["bound"] or 1e9) for r in results)
    assert (tmp_path / "regret.png").read_bytes().startswith(b"\x89PNG")


def test_json_is_the_results_dict(command):
    options = "--means 0.4,0.5 -a exp3:rate=0.1 --rounds 500 --runs 9 --seed 1 --json"
    result = rl.simulate(rl.Exp3(0.1), rl.Bernoulli([0.4, 0.5]), rounds=500, runs=9, seed=1)
    assert json.loads(command("simulate", *options.split()).stdout) == result.to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give one of"),
        ("missing.csv", "missing.csv"),
        ("--means 0.4,x", "--means takes numbers"),
        ("--means 0.4,0.5 -a exp33", "Did you mean 'exp3'"),
        ("--means 0.4,0.5 --sigma 1 -a exp3", "known range"),
        ("--means 0.4,0.5 --plot nowhere/a.png", "does not exist"),
        ("--means 0.4,0.5 --losses", "goes with a file"),
    ],
)
def test_bad_input_gets_one_message(command, options, message):
    done = command("simulate", *options.split(), status=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_import_and_help_load_nothing_heavy():
    script = (
        "import sys, regretless\n"
        "from regretless.cli.main import build\n"
        "build()(['--help'], standalone_mode=False)\n"
        "assert not {'numba', 'scipy', 'matplotlib', 'sqlalchemy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_ctrl_c_stops_work_that_would_take_hours():
    script = (
        "import signal, regretless as rl\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "world = rl.Bernoulli([0.4, 0.5])\n"
        "rl.simulate('exp3', world, rounds=10)\n"
        "print(flush=True)\n"
        "rl.simulate('exp3', world, rounds=10**10)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]

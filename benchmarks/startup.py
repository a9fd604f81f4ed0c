"""Whole commands, beside a script that calls one trivial cached Numba function."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Row, command_seconds, seconds

EXAMPLES = Path(__file__).parents[1] / "examples"
TRIVIAL = "import numba\n\n@numba.njit(cache=True)\ndef one(x):\n    return x + 1\n\none(0)\n"
SMALL = ["--rounds", "1000", "--runs", "100"]


def cold_seconds(*arguments: object) -> float:
    """The wall time of a command that finds nothing compiled."""
    with tempfile.TemporaryDirectory() as empty:
        command = [sys.executable, "-m", "regretless", *map(str, arguments)]
        environment, start = {**os.environ, "NUMBA_CACHE_DIR": empty}, time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=environment)
        return time.perf_counter() - start


def measure():
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "trivial.py")).write_text(TRIVIAL)
        floor = seconds(
            lambda: subprocess.run([sys.executable, script], check=True), time.perf_counter
        )

        def row(work, cost, target=None):
            return Row(work, "s", cost, "trivial Numba script", floor, target)

        one = ["simulate", "--means", "0.4,0.5", "-a", "exp3", *SMALL]
        usual = ["simulate", EXAMPLES / "signups.csv"]
        yield row("`--help`", command_seconds("--help"))
        yield row("small `simulate`, one algorithm", command_seconds(*one), 1 / 1.5)
        yield row(
            "small `simulate`, a file, default line-up", command_seconds(*usual, *SMALL), 1 / 1.5
        )
        yield row(
            "the same with `--plot`", command_seconds(*usual, *SMALL, "--plot", f"{folder}/a.png")
        )
        yield row("first command, one algorithm", cold_seconds(*one), 1 / 10)
        yield row("first command, default line-up", cold_seconds(*usual, *SMALL), 1 / 10)
        yield row("the README's job: 5 algorithms, 10^8 rounds each", command_seconds(*usual))

"""What the benchmarks share: timing, the rivals, and a row of the table."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

RIVALS = Path(os.environ.get("RIVALS", Path(__file__).parents[2] / "shared" / "rivals"))
RIVALS_PYTHON = os.environ.get("RIVALS_PYTHON", sys.executable)


class Row(NamedTuple):
    """Our cost beside a rival's or a floor's, in one unit in which less is better."""

    work: str
    unit: str
    ours: float
    rival: str
    theirs: float
    target: float | None = None  # the ratio wanted: 2 is twice as fast, 0.5 half as fast
    quality: str = ""  # what each side reached, such as its regret

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def seconds(
    work: Callable[[], object], clock: Callable[[], float] = time.process_time, repeats: int = 3
) -> float:
    """The best of `repeats` timings of `work`, after a call that warms it up."""
    work()
    timings = []
    for _ in range(repeats):
        start = clock()
        work()
        timings.append(clock() - start)
    return min(timings)


def command_seconds(*arguments: object, repeats: int = 3) -> float:
    """The wall time of `regretless ARGUMENTS`, warm."""
    command = [sys.executable, "-m", "regretless", *map(str, arguments)]
    return seconds(
        lambda: subprocess.run(command, check=True, capture_output=True), time.perf_counter, repeats
    )


def rivals(
    task: str, algorithm: str | None = None, arms: int = 10, only: str = "", patience: float = 600
) -> list[dict]:
    """Time the installed rivals with their own script. Each has `rival`, `value`, `quality`.

    `only` names one of them. Past `patience` seconds, this raises `subprocess.TimeoutExpired`.
    """
    script = f"import run; run.RIVALS = [r for r in run.RIVALS if {only!r} in r.name]; run.main()"
    command = [RIVALS_PYTHON, "-B", "-c", script, task, "--json", "--arms", str(arms)]
    command += ["--algorithm", algorithm] if algorithm else []
    done = subprocess.run(command, check=True, capture_output=True, cwd=RIVALS, timeout=patience)
    if not (timed := [row for row in json.loads(done.stdout) if row["value"] is not None]):
        raise SystemExit("No rival is installed. Set RIVALS_PYTHON to a Python that has them.")
    return timed

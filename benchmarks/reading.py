"""Reading tables beside pandas, and the start-up of a small command beside its floor."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Row, command_seconds, seconds

LOG = """
SELECT range AS id, ['red', 'green', 'blue'][1 + range % 3] AS arm,
    round(random(), 6) AS probability, (random() < 0.1)::INT AS reward FROM range(10000000)
"""
COLUMNS = ", ".join(f"round(1000 * random(), 3) AS x{n}" for n in range(20))
FLOATS = f"SELECT {COLUMNS} FROM range(1000000)"
# A child's peak memory starts from its parent's, so the parent does no heavy work.
WRITE = "import duckdb, sys; duckdb.sql(sys.argv[1]).write_csv(sys.argv[2])"
OURS = """
from regretless.files.sheet import read_sheet
sheet = read_sheet(sys.argv[1])
readers = {"text": sheet.labels, "number": sheet.numbers}
kept = [readers[sheet.kind(name)](name) for name in sheet.names]
"""
PANDAS = "import pandas; kept = pandas.read_csv(sys.argv[1], dtype={'arm': 'category'})"
METER = """
import resource, sys, time
{}
print(time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
FLOOR = """
import numba
@numba.njit(cache=True)
def add(a, b):
    return a + b
add(1, 2)
"""
KILOBYTE = 1024 if sys.platform == "darwin" else 1  # in the unit of ru_maxrss


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        table, floor = Path(folder, "table.csv"), Path(folder, "floor.py")
        table.write_text("x,colour,label\n" + "0.5,red,1\n" * 5)
        floor.write_text(FLOOR)
        least = seconds(
            lambda: subprocess.run([sys.executable, floor], check=True), time.perf_counter
        )
        ours = command_seconds("train", table)
        yield Row("train on a 5-row CSV", "s", ours, "one cached Numba call", least, 1 / 1.5)
        for name, query in (("a log of 10^7 rows", LOG), ("10^6 rows of 20 numbers", FLOATS)):
            subprocess.run(
                [sys.executable, "-c", WRITE, query, table], check=True, stdout=subprocess.DEVNULL
            )
            (ours, memory), (theirs, their_memory) = _cost(OURS, table), _cost(PANDAS, table)
            peaks = f"peak {memory:.0f} MB and {their_memory:.0f} MB"
            yield Row(f"read {name}, imports included", "s", ours, "pandas", theirs, None, peaks)


def _cost(script: str, path: Path) -> tuple[float, float]:
    """CPU seconds and megabytes, at the best of three fresh processes."""
    command = [sys.executable, "-c", METER.format(script), path]
    outputs = (subprocess.run(command, check=True, stdout=subprocess.PIPE) for _ in range(3))
    took, peak = min(tuple(map(float, output.stdout.split())) for output in outputs)
    return took, peak / KILOBYTE / 1024

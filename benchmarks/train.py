"""`train` from text beside Vowpal Wabbit's `--ftrl`, on the same files and settings."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import RIVALS, RIVALS_PYTHON, Row, rivals, seconds

import regretless as rl

NEWS = RIVALS.parent / "data" / "vw" / "rcv1_small.dat"
NEWS_REPEATS = 100

WRITE_CLICKS = """
import pathlib, sys
from libraries import CLICK_ROWS, write_clicks
write_clicks(pathlib.Path(sys.argv[1]), CLICK_ROWS)
"""
TIME_VW = """
import json, sys, time
from vowpalwabbit import Workspace
options = "--ftrl --ftrl_alpha 0.1 --ftrl_beta 1 --loss_function logistic --quiet --data".split()
timings = []
for _ in range(3):
    start = time.process_time()
    model = Workspace(arg_list=[*options, sys.argv[1]])
    timings.append(time.process_time() - start)
    rows, loss = model.get_weighted_examples(), model.get_sum_loss()
    model.finish()
print(json.dumps({"value": rows / min(timings), "quality": loss / rows}))
"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        clicks, words, news = (Path(folder, f"{name}.vw") for name in ("clicks", "words", "news"))
        _run(sys.executable, WRITE_CLICKS, clicks)
        [vw] = (row for row in rivals("ftrl") if row["rival"] == "vowpalwabbit")
        yield _row("40 numbered features", clicks, vw)
        lines = clicks.read_bytes().splitlines(keepends=True)[:200_000]
        words.write_bytes(b"".join(lines).replace(b" ", b" w").replace(b"w|", b"|"))
        yield _row("40 named features", words, json.loads(_run(RIVALS_PYTHON, TIME_VW, words)))
        news.write_bytes(NEWS.read_bytes() * NEWS_REPEATS)
        yield _row("RCV1, 78 real values", news, json.loads(_run(RIVALS_PYTHON, TIME_VW, news)))


def _run(python: str, script: str, path: Path) -> bytes:
    command = [python, "-B", "-c", script, path]
    return subprocess.run(command, cwd=RIVALS, check=True, stdout=subprocess.PIPE).stdout


def _row(shape: str, path: Path, vw: dict) -> Row:
    result = rl.train(path)
    ours = seconds(lambda: rl.train(path)) / result.rows
    quality = f"log loss {result.log_loss:.4f} and {vw['quality']:.4f}"
    return Row(
        f"train, {shape}", "µs a row", ours * 1e6, "Vowpal Wabbit", 1e6 / vw["value"], 2, quality
    )

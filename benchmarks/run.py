"""Time regretless beside its rivals: `python benchmarks/run.py [NAME ...]`."""

import importlib
import os
import sys
from pathlib import Path

from harness import Row


def line(row: Row) -> str:
    missed = " **missed**" if row.target and row.ratio < row.target else ""
    target = f"{row.target:.2g}{missed}" if row.target else ""
    costs = row.ours, row.theirs
    ours, theirs = (f"{cost:,.0f}" if cost >= 100 else f"{cost:.3g}" for cost in costs)
    cells = row.work, f"{ours} {row.unit}", f"{row.rival}: {theirs}", f"{row.ratio:.2f}", target
    return f"| {' | '.join(cells)} | {row.quality} |"


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before NumPy loads
    files = sorted(Path(__file__).parent.glob("*.py"))
    every = [file.stem for file in files if "\ndef measure(" in file.read_text()]
    for name in sys.argv[1:] or every:
        print(f"\n### {name.replace('_', ' ').capitalize()}\n")
        print("| work | regretless | beside | times as fast | target | quality |")
        print("|---|---|---|---|---|---|")
        for row in importlib.import_module(name).measure():
            print(line(row), flush=True)


if __name__ == "__main__":
    main()

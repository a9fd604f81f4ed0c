"""One step of Hedge beside River's, and `combine` beside the time to read its file."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
from harness import Row, rivals, seconds

import regretless as rl
from regretless.files.sheet import read_sheet

HORIZON = 10_000  # with the means below, the rivals' workload
ROWS, EXPERTS = 1_000_000, 20


def measure() -> Iterator[Row]:
    yield from map(hedge_step, (10, 100))
    yield from large_table()


def hedge_step(experts: int) -> Row:
    """As River's step does, this combines forecasts and then learns from their squared errors."""
    draws = np.random.default_rng(0).random((HORIZON, experts))
    rows = list(1.0 * (draws < np.linspace(0.1, 0.9, experts)))
    hedge = rl.Hedge(rate=np.sqrt(8 * np.log(experts) / HORIZON))

    def run() -> float:
        combiner, earned = rl.Combiner(experts, hedge), 0.0
        for row in rows:
            earned += combiner.predict(row)
            combiner.update(row, 1.0)
        return earned

    [river] = rivals("step", "hedge", experts)
    regret = sum(row[-1] for row in rows) - run()
    return Row(
        *(f"Hedge, one step, {experts} experts", "µs", seconds(run) / HORIZON * 1e6),
        *(river["rival"], river["value"], 5, f"regret {regret:.0f} and {river['quality']:.0f}"),
    )


def large_table() -> Iterator[Row]:
    generator = np.random.default_rng(0)
    outcomes = 100 + generator.normal(0, 10, ROWS)
    forecasts = outcomes[:, None] + generator.normal(0, np.linspace(1, 5, EXPERTS), (ROWS, EXPERTS))
    names = ["y", *(f"expert{number}" for number in range(EXPERTS))]
    columns = dict(zip(names, itertools.chain([outcomes], forecasts.T), strict=True))
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        path = Path(folder) / "forecasts.csv"
        database.register("sheet", {name: column.round(3) for name, column in columns.items()})
        database.table("sheet").write_csv(str(path))
        reading = seconds(lambda: list(map(read_sheet(path).numbers, names)), repeats=1)
    for algorithm in (rl.MlPoly(), rl.Boa(), rl.AdaHedge()):
        learning = seconds(
            lambda rule=algorithm: rl.combine(forecasts, outcomes, rule).to_dict(), repeats=2
        )
        work = f"combine with baselines, {algorithm.name}, a million rows of {EXPERTS} experts"
        yield Row(work, "s", learning, "reading the file", reading, 1)

"""Write a small store in the current format. A released version's sample must never change."""

import sqlite3
from contextlib import closing
from pathlib import Path

import regretless as rl
from regretless.live import clerk
from regretless.live.store.store import VERSIONS


def make(path):
    path.unlink(missing_ok=True)
    clerk.clock = lambda: 1.7e9
    with rl.Experiment.create(
        path, "sample", ["a", "b"], "uniform", max_arms=3, seed=1
    ) as experiment:
        late = experiment.choose("visitor", context={"age": 0.3})
        experiment.add_arm("c")
        for number in range(300):
            decision = experiment.choose(context={"age": number / 300})
            if decision.arm == "b":
                experiment.reward(last := decision.id, 1)
        experiment.reward(last, 0.5, correct=True)
        experiment.retire_arm("c")
        experiment.pause_arm("a")
        clerk.clock = lambda: 1.8e9
        experiment.reward(late.id, 1)
        experiment.rebuild()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("VACUUM")


if __name__ == "__main__":
    make(Path(__file__).with_name(f"version_{VERSIONS[-1]}.db"))

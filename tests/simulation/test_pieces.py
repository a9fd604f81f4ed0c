import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless.simulation import job as job_module
from regretless.simulation.job import Job, Rules
from regretless.simulation.pieces import Cut, cut_up
from regretless.simulation.spares import Spares


def make_job(algorithm, means, rounds, seed=1):
    world = rl.Bernoulli(means)
    return Job(algorithm, world, Rules.for_environment(world, rounds, seed))


@given(
    st.lists(
        st.tuples(st.integers(1, 10**6), st.integers(0, 99), st.integers(1, 5000)), max_size=5
    ),
    st.integers(1, 50),
)
def test_every_run_is_in_exactly_one_task(sizes, hands):
    algorithm = rl.Exp3()
    wanted = [
        Cut(make_job(algorithm, [0.4, 0.5], rounds), first, runs, 10_000)
        for rounds, first, runs in sizes
    ]

    def each_run(cuts):
        return [(cut.job, run) for cut in cuts for run in range(cut.first, cut.first + cut.runs)]

    assert each_run(cut for task in cut_up(wanted, hands, 2**14) for cut in task) == each_run(
        wanted
    )


@pytest.mark.parametrize(("algorithm", "arms"), [("Exp3", 3), ("Exp3", 100), ("Ucb1", 3)])
def test_a_refilled_state_plays_as_a_new_one(monkeypatch, algorithm, arms):
    rng, algorithm = np.random.default_rng(1), getattr(rl, algorithm)()
    jobs = [make_job(algorithm, rng.random(arms), 900 + seed // 3, seed) for seed in range(6)]
    in_turn = [job.run(5, 40, 45) for job in jobs]
    for job, piece in zip(jobs, in_turn, strict=True):
        monkeypatch.setattr(job_module, "_spares", Spares())
        assert all(map(np.array_equal, job.run(5, 40, 45), piece))

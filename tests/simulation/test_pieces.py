from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless.simulation.job import Job, Rules
from regretless.simulation.pieces import Cut, cut_up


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

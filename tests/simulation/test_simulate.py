import itertools
import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless.bandits.learner import Learner
from regretless.kernel import Packed, random_bits, stream_key
from regretless.kernel.packing import Mode
from regretless.simulation.job import Job, Rules
from regretless.simulation.match import play

LOSSES = np.random.default_rng(0).random((40, 3))


def stepped(algorithm, run, delay=0, batch=1):
    """A run on `LOSSES`, one decision at a time: the arms played and their distributions."""
    problem = rl.Problem(3, len(LOSSES), delay=delay + (batch - 1) / 2)
    learner = Learner(algorithm, problem, random_bits(stream_key(1, "learner"), run))
    arms, distributions, waiting = [], [], []
    for round, losses in enumerate(LOSSES, 1):
        distributions.append(learner.distribution(round))
        arm, *record = learner.choose(round, False, -1)
        arms.append(arm)
        waiting.append((round, arm, *record, losses[arm]))
        while round % batch == 0 and waiting and waiting[0][0] + delay <= round:
            learner.learn(*waiting.pop(0))
    return arms, np.array(distributions)


def on_table(algorithm, **options):
    return rl.simulate(algorithm, rl.Table(losses=LOSSES), runs=5, seed=1, **options)[0]


@pytest.mark.parametrize("algorithm", [rl.Exp3(), rl.Ucb1(), rl.DiscountedUcb(0.8)])
@pytest.mark.parametrize(("delay", "batch"), [(0, 1), (3, 1), (0, 7), (5, 4)])
def test_lanes_equal_single_steps(algorithm, delay, batch):
    outcome = on_table(algorithm, delay=delay, batch=batch)
    for run, regret in enumerate(outcome.regret):
        arms, _ = stepped(algorithm, run, delay, batch)
        assert regret == pytest.approx(LOSSES[range(40), arms].sum() - LOSSES.sum(axis=0).min())


def test_each_kind_of_regret_follows_its_definition():
    arms, distributions = stepped(rl.Exp3(), run=4)
    paid, best = LOSSES[range(40), arms].sum(), LOSSES.sum(axis=0).min()
    two_switches = min(
        sum(part.sum(axis=0).min() for part in np.split(LOSSES, cuts))
        for cuts in itertools.combinations(range(41), 2)
    )
    for options, expected in [
        ({"regret": "expected"}, (distributions * LOSSES).sum() - best),
        ({"regret": "dynamic"}, paid - LOSSES.min(axis=1).sum()),
        ({"switches": 2}, paid - two_switches),
    ]:
        assert on_table(rl.Exp3(), **options).regret[4] == pytest.approx(expected)


def test_what_chance_costs_is_measured_against_the_same_rival():
    at_random = LOSSES.mean(axis=1).sum()
    assert on_table(rl.Exp3()).chance == pytest.approx(at_random - LOSSES.sum(axis=0).min())
    dynamic = on_table(rl.Exp3(), regret="dynamic")
    assert dynamic.chance == pytest.approx(at_random - LOSSES.min(axis=1).sum())


def test_columns_and_series_name_the_arms():
    table = rl.Table(losses={"x": [0, 1, 1], "y": [1, 0, 0]})
    assert (table.arms, table.start(3).losses.tolist()) == (("x", "y"), [[0, 1], [1, 0], [1, 0]])
    assert rl.Bernoulli(pd.Series({"x": 0.1, "y": 0.2})).arms == ("x", "y")


def test_kinds_of_regret_on_steady_arms_relate_as_they_should():
    world, kinds = rl.Bernoulli([0.5, 0.5, 0.4]), ("pseudo", "realized-vs-mean", "realized")
    pseudo, noisy, realized = (
        rl.simulate(rl.Uniform(), world, rounds=900, runs=2000, seed=1, regret=kind)[0]
        for kind in kinds
    )
    assert pseudo.mean == pytest.approx(pseudo.regret_by_arm.sum())
    assert pseudo.mean == pytest.approx(30, abs=0.15)
    assert noisy.mean == pytest.approx(30, abs=1.2)
    assert noisy.regret.std() == pytest.approx(15, rel=0.06)
    # The luckier of two equal arms is ahead by its standard deviation over the root of pi.
    assert realized.mean == pytest.approx(30 + 15 / math.sqrt(math.pi), abs=1.2)


@pytest.mark.parametrize(
    ("world", "mean", "variance"),
    [
        (rl.Gaussian([3.0], sigma=2), 3, 4),
        (rl.Ratings([[1, 0, 3]]), 0.75, 0.1875),
        (rl.Ratings([[1, 2, 1]]), 0.5, 0.125),
    ],
)
def test_rewards_have_the_stated_spread(world, mean, variance):
    options = {"rounds": 1, "runs": 20_000, "seed": 1, "regret": "realized-vs-mean"}
    outcome = rl.simulate(rl.Uniform(), world, **options)[0]
    assert world.means[0] == mean
    assert abs(outcome.mean) < 4 * outcome.standard_error
    assert outcome.regret.var() == pytest.approx(variance, rel=0.04)


def test_moving_means_pass_through_their_points():
    def rates(world):
        state = world.start(9)
        moments = (rl.Turn(t, 1, False, None, False, None, False, None, None) for t in range(1, 10))
        return [1 - state.pull(moment, 0)[1] for moment in moments]

    assert rates(rl.Switching([[0], [1], [0.5]])) == [0, 0, 0, 1, 1, 1, 0.5, 0.5, 0.5]
    assert rates(rl.Switching([[0], [1]], at=[3])) == [0, 0, *[1] * 7]
    assert rates(rl.Drifting([[0], [1], [0]])) == [0, 0.25, 0.5, 0.75, 1, 0.75, 0.5, 0.25, 0]
    assert rates(rl.Drifting([[0], [1]], at=[3, 5])) == [0, 0, 0, 0.5, *[1] * 5]


def test_no_algorithm_beats_the_lower_bound():
    result = rl.simulate(["exp3", "ucb1", "uniform"], rl.LowerBound(5), rounds=2000, seed=1)
    assert result.lower_bound == 5
    assert all(outcome.mean > 5 for outcome in result)
    assert result["uniform"].mean == pytest.approx(2000 * 0.8 * 0.05 / 4, rel=0.01)


def test_an_adversary_sees_the_plays_before_each_round():
    seen = []
    world = rl.Adversary(2, rewards=lambda plays: seen.append(plays.tolist()) or [0, 1])
    outcome = rl.simulate(rl.Uniform(), world, rounds=30, runs=1, seed=1)[0]
    assert [len(plays) for plays in seen] == list(range(30))
    assert seen[-1].count(0) <= outcome.mean == outcome.pulls[0] <= seen[-1].count(0) + 1


def test_an_adversary_refuses_more_plays_than_fit_in_memory():
    with pytest.raises(ValueError, match="shown every play"):
        rl.simulate("uniform", rl.Adversary(2, losses=lambda plays: [0, 1]), rounds=10**11)


def test_regret_is_in_the_units_of_the_rewards():
    wide = rl.Table(rewards=110 - 100 * LOSSES, reward_range=(10, 110))
    scaled, unit = rl.simulate(rl.Exp3(), wide, runs=5, seed=1)[0], on_table(rl.Exp3())
    np.testing.assert_allclose(scaled.curves, 100 * unit.curves, atol=1e-8)
    assert scaled.bound == pytest.approx(100 * unit.bound)


@given(st.integers(1, 100), st.integers(1, 4), st.integers(2, 40))
def test_a_seed_gives_one_result_however_the_work_is_spread(runs, threads, arms):
    world = rl.Bernoulli(np.linspace(0.1, 0.9, arms))
    whole = rl.simulate(rl.Exp3(), world, rounds=200, runs=100, seed=3, threads=1)[0]
    part = rl.simulate(rl.Exp3(), world, rounds=200, runs=runs, seed=3, threads=threads)[0]
    assert np.array_equal(part.curves, whole.curves[:runs])
    assert part.pulls.sum() == pytest.approx(200)
    assert part.mean == pytest.approx(part.regret_by_arm.sum())


def test_pieces_and_lane_width_change_nothing():
    job = Job(rl.Exp3(), rl.Bernoulli([0.4, 0.5]), Rules(30_000, 1, "pseudo"))
    result = rl.simulate(job.algorithm, job.environment, rounds=30_000, runs=300, seed=1, threads=2)
    narrow = Packed(job.match(), Mode.LANES, width=8)
    narrow.state.run[0] = np.arange(290, 298)
    narrow.bind(play, 0, 1)(0, 30_000)
    assert np.array_equal(narrow.state.regret.T, result[0].curves[290:298])


def test_bounds_are_withheld_where_their_assumptions_fail():
    steady, moving = rl.Bernoulli([0.3, 0.7]), rl.Switching([[0.3, 0.7], [0.7, 0.3]])

    def has_bound(algorithm, world, **options):
        return Job(algorithm, world, Rules.for_environment(world, 100, 1, **options)).bound(100)

    assert has_bound(rl.Ucb1(), steady) and has_bound(rl.Exp3(), moving)
    assert has_bound(rl.Ucb1(), moving) is None
    assert has_bound(rl.Ucb1(), steady, regret="realized") is None
    assert has_bound(rl.Exp3(), steady, delay=1) is None
    assert has_bound(rl.Exp3(), moving, regret="dynamic") is None


def test_a_result_converts_and_plots(tmp_path):
    world = rl.Bernoulli({"$a$ <b>": 0.010, "b": 0.012})
    result = rl.simulate(["exp3", "uniform"], world, rounds=1000, runs=50, seed=1)
    first = result.to_dict()["results"][0]
    assert first["regret"]["p95"] == pytest.approx(np.percentile(result[0].regret, 95))
    assert first["regret"]["standard_error"] == pytest.approx(
        result[0].regret.std(ddof=1) / 50**0.5
    )
    assert result.to_frame()["mean"].tolist() == pytest.approx([o.mean for o in result])
    assert len(result.to_frame(curves=True)) == 2 * len(result.checkpoints)
    assert "No better than playing at random" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()
    lines = result.plot(tmp_path / "regret.svg").axes[0].lines
    assert not [line for line in lines if line.get_linestyle() == "--"]
    assert (tmp_path / "regret.svg").read_text().startswith("<?xml")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rl.Bernoulli([0.1, math.nan]), r"means\[1\] is nan"),
        (lambda: rl.Bernoulli([10, 12]), "5% as 0.05"),
        (lambda: rl.Bernoulli([]), "number of arms"),
        (lambda: rl.Table(rewards=[[0, 1], [0]]), "rows of one length"),
        (lambda: rl.Table(rewards=[[0, 1], [0, 2]]), r"\[1, 1\].*outside the range"),
        (lambda: rl.Table(), "exactly one"),
        (lambda: rl.Switching([[0.1], [0.2]], at=[5, 9]), "1 rising"),
        (lambda: rl.simulate("exp3", rl.Gaussian([0, 1])), "known range"),
        (lambda: rl.simulate("exp3", rl.Table(losses=LOSSES), rounds=41), "40 rows"),
        (lambda: rl.simulate("exp3", rl.LowerBound(2), runs=10**10), "GB of memory"),
        (lambda: rl.simulate("exp3", rl.LowerBound(2), regret="psuedo"), "'pseudo'"),
        (lambda: rl.simulate("thompson", rl.LowerBound(2), regret="expected"), "thompson"),
        (lambda: rl.simulate([], rl.LowerBound(2)), "number of algorithms"),
        (lambda: rl.simulate("exp3", [0.1, 0.2]), "not an environment"),
        (lambda: rl.simulate("exp3", rl.Adversary(2, losses=lambda _: [0, 3])), "round 1.*outside"),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_memory_does_not_grow_with_rounds():
    def peak(rounds):
        tracemalloc.start()
        rl.simulate(rl.Uniform(), rl.Bernoulli([0.4, 0.5]), rounds=rounds, runs=32, threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(10**6) < 2 * peak(10**4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "algorithm", ["exp3", "exp3:anytime=true", "tsallis-inf", "ucb1", "thompson"]
)
def test_a_hundred_million_rounds_stay_exact(algorithm):
    world = rl.Bernoulli([0.3, 0.45, 0.5])
    outcome = rl.simulate(algorithm, world, rounds=10**8, runs=4, seed=1)[0]
    assert np.isfinite(outcome.curves).all()
    assert outcome.pulls.sum() == 10**8
    assert outcome.mean == pytest.approx(outcome.regret_by_arm.sum(), rel=1e-9)
    assert outcome.mean < (outcome.bound or 1000)

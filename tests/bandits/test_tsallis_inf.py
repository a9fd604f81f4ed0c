"""Tsallis-INF, Tsallis mirror descent and delayed FTRL."""

import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

import regretless as rl
from regretless.bandits.contract import Problem
from regretless.bandits.learner import Learner, Situation
from regretless.bandits.running_sums import search
from regretless.convex.simplex import tsallis

FAMILY = ["tsallis-inf", "tsallis-inf:estimator=iw", "tsallis-mirror-descent", "delayed-ftrl"]


def plain_tsallis(losses, rate):
    gaps = losses - losses.min()

    def weights(x):
        return 4 / (rate * (gaps - x)) ** 2

    ends = -3 * math.sqrt(len(losses)) / rate, -1 / rate
    return weights(brentq(lambda x: weights(x).sum() - 1, *ends, xtol=1e-14))


def play(learner, round, arm, probability, loss):
    note = learner.choose(round, False, arm)[2]
    learner.learn(round, arm, probability, note, float(loss))


@pytest.mark.parametrize("number", range(4))
def test_worked_cases(vectors, number):
    given, expected = (vectors["tsallis_inf"][number][part] for part in ("input", "output"))
    learner = Learner(rl.TsallisInf(given["estimator"], given["eta"]), Problem(given["n"]), key=1)
    seen = [learner.distribution(1)]
    for round, (arm, loss) in enumerate(zip(given["arms"], given["losses"], strict=True), 1):
        play(learner, round, arm, seen[-1][arm], loss)
        seen.append(learner.distribution(round + 1))
    np.testing.assert_allclose(seen, expected["probabilities"], rtol=1e-8)


@pytest.mark.parametrize("number", range(2))
def test_worked_cases_with_delays(vectors, number):
    given, expected = (vectors["delayed_ftrl"][number][part] for part in ("input", "output"))
    learner = Learner(rl.DelayedFtrl(), Problem(given["n"]), key=1)
    seen = [learner.distribution(1)]
    for now, played in enumerate(given["arms"]):
        learner.choose(now + 1, False, played)
        for then, (arm, loss) in enumerate(zip(given["arms"], given["losses"], strict=True)):
            if then + given["delays"][then] == now:
                learner.learn(then + 1, arm, seen[then][arm], 0.0, float(loss))
        seen.append(learner.distribution(now + 2))
    np.testing.assert_allclose(seen, expected["probabilities"], rtol=1e-10)


@pytest.mark.parametrize("arms", [2, 7, 70])
@pytest.mark.parametrize(
    ("algorithm", "rate", "reduced"),
    [
        (rl.TsallisInf(), lambda round: 4 / math.sqrt(round), True),
        (rl.TsallisInf("iw"), lambda round: 2 / math.sqrt(round), False),
        (rl.TsallisInf(rate=0.1), lambda _: 0.1, True),
        (rl.TsallisMirrorDescent(), lambda _: math.sqrt(8 / 1500), False),
    ],
)
def test_every_round_follows_the_formula(algorithm, rate, reduced, arms):
    learner, rng = Learner(algorithm, Problem(arms, 1500), key=1), np.random.default_rng(arms)
    means, losses = rng.random(arms), np.zeros(arms)
    for round in range(1, 1501):
        expected = plain_tsallis(losses, rate(round))
        np.testing.assert_allclose(learner.distribution(round), expected, rtol=1e-11)
        arm, probability, note = learner.choose(round, False, -1)
        assert probability == pytest.approx(expected[arm], rel=1e-11)
        loss = float(rng.random() < means[arm])
        learner.learn(round, arm, probability, note, loss)
        baselines = 0.5 * (reduced & (expected >= rate(round) ** 2))
        losses += baselines
        losses[arm] += (loss - baselines[arm]) / probability


def test_delayed_ftrl_meets_its_optimality_condition():
    learner, rng = Learner(rl.DelayedFtrl(), Problem(6), key=1), np.random.default_rng(0)
    losses, waiting, waited = np.zeros(6), [], 0
    for round in range(1, 600):
        waited += len(waiting)
        p, entropy = learner.distribution(round), math.sqrt(2 * waited / math.log(6))
        assert np.ptp(losses - np.sqrt(round / p) + entropy * np.log(p)) < 1e-8
        waiting.append((round, *learner.choose(round, False, -1)))
        while waiting and rng.random() < 0.48:
            record = waiting.pop(rng.integers(len(waiting)))
            learner.learn(*record, loss := record[1] / 5)
            losses[record[1]] += loss / record[2]


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_solver_ignores_a_common_offset(offset):
    tsallis(np.array([0.0, 2, 10]) + offset, 0.5, weights := np.empty(3), 1.0)
    assert weights == pytest.approx([0.613220, 0.316682, 0.070098], abs=1e-6)


@given(st.lists(st.floats(0, 1e4), min_size=1, max_size=30), st.floats(-2.5e-3, 2.5e-3))
def test_the_solver_is_exact_from_a_near_start(losses, error):
    losses = np.array(losses)
    level = plain_tsallis(losses, 0.1).max() ** -0.5
    found = tsallis(losses, 0.1, np.empty(len(losses)), max(level * (1 + error), 1.0))
    assert found == pytest.approx(level, rel=1e-12)


def test_the_solver_refuses_nan():
    with pytest.raises(ArithmeticError):
        tsallis(np.array([0.0, math.nan]), 0.5, np.empty(2), 1.0)


@given(st.lists(st.sampled_from([0.0, 0.5, 3.0]), max_size=300), st.floats(1e-9, 1))
def test_search_finds_the_first_sum_to_reach_its_target(weights, share):
    sums = np.cumsum([*weights[::2], 1.0, *weights[1::2]])
    assert search(sums, share) == np.searchsorted(sums, share * sums[-1])


@pytest.mark.parametrize("error", [-0.3, 0.3])
def test_rejection_corrects_a_wrong_proposal(monkeypatch, error):
    """The real error is too small to see, so this runs the plain source with a large one."""

    def far_off(losses, rate, least, start, sums, allowed):
        level = plain_tsallis(losses, rate).max() ** -0.5
        sums[:] = np.cumsum((rate / 2 * (losses - least) + level + error) ** -2.0)
        return level, level + error, 1.0

    monkeypatch.setattr("regretless.bandits.tsallis_state.tsallis_level", far_off)
    state = rl.TsallisInf(rate=0.5).start(Problem(3))
    state.losses[:] = 0, 2, 10
    turns = (rl.Turn(n, 5, False, None, False, None, False, None, None) for n in range(1, 6001))
    shares = np.bincount([state.choose(turn).arm for turn in turns]) / 6000
    assert shares == pytest.approx([0.613220, 0.316682, 0.070098], abs=0.015)


@pytest.mark.parametrize("late", [0, 40])
@pytest.mark.parametrize("allowed", [[1, 1, 1], [1, 0, 1]])
def test_estimates_are_unbiased_whoever_draws_the_arm(late, allowed):
    learner, losses = Learner(rl.TsallisInf(), Problem(3), key=1), np.array([0.2, 0.9, 0.7])

    def step(round):
        record = learner.choose(round, False, -1)
        learner.learn(round, *record, losses[record[0]])

    for round in range(1, 200):
        step(round)
    learner.situate(situation := Situation(np.array(allowed, float), None))
    assert learner.distribution(200)[2] < 16 / 200 < learner.distribution(200)[0]
    note = learner.choose(200, False, -1)[2]
    learner.situate(None)
    for round in range(201, 201 + late):
        step(round)
    drawn_by, mean = np.array(allowed) / sum(allowed), 0
    for arm in np.flatnonzero(allowed):
        twin = copy.copy(learner)
        twin.situate(situation)
        twin.learn(200, int(arm), drawn_by[arm], note, losses[arm])
        mean += drawn_by[arm] * (twin.desk.state.losses - learner.desk.state.losses)
    assert mean == pytest.approx(np.where(allowed, losses, drawn_by @ losses))


@pytest.mark.parametrize("name", FAMILY)
def test_a_new_arm_starts_with_an_even_share(name):
    bandit, rng = rl.Bandit(3, name, horizon=3000, seed=1), np.random.default_rng(0)
    for _ in range(300):
        for choice in [bandit.choose() for _ in range(10)]:
            bandit.learn(choice, reward=float(rng.random() < 0.01 + 0.1 * choice.arm))
    bandit.add_arm(3)
    assert bandit.probabilities()[3] == pytest.approx(0.25)


@pytest.mark.parametrize("name", FAMILY)
def test_the_bound_holds_on_hard_instances(name):
    rounds = 20_000
    lured = np.where(np.arange(rounds)[:, None] < rounds // 10, [1, 0], [0.5, 1])
    for world in rl.LowerBound(5), rl.Bernoulli([0.5, 0.3]), rl.Table(rewards=lured):
        outcome = rl.simulate(name, world, rounds=rounds, runs=32, seed=1)[0]
        assert outcome.mean < outcome.bound


def test_the_bound_is_the_smaller_of_those_that_apply():
    rounds, log = 10**6, math.log(10**6)
    worst = 2 * math.sqrt(2 * rounds) + 28 * log + 16
    steady = (log + 3) / 0.5 + 56 * log + 4 + 1.5 * math.sqrt(2) + 32
    for gaps, bound in ([0, 0.5], steady), ([0, 1e-4], worst), ([0, 0], worst):
        problem = Problem(2, gaps=np.array(gaps))
        assert rl.TsallisInf().bound(problem, rounds) == pytest.approx(bound)
    assert rl.TsallisInf(rate=0.1).bound(Problem(2), rounds) is None


def test_only_delayed_ftrl_has_a_bound_under_delay():
    world = rl.Bernoulli([0.9, 0.1])
    plain, delayed = rl.simulate([FAMILY[0], FAMILY[3]], world, rounds=5000, runs=32, delay=100)
    assert plain.bound is None
    assert delayed.bound == pytest.approx(400 + math.sqrt(8 * 500_000 * math.log(2)))
    assert delayed.mean < delayed.bound


@pytest.mark.parametrize("name", ["tsallis-inf", "adaptive"])
def test_many_arms_give_the_same_bits_alone_and_in_lanes(name):
    world = rl.Bernoulli(np.linspace(0.1, 0.9, 150))
    alone, together = (rl.simulate(name, world, rounds=4000, runs=n, seed=1)[0] for n in (2, 9))
    assert np.array_equal(alone.curves, together.curves[:2])


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="estimator"):
        rl.TsallisInf("ix")
    with pytest.raises(ValueError, match="rate"):
        rl.TsallisInf(rate=0)
    with pytest.raises(ValueError, match="horizon"):
        rl.Bandit(2, rl.TsallisMirrorDescent())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tsallis-inf", "adaptive"])
def test_a_very_long_run_stays_sound(name):
    outcome = rl.simulate(name, rl.Bernoulli([0.5, 0.4, 0.3]), rounds=10**8, runs=2, seed=1)[0]
    assert 0 < outcome.mean < 1500

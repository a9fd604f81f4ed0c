"""Each algorithm against a plain transcription of its rule, and against its theorem."""

import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import logsumexp, softmax

import regretless as rl

ALGORITHMS = [rl.Hedge(), rl.Hedge(0.7), rl.AdaHedge(), rl.FixedShare(), rl.MlPoly(), rl.Boa()]
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda each: each.name)
LOSSES = np.random.default_rng(1).random((120, 4)) * [1, 0.9, 1, 0.95]
tables = arrays(float, st.tuples(st.integers(1, 40), st.integers(1, 5)), elements=st.floats(0, 1))


def played(algorithm, losses, awake=None, **options):
    learner = rl.Experts(len(losses[0]), algorithm, **options)
    weights = []
    for t, row in enumerate(losses):
        names = None if awake is None else np.flatnonzero(awake[t])
        weights.append(learner.predict(names))
        learner.update(row, names)
    return learner, np.array(weights)


def hedge(past, _weights):
    return softmax(-2 * math.sqrt(math.log(4) / (len(past) + 1)) * past.sum(axis=0))


def ada_hedge(past, weights):
    gap = weights[0] @ past[0] - past[0].min()
    for p, losses in zip(weights[1:], past[1:], strict=True):
        rate = math.log(4) / gap
        gap += p @ losses + logsumexp(-rate * losses, b=p) / rate
    return softmax(-math.log(4) / gap * past.sum(axis=0))


def fixed_share(past, weights):
    v = weights[-1] * np.exp(-2 * past[-1])
    return 0.95 * v / v.sum() + 0.05 / 4


def anytime_fixed_share(past, weights):
    rounds = len(past)
    steps, share = rounds - 1, min(1 / max(rounds - 1, 1), 0.5)
    moves = min(1, steps)
    cost = (moves + 1) * math.log(4) - moves * math.log(share)
    cost -= (steps - moves) * math.log(1 - share)
    v = weights[-1] * np.exp(-math.sqrt(8 * cost / rounds) * past[-1])
    return (1 - share) * v / v.sum() + share / 4


def regrets(past, weights):
    return (weights * past).sum(axis=1, keepdims=True) - past


def ml_poly(past, weights):
    r = regrets(past, weights)
    p = np.maximum(r.sum(axis=0), 0) / ((r**2).max() + (r**2).sum(axis=0))
    return p / p.sum() if p.any() else np.full(4, 0.25)


def boa(past, weights):
    r = regrets(past, weights)
    rates = 1 / np.sqrt(2.2 * (r**2).cumsum(axis=0))
    p = rates[-1] * np.exp(rates[-1] * (r - rates * r**2).sum(axis=0))
    return p / p.sum()


@pytest.mark.parametrize(
    ("algorithm", "rule"),
    [
        (rl.Hedge(), hedge),
        (rl.AdaHedge(), ada_hedge),
        (rl.FixedShare(rate=2, share=0.05), fixed_share),
        (rl.FixedShare(), anytime_fixed_share),
        (rl.MlPoly(), ml_poly),
        (rl.Boa(), boa),
    ],
)
def test_every_step_follows_the_published_rule(algorithm, rule):
    _, weights = played(algorithm, LOSSES)
    expected = [np.full(4, 0.25)] + [rule(LOSSES[:t], weights[:t]) for t in range(1, len(LOSSES))]
    np.testing.assert_allclose(weights, expected, atol=1e-11)


def test_worked_cases(vectors):
    for case in vectors["hedge"]:
        learner, weights = played(rl.Hedge(case["input"]["eta"]), case["input"]["losses"])
        expected = case["output"]["weights"]
        np.testing.assert_allclose([*weights, learner.predict()], expected, atol=1e-10)


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([[0, 1000]] + [[1, 0]] * 1000, [0.5, 0.5]),
        ([[1e6, 1e6 + 1]], [0.731059, 0.268941]),
        ([[0, 1], [1e90, 1e90]], [0.731059, 0.268941]),
        ([[0, 0, 1e90], [0, 1, 0]], [0.731059, 0.268941, 0]),
    ],
)
def test_huge_losses_cost_hedge_no_precision(losses, expected):
    assert played(rl.Hedge(1), losses)[0].predict() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "algorithm", [rl.Hedge(), rl.Hedge(3), rl.AdaHedge(), rl.FixedShare(1, 0.1), rl.MlPoly(1)]
)
@pytest.mark.parametrize("horizon", [None, 600])
def test_the_bound_holds_against_an_adversary(algorithm, horizon):
    learner = rl.Experts(5, algorithm, horizon=horizon)
    for _ in range(600):
        learner.update(np.arange(5) == learner.predict().argmax())
        assert learner.regret <= learner.bound
    assert learner.regret > 1


def test_tuned_bounds_have_their_closed_forms():
    assert played(rl.Hedge(), LOSSES, horizon=120)[0].bound == pytest.approx(
        math.sqrt(120 * math.log(4) / 2)
    )
    assert played(rl.Hedge(), LOSSES)[0].bound == pytest.approx(math.sqrt(120 * math.log(4)))
    assert played(rl.Hedge(), 5 * LOSSES)[0].bound is None
    assert played(rl.MlPoly(), LOSSES)[0].bound is None


def test_fixed_share_follows_a_switching_leader_within_its_bound():
    losses = 1 - np.eye(4)[np.arange(2000) // 500]
    complexity = 4 * math.log(4) - 3 * math.log(3 / 1999) - 1996 * math.log(1 - 3 / 1999)
    share, fixed = (
        (played(algorithm, losses, horizon=2000)[1] * losses).sum()
        for algorithm in (rl.FixedShare(switches=3), rl.Hedge())
    )
    assert share < math.sqrt(2000 * complexity / 2) < fixed


@every_algorithm
@given(losses=tables, scale=st.sampled_from([1e-200, 1, -1e90]), seed=st.integers(0, 9))
def test_weights_are_a_distribution_over_those_awake(algorithm, losses, scale, seed):
    awake = np.random.default_rng(seed).random(losses.shape) < 0.7
    awake[~awake.any(axis=1), -1] = True
    _, weights = played(algorithm, np.where(awake, scale * losses, np.nan), awake)
    assert (weights >= 0).all() and not weights[~awake].any()
    np.testing.assert_allclose(weights.sum(axis=1), 1)


@given(losses=tables, seed=st.integers(0, 9))
def test_hedge_keeps_its_bound_over_each_experts_waking_rounds(losses, seed):
    awake = np.random.default_rng(seed).random(losses.shape) < 0.6
    awake[~awake.any(axis=1), 0] = True
    learner, weights = played(rl.Hedge(0.8), losses, awake)
    np.testing.assert_allclose(
        learner.regrets, (awake * regrets(losses, weights)).sum(axis=0), atol=1e-12
    )
    assert learner.regret <= learner.bound


@pytest.mark.parametrize("algorithm", [rl.AdaHedge(), rl.MlPoly(), rl.Boa()])
def test_scale_free_rules_ignore_scale_and_shift(algorithm):
    _, weights = played(algorithm, LOSSES)
    np.testing.assert_allclose(played(algorithm, 1e9 * LOSSES - 3e9)[1], weights, atol=1e-9)


@every_algorithm
def test_a_new_expert_is_one_who_slept_so_far(algorithm):
    awake = np.ones(LOSSES.shape, bool)
    awake[:50, 3] = False
    learner, _ = played(algorithm, LOSSES[:50, :3])
    learner.add_expert("late")
    for row in LOSSES[50:]:
        learner.update(row)
    np.testing.assert_allclose(learner.predict(), played(algorithm, LOSSES, awake)[0].predict())


@every_algorithm
def test_copies_go_on_exactly_and_reading_changes_nothing(algorithm):
    learner, _ = played(algorithm, LOSSES[:10])
    twins = rl.loads(rl.dumps(learner)), pickle.loads(pickle.dumps(learner)), copy.copy(learner)
    for row in LOSSES[10:]:
        learner.predict(awake=[1, 2])
        for each in (learner, *twins):
            each.update(row)
    assert {rl.dumps(twin) for twin in twins} == {rl.dumps(learner)}


@pytest.mark.parametrize(
    ("losses", "awake", "message"),
    [
        ([0, np.nan], None, "expert 'b' is nan"),
        ([1e200, 0], None, "expert 'a' is 1e.200"),
        ({"a": 1}, None, "expert 'b' is nan"),
        ([1], None, "must be 2 numbers"),
        (1.0, None, "must be 2 numbers"),
        ([0, "x"], None, "must be 2 numbers"),
        (np.zeros((2, 2)), None, "must be 2 numbers"),
        ([0, 1], [], "At least one"),
        ([0, 1], ["a", "c"], "Unknown expert 'c'"),
    ],
)
def test_bad_input_changes_nothing(losses, awake, message):
    learner = rl.Experts(["a", "b"])
    learner.update({"b": 1, "a": 0.5})
    before = rl.dumps(learner), learner.predict().tolist()
    with pytest.raises(ValueError, match=message):
        learner.update(losses, awake)
    assert (rl.dumps(learner), learner.predict().tolist()) == before


@pytest.mark.parametrize(
    "text", ["hedge:rate=0", "fixed-share:share=0", "fixed-share:share=1", "ml-poly:spread=0"]
)
def test_a_setting_that_would_be_divided_by_is_refused_by_name(text):
    with pytest.raises(ValueError, match=text.partition(":")[2].partition("=")[0]):
        rl.Experts(2, text)


def test_adding_nobody_keeps_the_bound_and_a_name_is_no_list():
    learner = rl.Experts(2)
    learner.update([0, 1])
    learner.add_experts([])
    assert learner.bound is not None
    with pytest.raises(ValueError, match="add_expert"):
        learner.add_experts("abc")

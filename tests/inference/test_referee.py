import itertools
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import logsumexp

import regretless as rl

STAKES = 0.5 ** np.arange(1, 17)


def draw(means, rows, seed, concentration=20):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet([concentration] * len(means), rows)
    played = (probabilities.cumsum(axis=1)[:, :-1] < rng.random((rows, 1))).sum(axis=1)
    return played, 1.0 * (rng.random(rows) < np.array(means)[played]), probabilities


def transcription(played, rewards, probabilities, alpha=0.05):
    """The rule as it is written: its final lower bounds, and each arm's first winning row."""
    n = probabilities.shape[1]
    level = math.log(n * (n - 1) / alpha)
    pulls, sums, counts = np.zeros(n), np.zeros(n), np.zeros((n, n))
    log_wealth, won_at = np.zeros((n, n, 16)), {}
    for row, (arm, reward, p) in enumerate(zip(played, rewards, probabilities, strict=True), 1):
        m = (0.5 + sums) / (1 + pulls)
        score = m.copy()
        score[arm] += (reward - m[arm]) / p[arm]
        for i, j in itertools.permutations(np.flatnonzero(p), 2):
            c = m[i] - m[j]
            alive = STAKES * max(m[i] / p[i], (1 - m[j]) / p[j]) < 1
            log_wealth[i, j, ~alive] = -np.inf
            s = STAKES[alive]
            log_wealth[i, j, alive] += np.log1p(s * (score[i] - score[j] - c)) + s * c
            counts[i, j] += 1
        pulls[arm] += 1
        sums[arm] += reward
        beats = np.logaddexp.reduce(log_wealth, axis=2) - math.log(16) > level
        for i in np.flatnonzero(beats.sum(axis=1) == n - 1):
            won_at.setdefault(i, row)

    def excess(d, i, j):
        return logsumexp(log_wealth[i, j] - STAKES * counts[i, j] * d) - math.log(16) - level

    lower = np.full((n, n), -1.0)
    for i, j in itertools.permutations(range(n), 2):
        if excess(-1, i, j) > 0:
            lower[i, j] = brentq(excess, -1, 1, args=(i, j), xtol=1e-13)
    return lower, won_at


def test_worked_cases(vectors):
    for case in vectors["cs_boundary"]:
        given, wanted = case["input"], case["output"]
        referee = rl.Referee(len(given["probabilities"][0]), given["alpha"])
        rows = list(zip(given["arms"], given["rewards"], given["probabilities"], strict=True))
        for row in rows * given["repeat"]:
            referee.observe(*row)
        verdict = referee.verdict()
        assert verdict.winner == wanted["winner"]
        for pair in wanted["pairs"]:
            at = pair["i"], pair["j"]
            assert verdict.counts[at] == pair["rounds"]
            assert verdict.leads[at] == pytest.approx(pair["estimate"], abs=1e-12)
            assert verdict.lower[at] == pytest.approx(pair["lower"], abs=1e-9)


@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([0.5, 3, 50]))
def test_matches_the_rule_as_written(seed, arms, concentration):
    log = draw([0.95] + [0.15] * (arms - 1), 200, seed, concentration)
    referee = rl.Referee(arms)
    referee.observe_many(*log)
    lower, won_at = transcription(*log)
    verdict = referee.verdict()
    np.testing.assert_allclose(verdict.lower, lower, atol=1e-9)
    assert {record.arm: record.won_at for record in verdict.records if record.won_at} == won_at


def test_wealth_beyond_the_range_of_a_float():
    log = draw([0.95, 0.05], 6000, seed=1)
    referee = rl.Referee(2)
    referee.observe_many(*log)
    np.testing.assert_allclose(referee.lower_bounds(), transcription(*log)[0], atol=1e-9)


@pytest.mark.parametrize(
    "copy", [lambda r: rl.loads(rl.dumps(r)), lambda r: pickle.loads(pickle.dumps(r))]
)
def test_one_by_one_with_looks_and_saves_equals_a_batch(copy):
    log = draw([0.2, 0.7, 0.3], 600, seed=2)
    batch, single = rl.Referee(3), rl.Referee(3)
    batch.observe_many(*log)
    for row, decision in enumerate(zip(*log, strict=True)):
        single.observe(*decision)
        if row % 50 == 0:
            single.verdict()
            single = copy(single)
    assert batch.verdict().winner == 1
    assert rl.dumps(single) == rl.dumps(batch)


def test_bounds_are_in_the_units_of_the_rewards():
    played, rewards, probabilities = draw([0.2, 0.6], 2000, seed=3)
    unit, money = rl.Referee(2), rl.Referee(2, reward_range=(-10, 40))
    unit.observe_many(played, rewards, probabilities)
    money.observe_many(played, 50 * rewards - 10, probabilities)
    np.testing.assert_allclose(money.lower_bounds(), 50 * unit.lower_bounds())
    assert "points more than 0" in unit.verdict().sentence
    assert "points" not in money.verdict().sentence


def test_an_added_arm_must_be_beaten_until_it_is_retired():
    referee = rl.Referee(["a", "b"], max_arms=3)
    referee.observe_many(*draw([0.2, 0.8], 500, seed=4))
    assert (referee.verdict().winner, referee.verdict().ruled_out) == ("b", ["a"])
    referee.add_arm("c")
    referee.observe("c", 1, {"b": 0.5, "c": 0.5})
    assert referee.verdict().winner is None
    referee.retire("c")
    assert referee.verdict().winner == "b"
    with pytest.raises(ValueError, match="max_arms"):
        referee.add_arm("d")


def test_the_last_arm_left_wins_only_on_evidence():
    for means, winner in [([0.5, 0.5], None), ([0.2, 0.8], "b")]:
        referee = rl.Referee(["a", "b"])
        referee.observe_many(*draw(means, 500, seed=5))
        referee.retire("a")
        assert referee.verdict().winner == winner


def test_a_split_that_breaks_late_voids_the_verdict():
    referee = rl.Referee(2)
    referee.observe_many(*draw([0.2, 0.8], 200_000, seed=6))
    assert referee.verdict().winner == 1
    referee.observe_many([0] * 150, [0] * 150, [[0.5, 0.5]] * 150)
    assert referee.verdict().winner is None
    assert "arm 0 was played far more often" in referee.verdict().sentence


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        (("c", 1, [0.5, 0.5]), "Unknown arm"),
        (("a", 2, [0.5, 0.5]), "outside the reward range"),
        (("a", math.nan, [0.5, 0.5]), "finite"),
        (("a", 1, [0, 1]), "probability is 0"),
        (("a", 1, [0.5, 0.6]), "sum to 1"),
        (("a", 1, [1.5, -0.5]), "from 0 to 1"),
        (("a", 1, [0.5, math.nan]), "from 0 to 1"),
        (("a", 1, [1.0]), "2 probabilities"),
    ],
)
def test_a_bad_decision_changes_nothing(decision, message):
    referee = rl.Referee(["a", "b"])
    before = rl.dumps(referee)
    with pytest.raises(ValueError, match=message):
        referee.observe(*decision)
    assert rl.dumps(referee) == before


def test_the_first_saved_format_still_opens():
    text = Path(__file__).with_name("referee_v1.json").read_text()
    saved, fresh = rl.loads(text), rl.Referee(["a", "b"], max_arms=3)
    fresh.observe_many([0, 1] * 20, [0, 1] * 20, [[0.5, 0.5]] * 40)
    for referee in (saved, fresh):
        referee.observe("a", 1, [0.3, 0.7])
    assert saved.verdict().decided_at == fresh.verdict().decided_at
    np.testing.assert_allclose(saved.lower_bounds(), fresh.lower_bounds())
    with pytest.raises(ValueError, match="damaged"):
        rl.loads(text.replace('["a","b"]', '["a","b","c"]'))

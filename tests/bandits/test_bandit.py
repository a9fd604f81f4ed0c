import copy
import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl


def played(bandit, rounds):
    arms = []
    for _ in range(rounds):
        choice = bandit.choose()
        bandit.learn(choice, reward=choice.id % 3 / 2)
        arms.append(choice.arm)
    return arms


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b, c: b.learn(c, reward=math.nan), "finite number, not nan"),
        (lambda b, c: b.learn(c, reward="1"), "finite number, not '1'"),
        (lambda b, c: b.learn(c, reward=5), r"5.*outside the range \(0, 1\)"),
        (lambda b, c: b.learn(c, loss=-0.1), r"-0.1.*outside"),
        (lambda b, c: b.learn(c), "exactly one"),
        (lambda b, c: b.learn(c, reward=1, loss=0), "exactly one"),
        (lambda b, c: b.learn(1, reward=1), "already has its reward"),
        (lambda b, c: b.learn(99, reward=1), "no decision with the id 99"),
        (lambda b, c: b.learn("a", reward=1), "id"),
        (lambda b, c: b.choose(allowed=[]), "empty"),
        (lambda b, c: b.choose(allowed="a"), "list of arms"),
        (lambda b, c: b.choose(allowed=["a", "z"]), "Unknown arm 'z'"),
        (lambda b, c: b.add_arm("a"), "listed 2 times"),
        (lambda b, c: b.remove_arm(0), "Unknown arm 0"),
    ],
)
def test_bad_calls_are_explained_and_change_nothing(call, message):
    bandit = rl.Bandit(["a", "b"], rl.Exp3(), seed=1)
    played(bandit, 3)
    choice, before = bandit.choose(), rl.dumps(bandit)
    with pytest.raises(ValueError, match=message):
        call(bandit, choice)
    assert rl.dumps(bandit) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"arms": 0}, "number of arms"),
        ({"arms": 10**9}, "100,000"),
        ({"arms": "ab"}, "list of names"),
        ({"arms": 2, "algorithm": rl.Exp3}, r"Call it: Exp3\(\)"),
        ({"arms": 2, "algorithm": "exp3", "reward_range": None}, "known range"),
        ({"arms": 2, "reward_range": (1, 1)}, "low below high"),
        ({"arms": 2, "algorithm": "exp3-ix"}, "Give a horizon"),
        ({"arms": 2, "seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        rl.Bandit(**arguments)


def test_a_choice_from_another_bandit_is_refused():
    one, other = rl.Bandit(2, seed=1), rl.Bandit(3, seed=1)
    one.choose()
    with pytest.raises(ValueError, match="another bandit"):
        one.learn(other.choose(), reward=1)


def test_rewards_and_losses_in_any_range_mean_the_same():
    unit, wide, lossy = (
        rl.Bandit(3, rl.Exp3(), reward_range=ends, seed=1) for ends in [(0, 1), (-1, 1), (10, 30)]
    )
    for share in (0, 0.5, 1, 0.25):
        unit.learn(unit.choose(), reward=share)
        wide.learn(wide.choose(), reward=2 * share - 1)
        lossy.learn(lossy.choose(), loss=30 - 20 * share)
    assert unit.probabilities().tolist() == wide.probabilities().tolist()
    assert unit.probabilities().tolist() == lossy.probabilities().tolist()


def test_a_late_loss_is_weighted_by_the_probability_at_its_decision():
    bandit = rl.Bandit(2, rl.Exp3(rate=0.1), seed=1)
    first = bandit.choose()
    played(bandit, 20)
    before = bandit.probabilities()
    bandit.learn(first.id, loss=1)
    after = bandit.probabilities()
    odds = after[first.arm] / after[1 - first.arm] / (before[first.arm] / before[1 - first.arm])
    assert -math.log(odds) / 0.1 == pytest.approx(2)


@pytest.mark.parametrize("algorithm", ["exp3", "exp3:rate=0.01", "exp3-s", "tsallis-inf"])
def test_a_new_arm_starts_with_an_even_share(algorithm):
    bandit = rl.Bandit(3, algorithm, horizon=10_000 if algorithm == "exp3-s" else None, seed=1)
    for click in np.random.default_rng(0).random(10_000):
        choice = bandit.choose()
        bandit.learn(choice, reward=click < 0.01 + 0.005 * choice.arm)
    bandit.add_arm("new")
    assert bandit.probabilities()[3] == pytest.approx(0.25)


def test_open_decisions_follow_their_arm_when_another_is_removed():
    bandit = rl.Bandit(["a", "b", "c"], rl.Exp3(rate=0.5), seed=1)
    waiting = {choice.arm: choice for choice in (bandit.choose() for _ in range(30))}
    bandit.remove_arm("a")
    bandit.add_arm("a")  # another arm, which happens to have the name
    bandit.learn(waiting["a"], loss=1)
    bandit.learn(waiting["c"], loss=1)
    weights = np.array([1, math.exp(-1.5), 1])
    assert bandit.arms == ["b", "c", "a"]
    np.testing.assert_allclose(bandit.probabilities(), weights / weights.sum())
    np.testing.assert_allclose(waiting["b"].probabilities, [1 / 3] * 3)


def test_seeds_alone_decide_the_draws():
    sequences = [played(rl.Bandit(3, rl.Uniform(), seed=seed), 200) for seed in (0, 1, 2, 0)]
    assert sequences[0] == sequences[3]
    assert len({tuple(sequence) for sequence in sequences}) == 3
    assert played(rl.Bandit(3), 50) != played(rl.Bandit(3), 50)


def test_old_choices_keep_their_distributions():
    bandit, pairs = rl.Bandit(4, rl.Exp3(), seed=1), []
    for _ in range(1500):
        pairs.append((bandit.probabilities(), choice := bandit.choose()))
        bandit.learn(choice, reward=choice.arm / 3)
    for index in np.random.default_rng(0).permutation(1500)[:100]:
        expected, choice = pairs[index]
        assert np.array_equal(pickle.loads(pickle.dumps(choice)).probabilities, expected)


@given(st.lists(st.sampled_from(["choose", "some", "learn", "add", "remove", "save"]), max_size=40))
def test_saving_at_any_moment_changes_nothing(steps):
    def run(saves):
        bandit, seen = rl.Bandit(["a", "b"], rl.Exp3(rate=0.3), seed=1), []
        for number, step in enumerate(steps):
            if step in ("choose", "some"):
                choice = bandit.choose(allowed=bandit.arms[-2:] if step == "some" else None)
                seen.append((choice.arm, choice.probability))
            elif step == "learn" and bandit.open_decisions:
                bandit.learn(bandit.open_decisions[0], reward=0.2)
            elif step == "add":
                bandit.add_arm(number)
            elif step == "remove" and len(bandit.arms) > 1:
                bandit.remove_arm(bandit.arms[0])
            elif step == "save" and saves:
                bandit = copy.deepcopy(rl.loads(rl.dumps(bandit)))
        return seen, rl.dumps(bandit)

    assert run(saves=True) == run(saves=False)


def test_a_saved_bandit_resumes_in_a_new_process():
    bandit = rl.Bandit(3, seed=1)
    played(bandit, 10)
    script = "import sys, regretless as rl; print(rl.loads(sys.stdin.read()).choose().probability)"
    done = subprocess.run(
        [sys.executable, "-c", script], input=rl.dumps(bandit), capture_output=True, text=True
    )
    assert float(done.stdout) == bandit.choose().probability


def test_threads_may_share_a_bandit():
    bandit = rl.Bandit(3, rl.Exp3(), seed=1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(played, [bandit] * 4, [5000] * 4))
    assert bandit.choose().id == 20_001
    assert bandit.open_decisions == [20_001]


def test_a_mask_or_a_misplaced_list_is_not_taken_for_allowed_arms():
    for mask in ([False, False, True], np.array([False, False, True])):
        with pytest.raises(ValueError, match="do not give a mask"):
            rl.Bandit(3, rl.Uniform()).choose(allowed=mask)
    assert rl.Bandit([False, True], rl.Uniform()).choose(allowed=[True]).arm is True
    with pytest.raises(ValueError, match="write allowed="):
        rl.Bandit(["a", "b", "c"], rl.Uniform()).choose(["a", "c"])

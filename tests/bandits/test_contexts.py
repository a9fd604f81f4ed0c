import pickle
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import SGDRegressor

import regretless as rl
from regretless.bandits.contexts import Features

CONTEXTUAL = [rl.LinUcb(), rl.LinearThompson(), rl.SquareCb()]
CITIES = ["Oslo", "Lima", "Pune", "Graz", "Kobe", "Cork", "Bern"]


def play(bandit, contexts, late=0):
    """Arm 1 pays in odd rounds, and arm 0 in even ones."""
    choices = []
    for context in contexts:
        choices.append(bandit.choose(context))
        if len(choices) > late:
            due = choices[-1 - late]
            bandit.learn(due, reward=due.arm == due.id % 2)
    return choices


@pytest.mark.parametrize("algorithm", CONTEXTUAL, ids=lambda each: each.name)
def test_categories_that_appear_late_act_as_columns_known_from_the_start(algorithm):
    cities = [round % min(1 + round // 9, 7) for round in range(90)]
    dicts = [{"city": CITIES[city], "age": city / 9} for city in cities]
    arrays = [[city / 9, *np.eye(7)[city]] for city in cities]
    by_name, by_place = (
        play(rl.Bandit(2, algorithm, seed=1), contexts, late=12) for contexts in (dicts, arrays)
    )
    assert [choice.arm for choice in by_name] == [choice.arm for choice in by_place]
    for one, other in zip(by_name, by_place, strict=True):
        assert one.probabilities == pytest.approx(other.probabilities, abs=1e-12)


def test_each_arms_features_may_be_listed_or_named_in_any_order():
    listed = [{"price": 2, "size": "L"}, {"size": "S"}]
    named = {"b": {"size": "S"}, "a": {"size": "L", "price": 2}}
    for context in (listed, named):
        assert Features().read(context, "ab")[1].tolist() == [[2, 1, 0], [0, 0, 1]]


def test_names_count_and_positions_do_not():
    assert Features().read({"b": [3, 4], "a": [1, 2]}, "ab")[1].tolist() == [[1, 2], [3, 4]]
    for row in (pd.Series({"x": 1, "y": 2}), pd.Series({"y": 2, "x": 1}), pd.Series([1, 2])):
        assert Features().read(row, "ab")[1].tolist() == [1, 2]


def test_asking_about_a_new_category_changes_nothing():
    bandit = rl.Bandit(2, rl.SquareCb(intercept=False), seed=1)
    for context in ({"city": "Oslo"}, {"city": "Lima"}):
        before = rl.dumps(bandit)
        assert bandit.probabilities(context).tolist() == [0.5, 0.5]
        assert rl.dumps(bandit) == before
        play(bandit, [context])


@pytest.mark.parametrize(
    ("context", "is_suspect"),
    [
        ({"contry": "NO"}, True),
        ({"Day1": 1}, True),
        ({"country": "NO", "county": "Oslo"}, False),
        ({"day2": 1}, False),
        ({"age": 1}, False),
    ],
)
def test_a_name_that_looks_misspelled_is_pointed_out(context, is_suspect, caplog):
    play(rl.Bandit(2, rl.LinUcb()), [{"country": "NO", "day1": 1}, context])
    assert ("Did you mean" in caplog.text) == is_suspect


def test_dicts_and_open_decisions_survive_saving():
    bandit = rl.Bandit(2, rl.LinearThompson(), seed=1)
    waiting = bandit.choose({"city": "Oslo", 3: 0.5}, allowed=[1])
    play(bandit, [{"city": city} for city in CITIES[:4]])
    futures = []
    for each in (rl.loads(rl.dumps(bandit)), bandit):
        each.learn(waiting.id, reward=1)
        futures.append([c.probability for c in play(each, [{"city": c, 3: 1} for c in CITIES])])
    assert futures[0] == futures[1]


def test_a_context_is_kept_as_it_was_at_the_choice():
    bandit, buffer = rl.Bandit(2, rl.SquareCb(gamma=2, intercept=False)), np.array([1.0, 0.0])
    choice = bandit.choose(buffer, allowed=[0])
    buffer[:] = 0, 1
    bandit.learn(choice, reward=1)
    assert bandit.probabilities([1, 0]) == pytest.approx([2 / 3, 1 / 3])


def test_an_open_decision_keeps_its_arms_features_when_arms_change():
    bandit = rl.Bandit(["a", "b", "c"], rl.SquareCb(gamma=2, intercept=False))
    choice = bandit.choose(np.eye(3), allowed=["c"])
    bandit.add_arm("d")
    bandit.remove_arm("a")
    bandit.remove_arm("b")
    bandit.learn(choice, reward=1)
    assert bandit.probabilities([[1, 1, 0], [0, 0, 1]]) == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("first", "bad", "message"),
    [
        ([1, 2], None, "needs a context"),
        ([1, 2], [1, 2, 3], r"shape \(2,\), not \(3,\)"),
        ([1, 2], [1, np.nan], r"context\[1\] is nan"),
        ([1, 2], [1e200, 0], r"context\[0\] is 1e\+200"),
        ([1, 2], ["a", 0], "list of numbers"),
        ([1, 2], 3, "list of numbers"),
        ([1, 2], {"a": 1}, "Keep to one form"),
        ([1, 2], [[1, 2], [3, 4]], "Keep to one form"),
        (None, [[1, 2]] * 3, "one row of the context for each of the 2 arms"),
        (None, [], "list of numbers"),
        (None, np.ones(10_000), "the most is 1 GB"),
        ({"a": 1}, {"new": "x", "z": np.nan}, "'z' must be a finite number"),
        ({"a": 1}, {"a": None}, "'a' must be a finite number"),
        ({"a": 1}, {"a": np.inf}, "'a' is inf"),
        ({"a": 1}, {"a": "1"}, "both as a number and as text"),
        ({"a": 1}, dict.fromkeys(range(5000), 1), "all 4,096 are taken"),
        ([{"a": 1}] * 2, [{"b": 1}] * 3, "each of the 2 arms"),
        ([{"a": 1}] * 2, [{"a": 1}] * 3, r"shape \(2, 1\)"),
        ([{"a": 1}] * 2, {0: {"a": 1}}, "no features for the arm 1"),
        ([{"a": 1}] * 2, {0: {}, 1: {}, 7: {}}, "Unknown arm 7"),
    ],
)
def test_a_bad_context_is_refused_and_changes_nothing(first, bad, message):
    bandit = rl.Bandit(2, rl.LinUcb(), seed=1)
    play(bandit, [] if first is None else [first])
    before = rl.dumps(bandit)
    with pytest.raises(ValueError, match=message):
        bandit.choose(bad)
    assert rl.dumps(bandit) == before


def test_an_algorithm_that_uses_no_context_ignores_it():
    contexts = [[1.0], {"a": "b"}, None, [np.nan, 2]] * 10
    given, plain = (play(rl.Bandit(2, rl.Exp3(), seed=1), c) for c in (contexts, [None] * 40))
    assert [choice.arm for choice in given] == [choice.arm for choice in plain]


def test_a_scikit_learn_regressor_learns_and_each_choice_keeps_its_distribution():
    regressor = SGDRegressor(learning_rate="constant", eta0=0.2, random_state=0)
    bandit, seen = rl.Bandit(2, rl.SquareCb(regressor), seed=1), []
    for round in range(1, 150):
        context = {"city": CITIES[round % 2]}
        seen.append((bandit.probabilities(context), *play(bandit, [context])))
    assert all(np.array_equal(before, choice.probabilities) for before, choice in seen)
    assert pickle.loads(pickle.dumps(bandit)).probabilities({"city": "Lima"})[1] > 0.95
    assert not hasattr(regressor, "coef_")


class Remembering(rl.Algorithm):
    def start(self, problem):
        return Memory([])


class Memory(NamedTuple):
    losses: list

    def choose(self, turn):
        chance = 1 / (2 + len(self.losses))
        if turn.reporting:
            turn.report(0, 1 - chance)
            turn.report(1, chance)
        return turn.decide(1, chance) if turn.uniform(0) < chance else turn.decide(0, 1 - chance)

    def learn(self, turn, decision, loss):
        self.losses.append(loss)


def test_a_state_that_holds_a_list_gives_each_choice_its_own_distribution():
    choices = play(rl.Bandit(2, Remembering(), seed=1), [None] * 5)
    assert [1 / choice.probabilities[1] for choice in choices] == pytest.approx([2, 3, 4, 5, 6])

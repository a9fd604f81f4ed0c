"""Users' algorithms and environments: fast where possible, and never misread."""

import random
from typing import NamedTuple

import numpy as np
import pytest

import regretless as rl
from regretless.bandits.uniform import EvenSplit
from regretless.kernel import Mode, where
from regretless.simulation.job import Job, Rules

WORLD = rl.Bernoulli([0.2, 0.5, 0.8])
FAVOURITE = 0


class Greedy(NamedTuple):
    losses: np.ndarray
    scores: np.ndarray

    def choose(self, turn):
        for arm in range(len(self.scores)):
            self.scores[arm] = -self.losses[arm]
        return rl.best(turn, self.scores)

    def learn(self, turn, decision, loss):
        self.losses[decision.arm] += where(loss > 0, 1, 0)


class Branching(Greedy):
    def learn(self, turn, decision, loss):
        if loss > 0:
            self.losses[decision.arm] += np.ones(2)[0]


class Interpreted(Greedy):
    def learn(self, turn, decision, loss):
        self.losses[decision.arm] += int(f"{loss:.0f}".encode().decode())


class OutOfRange(Greedy):
    def choose(self, turn):
        self.losses[0] += 1
        return turn.decide(where(turn.round == 3, -1, 0), 1.0)


class Overconfident(Greedy):
    def choose(self, turn):
        return turn.decide(0, 1.5)


class Careless(Greedy):
    def learn(self, turn, decision, loss):
        self.losses[decision.arm + 1000] += loss


class Lying(Greedy):
    def choose(self, turn):
        for arm in range(len(self.scores)):
            turn.report(arm, 1 / len(self.scores))
        return turn.decide(0, 1 / len(self.scores))


class Unseeded(Greedy):
    def choose(self, turn):
        return turn.decide(random.randrange(3), 1 / 3)


class ReadsGlobal(Greedy):
    def choose(self, turn):
        return turn.decide(FAVOURITE, 1.0)


class Stateless(NamedTuple):
    def choose(self, turn):
        return turn.decide(turn.round % 3, 1.0)

    def learn(self, turn, decision, loss):
        pass


class Sampling(Greedy):
    def choose(self, turn):
        return rl.sample(turn, self.scores)


class Ranking(Greedy):
    def choose(self, turn):
        return rl.best(turn, self.scores)


class Backwards:
    def choose(self, turn):
        return turn.decide(-1, 1.0)

    def learn(self, turn, decision, loss):
        pass


class Given(rl.Algorithm):
    state: object

    def start(self, problem):
        return self.state


class Mine(rl.Algorithm):
    state: str = "Greedy"

    def start(self, problem):
        return globals()[self.state](np.zeros(problem.arms), np.zeros(problem.arms))


def outcome(algorithm, runs=4):
    return rl.simulate(algorithm, WORLD, rounds=100, runs=runs, seed=1)[0]


@pytest.mark.parametrize(
    ("state", "mode"),
    [("Greedy", Mode.LANES), ("Branching", Mode.SINGLE), ("Interpreted", Mode.PYTHON)],
)
def test_code_runs_in_the_fastest_way_that_it_allows(state, mode, caplog):
    assert np.array_equal(outcome(Mine(state)).curves, outcome(Mine()).curves)
    assert Job(Mine(state), WORLD, Rules(100, 1, "pseudo")).packed(4).mode is mode
    assert ("test_own_algorithms.py" in caplog.text) == (mode is not Mode.LANES)


def test_an_override_is_honoured():
    class AlwaysLast(EvenSplit):
        def choose(self, turn):
            return turn.decide(2, 1.0)

    class Stubborn(rl.Uniform):
        def start(self, problem):
            return AlwaysLast(*super().start(problem))

    class Misplaced(rl.Ucb1):
        def choose(self, turn):
            return turn.decide(2, 1.0)

    assert outcome(rl.Uniform()).pulls[2] < 50
    assert outcome(Stubborn()).pulls.tolist() == [0, 0, 100]
    with pytest.raises(ValueError, match="would never run"):
        outcome(Misplaced())


def test_a_changed_global_is_not_left_frozen(monkeypatch):
    assert outcome(Mine("ReadsGlobal")).pulls.tolist() == [100, 0, 0]
    monkeypatch.setitem(globals(), "FAVOURITE", 1)
    assert outcome(Mine("ReadsGlobal")).pulls.tolist() == [0, 100, 0]


def test_a_foreign_generator_is_not_shared_between_runs(caplog):
    assert len(set(outcome(Mine("Unseeded"), runs=20).regret)) > 1
    assert "turn.uniform" in caplog.text


@pytest.mark.parametrize(
    ("state", "message"),
    [("OutOfRange", "does not exist"), ("Overconfident", "probability"), ("Careless", "outside")],
)
def test_wrong_answers_are_errors(state, message):
    with pytest.raises(ValueError, match=message):
        outcome(Mine(state))


@pytest.mark.parametrize(
    ("state", "message"),
    [
        *(
            (Sampling(np.zeros(3), np.array(weights, float)), "weights must be finite")
            for weights in ([0, 0, 0], [1, np.nan, 1], [1, np.inf, 1], [-1, 2, 2])
        ),
        *((Ranking(np.zeros(3), np.roll([np.nan, 1, 2], k)), "NaN") for k in range(3)),
        (Backwards(), "does not exist"),
        (None, "must return a state with choose and learn"),
    ],
)
def test_a_state_that_makes_no_choice_is_refused(state, message):
    with pytest.raises(ValueError, match=message):
        outcome(Given(state))
    with pytest.raises(ValueError, match=message):
        rl.Bandit(3, Given(state)).choose()


def test_an_algorithm_needs_no_state(caplog):
    assert outcome(Given(Stateless())).pulls.tolist() == [33, 34, 33]
    assert rl.Bandit(3, Given(Stateless())).choose().arm == 1
    assert "slower" not in caplog.text


def test_a_wrong_answer_leaves_a_bandit_unchanged():
    bandit = rl.Bandit(3, Mine("OutOfRange"), seed=1)
    bandit.choose(), bandit.choose()
    before = rl.dumps(bandit)
    with pytest.raises(ValueError, match="does not exist"):
        bandit.choose()
    assert rl.dumps(bandit) == before


def test_check_passes_a_sound_algorithm_and_catches_a_false_probability():
    assert "passed" in rl.check(Mine()).findings.values()
    with pytest.raises(ValueError, match="draws follow their probabilities"):
        rl.check(Mine("Lying"))

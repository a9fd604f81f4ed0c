"""The promises that every algorithm keeps, as checks that anyone can run on their own."""

import copy
import math
import pickle
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from regretless.bandits.bandit import Bandit
from regretless.bandits.choice import Choice
from regretless.bandits.contract import Algorithm, Problem, started
from regretless.bandits.learner import Learner, Situation
from regretless.bandits.naming import as_algorithm
from regretless.base.reports import Grid, Report
from regretless.base.saving import dumps, loads
from regretless.kernel.packing import is_flat
from regretless.simulation.adversarial import Table
from regretless.simulation.environment import Environment
from regretless.simulation.runner import simulate
from regretless.simulation.steady import Bernoulli, LowerBound

MEANS = (0.3, 0.6, 0.5, 0.2)
HORIZON = 2000
SURPRISE = 6.0  # standard errors; chance passes it about once in 10^9 times


class Broken(ValueError):
    """An algorithm does not keep a promise."""


class NotApplicable(Exception):
    """A promise is about a part that the algorithm does not have."""


class Conformance(Report):
    """What `check` found."""

    def __init__(self, algorithm: str, findings: dict[str, str]) -> None:
        self.algorithm, self.findings = algorithm, findings

    def to_dict(self) -> dict[str, Any]:
        return {"algorithm": self.algorithm, "checks": self.findings}

    def blocks(self) -> Sequence[str | Grid]:
        return [Grid([self.algorithm, "result"], list(self.findings.items()), labels=2)]


def check(algorithm: Algorithm | str) -> Conformance:
    """Run on `algorithm` the suite that every built-in algorithm passes.

    Raises:
        ValueError: naming each promise that it breaks, and how.
    """
    algorithm, findings, failures = as_algorithm(algorithm), {}, []
    for promise in PROMISES:
        name = promise.__name__.replace("_", " ")
        try:
            promise(algorithm)
            findings[name] = "passed"
        except NotApplicable as reason:
            findings[name] = f"skipped: {reason}"
        except ValueError as error:
            failures.append(f"- {name}: {error}")
    if failures:
        raise ValueError("\n".join([f"{algorithm.name} fails these checks:", *failures]))
    return Conformance(algorithm.name, findings)


class _Player:
    """A bandit in a small seeded world. Copies of it see the same contexts and rewards."""

    def __init__(self, algorithm: Algorithm, seed: int = 1, arms: int = len(MEANS)) -> None:
        if algorithm.sees_all_losses:
            raise NotApplicable("it needs full feedback")
        self.bandit = Bandit(arms, algorithm, horizon=HORIZON, seed=seed)
        self.rng = np.random.default_rng(0)

    def context(self) -> Any:
        return self.bandit.algorithm.example_context(len(self.bandit.arms), self.rng)

    def answer(self, choice: Choice) -> None:
        mean = MEANS[hash(choice.arm) % len(MEANS)]
        reward = float(self.rng.random() < mean) if choice.id % 5 else mean
        self.bandit.learn(choice.id, reward=reward)

    def play(self, rounds: int, allowed: list[int] | None = None) -> list[Choice]:
        choices = []
        for _ in range(rounds):
            choices.append(self.bandit.choose(self.context(), allowed))
            self.answer(choices[-1])
        return choices

    def arms_played(self, rounds: int) -> list[Any]:
        return [choice.arm for choice in self.play(rounds)]


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Broken(otherwise)


def _require_distribution(probabilities: Any) -> None:
    is_one = probabilities.min() >= 0 and abs(probabilities.sum() - 1) < 1e-9
    _require(is_one, f"{probabilities} is not a distribution")


def draws_follow_their_probabilities(algorithm: Algorithm) -> None:
    choices = [choice for seed in range(10) for choice in _Player(algorithm, seed).play(120)]
    stated = np.array([choice.probabilities for choice in choices])
    played = np.eye(len(MEANS))[[choice.arm for choice in choices]]
    # Judging likely and unlikely arms apart keeps opposite errors from cancelling.
    for among in (*np.eye(len(MEANS)), stated > 0.5, stated < 0.1):
        chance = np.clip((stated * among).sum(axis=1), 0, 1)
        count, spread = (played * among).sum(), math.sqrt((chance * (1 - chance)).sum())
        _require(
            abs(count - chance.sum()) <= SURPRISE * (spread + 1),
            f"arms that their probabilities say come {chance.sum():.0f} times came {count:.0f}",
        )


def probabilities_are_read_without_effect(algorithm: Algorithm) -> None:
    watched, twin, pairs = _Player(algorithm), _Player(algorithm), []
    for _ in range(150):
        before = watched.bandit.probabilities(context := watched.context())
        _require_distribution(before)
        pairs.append((before, watched.bandit.choose(context)))
        watched.answer(pairs[-1][1])
    _require([c.arm for _, c in pairs] == twin.arms_played(150), "reading changed its choices")
    for before, choice in reversed(pairs):
        _require(np.array_equal(before, choice.probabilities), "a choice's distribution moved")
        _require(math.isclose(before[choice.arm], choice.probability), "its probability is wrong")


def saving_resumes_exactly(algorithm: Algorithm) -> None:
    player = _Player(algorithm)
    player.play(60)
    waiting = [player.bandit.choose(player.context()) for _ in range(3)]
    restorers: list[Callable[[Bandit], Bandit]] = [copy.deepcopy]
    if "<locals>" not in type(algorithm).__qualname__:
        restorers.append(lambda bandit: pickle.loads(pickle.dumps(bandit)))
    if is_flat(player.bandit._learner.desk):
        restorers.append(lambda bandit: loads(dumps(bandit)))
    twins = [copy.deepcopy(player) for _ in restorers]
    for twin, restore in zip(twins, restorers, strict=True):
        twin.bandit = restore(player.bandit)
    futures = []
    for each in (player, *twins):
        for choice in waiting:
            each.answer(choice)
        futures.append((each.arms_played(100), each.bandit.probabilities(each.context()).tolist()))
    _require(all(future == futures[0] for future in futures), "a restored copy chose differently")


def feedback_may_come_late_and_out_of_order(algorithm: Algorithm) -> None:
    player = _Player(algorithm)
    for _ in range(8):
        waiting = [player.bandit.choose(player.context()) for _ in range(25)]
        for choice in reversed(waiting):
            player.answer(choice)
        _require_distribution(player.bandit.probabilities(player.context()))


def only_allowed_arms_are_played(algorithm: Algorithm) -> None:
    player = _Player(algorithm)
    for allowed in ([0, 2], [3], [0, 1, 2, 3], [2, 3], [1, 3, 0]):
        for choice in player.play(30, allowed):
            _require_distribution(choice.probabilities[allowed])


def a_lone_arm_is_certain(algorithm: Algorithm) -> None:
    for choice in _Player(algorithm, arms=1).play(20):
        _require(math.isclose(choice.probability, 1), "its probability is not 1")


def arms_can_come_and_go(algorithm: Algorithm) -> None:
    player = _Player(algorithm)
    if not hasattr(player.bandit._learner.desk.state, "inherit"):
        raise NotApplicable("it has no inherit method")
    player.play(100)
    waiting = [player.bandit.choose(player.context()) for _ in range(10)]
    player.bandit.add_arm(4)
    player.bandit.remove_arm(1)
    for choice in waiting:
        player.answer(choice)
    _require(1 not in player.arms_played(100), "a removed arm was played")
    _require_distribution(player.bandit.probabilities(player.context()))


def revising_a_loss_equals_learning_it(algorithm: Algorithm) -> None:
    context = _Player(algorithm).context()
    problem = Problem(len(MEANS), HORIZON, context=None if context is None else np.shape(context))
    if not hasattr(started(algorithm, problem), "revise"):
        raise NotApplicable("it has no revise method")
    direct, revised = Learner(algorithm, problem, 1), Learner(algorithm, problem, 1)
    for learner in (direct, revised):
        learner.situate(Situation(None, None if context is None else np.asarray(context, float)))
    for round in range(1, 60):
        arm, probability, note = direct.choose(round, False, -1)
        revised.choose(round, False, arm)
        loss = (round * 0.37) % 1
        direct.learn(round, arm, probability, note, loss)
        revised.learn(round, arm, probability, note, 1.0)
        revised.revise(round, arm, probability, note, 1.0, loss)
    same = np.allclose(direct.distribution(60), revised.distribution(60), atol=1e-6)
    _require(same, "it differs from a twin that was given the right losses at once")


def _worlds(algorithm: Algorithm) -> list[Environment]:
    rng, arms = np.random.default_rng(0), len(MEANS)
    leader = np.log2(np.arange(1, HORIZON + 1)).astype(int) % arms
    rewards = np.eye(arms)[leader]  # each arm in turn is best, for ever longer
    if algorithm.example_context(arms, rng) is None:
        return [Bernoulli(MEANS), LowerBound(arms), Table(rewards=rewards)]
    contexts = np.array([algorithm.example_context(arms, rng) for _ in rewards])
    return [Table(rewards=rewards, contexts=contexts)]


def runs_do_not_depend_on_their_company(algorithm: Algorithm) -> None:
    def regrets(runs: int, threads: int) -> Any:
        options: dict[str, Any] = {"rounds": 300, "seed": 1, "progress": False}
        return simulate(algorithm, world, runs=runs, threads=threads, **options)[0].curves

    world = _worlds(algorithm)[0]
    together = regrets(40, 1)
    _require(np.isfinite(together).all(), "its regret is not finite")
    _require(np.array_equal(regrets(2, 1), together[:2]), "a run differs alone and among others")
    _require(np.array_equal(regrets(70, 2)[:40], together), "a run differs on two threads")


def its_bound_holds(algorithm: Algorithm) -> None:
    claimed = False
    for world in _worlds(algorithm):
        outcome = simulate(algorithm, world, rounds=HORIZON, runs=32, seed=1, progress=False)[0]
        if outcome.bound is not None:
            claimed = True
            _require(
                outcome.mean <= outcome.bound + 3 * (outcome.standard_error or 0) + 1e-9,
                f"on {world.name}, regret is {outcome.mean:.1f} and the bound {outcome.bound:.1f}",
            )
    if not claimed:
        raise NotApplicable("it claims no bound here")


PROMISES = (
    draws_follow_their_probabilities,
    probabilities_are_read_without_effect,
    saving_resumes_exactly,
    feedback_may_come_late_and_out_of_order,
    only_allowed_arms_are_played,
    a_lone_arm_is_certain,
    arms_can_come_and_go,
    revising_a_loss_equals_learning_it,
    runs_do_not_depend_on_their_company,
    its_bound_holds,
)

"""Each index rule, round by round, beside a transcription that works from the whole history."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import rel_entr

import regretless as rl
from regretless.bandits.boards import MOST_ARMS_SCANNED
from regretless.bandits.contract import Problem
from regretless.bandits.kl_ucb import solve
from regretless.bandits.learner import Learner, Situation

HORIZON = 700
FEW, MANY = 4, 150  # the second takes blocks of two rows, and leaves the last block short
assert FEW < MOST_ARMS_SCANNED < MANY


@dataclass
class History:
    arms: int
    played: np.ndarray
    rewards: np.ndarray  # NaN while a decision is open

    def summary(self, weights=1.0):
        """Each arm's tries, with open decisions, and its mean."""
        known = ~np.isnan(self.rewards)
        weights = np.broadcast_to(weights, known.shape)
        pulls = np.bincount(self.played, weights * known, self.arms)
        sums = np.bincount(self.played, weights * np.nan_to_num(self.rewards), self.arms)
        means = sums / pulls
        means[pulls == 0] = means[pulls > 0].mean() if pulls.any() else 0.5
        return pulls, np.bincount(self.played[~known], minlength=self.arms), means


def untried_first(tries, scores):
    return np.where(tries > 0, scores, np.inf)


def kl_index(tries, means, budget):
    low, high = means.astype(float), np.ones(len(means))
    for _ in range(55):
        q = (low + high) / 2
        inside = tries * (rel_entr(means, q) + rel_entr(1 - means, 1 - q)) <= budget
        low, high = np.where(inside, q, low), np.where(inside, high, q)
    return low


def ucb1(history, t):
    pulls, waiting, means = history.summary()
    return untried_first(pulls + waiting, means + np.sqrt(2 * math.log(t) / (pulls + waiting)))


def kl_ucb(history, t):
    pulls, waiting, means = history.summary()
    return untried_first(pulls + waiting, kl_index(pulls + waiting, means, math.log(t)))


def moss(history, t):
    pulls, waiting, means = history.summary()
    tries = pulls + waiting
    bonus = np.sqrt(np.maximum(np.log(HORIZON / (history.arms * tries)), 0) / tries)
    return untried_first(tries, means + bonus)


def greedy(history, t):
    pulls, waiting, means = history.summary()
    return untried_first(pulls + waiting, means)


def sliding(history, t):
    window = math.ceil(2 * math.sqrt(HORIZON * math.log(HORIZON)))
    pulls, waiting, means = history.summary(np.arange(1, t) >= t - window)
    bonus = np.sqrt(0.6 * math.log(min(t, window)) / (pulls + waiting))
    return untried_first(pulls + waiting, means + bonus)


def discounted(discount):
    def scores(history, t):
        weights = discount ** (t - 1 - np.arange(1, t))
        pulls, waiting, means = history.summary(weights)
        bonus = 2 * np.sqrt(0.6 * math.log(max(weights.sum(), 1)) / (pulls + waiting))
        return untried_first(pulls + waiting, means + bonus)

    return scores


RULES = {
    rl.Ucb1(): ucb1,
    rl.KlUcb(): kl_ucb,
    rl.Moss(): moss,
    rl.EpsilonGreedy(0.3): greedy,
    rl.SlidingWindowUcb(): sliding,
    rl.DiscountedUcb(): discounted(1 - math.sqrt(1 / HORIZON) / 4),
    rl.DiscountedUcb(0.85): discounted(0.85),  # its origin moves twice
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the transcriptions divide by zero pulls
@pytest.mark.parametrize("way", ["plain", "thirds", "imposed", "messy"])
@pytest.mark.parametrize("arms", [FEW, MANY])
@pytest.mark.parametrize("algorithm", RULES, ids=lambda algorithm: algorithm.name)
def test_each_round_follows_the_rule(algorithm, arms, way):
    rng, learner = np.random.default_rng(arms), Learner(algorithm, Problem(arms, HORIZON), 7)
    means, epsilon = rng.random(arms), getattr(algorithm, "epsilon", 0)
    played, rewards, records = np.zeros(HORIZON, int), np.full(HORIZON, np.nan), []
    for t in range(1, HORIZON + 1):
        is_messy = way == "messy" and t % 100 < 60
        allowed = np.ones(arms, bool)
        if is_messy and t % 3 == 0:
            allowed = (rng.random(arms) < 0.5) | (np.arange(arms) == t % arms)
        learner.situate(None if allowed.all() else Situation(allowed.astype(float), None))
        scores = RULES[algorithm](History(arms, played[: t - 1], rewards[: t - 1]), t)
        leaders = allowed & np.isclose(scores, scores[allowed].max(), rtol=1e-11, atol=1e-11)
        reported = learner.distribution(t)
        greedy_part = reported - epsilon * allowed / allowed.sum()
        assert greedy_part[leaders].sum() == pytest.approx(1 - epsilon)
        if way != "thirds":  # sums of thirds tie or not by their rounding
            assert np.allclose(greedy_part, (1 - epsilon) * leaders / leaders.sum())

        imposed = int(rng.integers(arms)) if way == "imposed" and t % 2 else -1
        reporting_arm = copy.copy(learner).choose(t, True, -1)[0] if t % 10 == 0 else None
        arm, probability, note = learner.choose(t, False, imposed)
        assert probability == pytest.approx(reported[arm], rel=1e-12)
        assert reporting_arm in (None, arm)
        played[t - 1] = arm = imposed if imposed >= 0 else arm
        records.append((t, arm, probability, note))

        learner.situate(None)
        for s in np.flatnonzero(np.isnan(rewards[:t]))[::-1]:
            if not is_messy or rng.random() < 0.2:
                tosses = 3 if way == "thirds" else 1
                rewards[s] = rng.binomial(tosses, means[played[s]]) / tosses
                learner.learn(*records[s], 1 - rewards[s])
        if is_messy and not np.isnan(rewards[s := rng.integers(t)]):
            learner.revise(*records[s], 1 - rewards[s], rewards[s])
            rewards[s] = 1 - rewards[s]


@pytest.mark.parametrize(
    ("name", "delay"),
    [
        ("ucb1", 0),
        ("kl-ucb", 0),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("ucb1", 5),
                ("kl-ucb", 5),
                ("successive-elimination:sigma=0.1", 0),
                ("successive-elimination:sigma=0.1", 5),
                ("explore-then-commit:gap=0.8", 5),
                ("epsilon-greedy", 0),
                ("sliding-window-ucb", 0),
                ("discounted-ucb:discount=0.98", 0),
            ]
        ),
    ],
)
def test_many_arms_give_the_same_runs_alone_and_in_lanes(name, delay, caplog):
    world = rl.Bernoulli(np.linspace(0.3, 0.6, MANY))
    alone, together = (
        rl.simulate(name, world, rounds=5000, runs=runs, seed=3, delay=delay)[0].curves
        for runs in (2, 16)
    )
    assert np.array_equal(alone, together[:2])
    assert "slower" not in caplog.text


@pytest.mark.parametrize("pulls", [1.0, 2.0, 7.0, 1e3, 1e6, 1e10])
@pytest.mark.parametrize("loss", [1e-9, 1e-3, 0.1, 0.5, 0.9, 0.99, 1 - 1e-7, 1.0])
def test_kl_index_is_solved_and_lies_between_its_tangent_and_its_floor(pulls, loss):
    for anchor in (math.log(2), 5.0, 25.0):
        score, slope = solve(pulls, loss, anchor)
        expected = kl_index(np.array([pulls]), np.array([1 - loss]), anchor)[0]
        assert -math.expm1(-score) == pytest.approx(expected, abs=1e-10)
        for rise in (0.01, 1.0, 10.0):
            later, tangent = solve(pulls, loss, anchor + rise)[0], score + slope * rise
            slack = 1e-9 * later + 1e-15 / loss
            assert tangent - slope * rise**2 / (2 * anchor) - slack <= later <= tangent + slack


def taught(algorithm, rewards_by_arm, **options):
    """A bandit that has been made to play each arm for the given rewards."""
    bandit = rl.Bandit(list(rewards_by_arm), algorithm, seed=1, **options)
    for arm, rewards in rewards_by_arm.items():
        for reward in rewards:
            bandit.learn(bandit.choose(allowed=[arm]), reward=reward)
    return bandit


@pytest.mark.parametrize(("shift", "expected"), [(1e-6, [0, 1]), (-1e-6, [1, 0])])
def test_ucb1_index_has_its_worked_value(shift, expected):
    """In round 100, a mean of 0.5 from 4 pulls has the index 2.017427."""
    rival = 2.017427 - math.sqrt(2 * math.log(100) / 95) + shift
    bandit = taught(rl.Ucb1(sigma=0.5), {"a": [0.5] * 4, "b": [rival] * 95}, reward_range=None)
    assert bandit.probabilities().tolist() == expected


@pytest.mark.parametrize(
    ("epsilon", "means", "expected"),
    [
        (0.2, [0.1, 0.9, 0.3, 0.2], [0.05, 0.85, 0.05, 0.05]),
        (0.3, [0.5, 0.5, 0.2], [0.45, 0.45, 0.1]),
    ],
)
def test_epsilon_greedy_states_the_whole_probability(epsilon, means, expected):
    bandit = taught(rl.EpsilonGreedy(epsilon), {arm: [mean] for arm, mean in enumerate(means)})
    choices = [bandit.choose() for _ in range(2000)]
    assert all(choice.probability == pytest.approx(expected[choice.arm]) for choice in choices)
    shares = np.bincount([choice.arm for choice in choices]) / len(choices)
    assert shares == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("algorithm", RULES, ids=lambda algorithm: algorithm.name)
def test_arms_keep_their_records_when_others_come_and_go(algorithm):
    bandit = taught(algorithm, {"a": [1.0] * 3, "b": [0.0] * 3, "c": [0.9] * 3}, horizon=10)
    bandit.remove_arm("a")
    assert bandit.probabilities().argmax() == 1
    bandit.add_arm("d")
    assert bandit.probabilities().argmax() == 2


def test_crossing_the_number_of_arms_that_changes_the_method_loses_nothing():
    means = np.random.default_rng(0).random(MOST_ARMS_SCANNED)
    bandit = taught(rl.Ucb1(), {arm: [mean] for arm, mean in enumerate(means)})
    bandit.add_arm("new")
    bandit.learn(first := bandit.choose(), reward=0)
    assert (first.arm, bandit.choose().arm) == ("new", means.argmax())


@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "moss", "successive-elimination"])
def test_no_arm_is_flooded_while_rewards_are_awaited(name):
    bandit = rl.Bandit(3, name, horizon=1000, seed=1)
    assert np.bincount([bandit.choose().arm for _ in range(30)]).tolist() == [10, 10, 10]


@pytest.mark.parametrize("arms", [FEW, MANY])
def test_ties_favour_no_position(arms):
    outcome = rl.simulate(rl.Ucb1(), rl.Bernoulli([1.0] * arms), rounds=arms + 1, runs=8000, seed=1)
    extra = outcome[0].pulls - 1
    assert extra == pytest.approx(np.full(arms, 1 / arms), abs=5 * math.sqrt(1 / arms / 8000))


@pytest.mark.parametrize("name", ["ucb1", "moss", "sliding-window-ucb", "discounted-ucb"])
def test_sigma_is_in_the_users_units(name):
    def arms_played(algorithm, low, high, reward_range):
        bandit = rl.Bandit(3, algorithm, horizon=200, reward_range=reward_range, seed=1)
        rng, arms = np.random.default_rng(1), []
        for _ in range(200):
            arms.append((choice := bandit.choose()).arm)
            bandit.learn(choice, reward=low + (high - low) * rng.random() ** (choice.arm + 1))
        return arms

    usual = arms_played(name, 0, 1, (0, 1))
    assert arms_played(f"{name}:sigma=8", -4, 12, (-4, 12)) == usual
    assert arms_played(f"{name}:sigma=8", -4, 12, None) == usual


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ucb1:sigma=0", "sigma must be above 0"),
        ("epsilon-greedy:epsilon=1.5", "epsilon must be from 0 to 1"),
        ("sliding-window-ucb:window=0", "window must be a whole number"),
        ("sliding-window-ucb:window=9,switches=2", "not both"),
        ("discounted-ucb:discount=1", "below 1"),
        ("discounted-ucb", "Give a horizon"),
        ("moss", "Give a horizon"),
    ],
)
def test_bad_settings_are_refused(name, message):
    with pytest.raises(ValueError, match=message):
        rl.Bandit(2, name)


@pytest.mark.parametrize("name", ["ucb1", "moss", "successive-elimination", "explore-then-commit"])
@pytest.mark.parametrize(
    "means", [[0.5, 0.4], [0.5, 0.47], [0.5] + [0.35] * 9, [0.02, 0.0], [1.0, 0.5, 0.0]], ids=str
)
def test_bounds_hold_on_hard_instances(name, means):
    outcome = rl.simulate(name, rl.Bernoulli(means), rounds=100_000, runs=32, seed=1)[0]
    assert 0 < outcome.mean <= outcome.bound


def test_bounds_have_their_worked_values_and_need_their_assumptions():
    gaps = np.array([0, 0.5])
    rates, noisy = Problem(2, 200, gaps=gaps), Problem(2, 200, False, gaps=gaps, sigma=3)
    constant = (1 + math.pi**2 / 3) / 2
    assert rl.Ucb1().bound(rates, 200) == pytest.approx(16 * math.log(200) + constant)
    assert rl.Ucb1().bound(noisy, 200) == pytest.approx(36 * 16 * math.log(200) + constant)
    assert rl.Moss().bound(rates, 200) == 49 * 20
    for algorithm in (rl.Ucb1, rl.Moss, rl.SuccessiveElimination):
        assert algorithm(sigma=1).bound(noisy, 200) is None
        assert algorithm().bound(Problem(2, 200), 200) is None

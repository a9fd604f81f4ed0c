import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import regretless as rl
from regretless.bandits.contract import Problem
from regretless.bandits.learner import Learner
from regretless.bandits.screen import PERIOD, THRESHOLD
from regretless.bandits.variates import DRAWS_FOR_A_VARIATE, log_odds
from regretless.kernel import compiled
from regretless.simulation.job import Job, Rules

TAILS = np.array([1e-12, 1e-9, 1e-6, 1e-3, 0.03, 0.2, 0.5])


def by_quadrature(posteriors):
    """The integral written plainly, cut at every arm's quantiles."""
    cuts = np.unique([[p.ppf(TAILS), p.isf(TAILS)] for p in posteriors])
    nodes, weights = np.polynomial.legendre.leggauss(16)
    half = np.diff(cuts)[:, None] / 2
    x, w = cuts[:-1, None] + half * (nodes + 1), half * weights
    below = np.array([p.cdf(x) for p in posteriors])
    others = [np.delete(below, i, axis=0).prod(axis=0) for i in range(len(posteriors))]
    return np.array(
        [(w * p.pdf(x) * rest).sum() for p, rest in zip(posteriors, others, strict=True)]
    )


def chances(priors, family="beta", allowed=None):
    algorithm = rl.Thompson(family, priors=priors)
    return rl.Bandit(len(priors), algorithm).probabilities(allowed=allowed)


def counts(bandit):
    return np.column_stack(bandit._learner.desk.state.posteriors[:2]).tolist()


@compiled
def many_log_odds(a, b, count):
    draws = np.empty(count)
    for i in range(count):
        draws[i] = log_odds(a, b, min(a, b) < 1, 7, i * DRAWS_FOR_A_VARIATE)
    return draws


@pytest.mark.parametrize(
    ("a", "b"), [(1, 1), (1, 2), (3, 1), (2, 300), (40, 60), (1e5, 1e7), (0.5, 0.5), (0.02, 9)]
)
def test_draws_follow_the_beta_distribution(a, b):
    draws = special.expit(many_log_odds(float(a), float(b), 400_000))
    assert stats.kstest(stats.beta(a, b).cdf(draws), "uniform").pvalue > 1e-3


def test_worked_probabilities(vectors):
    for case in vectors["thompson_probabilities"]:
        family, *columns = case["input"].values()
        found = chances(np.column_stack(columns), family)
        assert found == pytest.approx(case["output"]["probabilities"], abs=1e-12)


@given(st.lists(st.tuples(st.floats(0, 7), st.floats(-3, 3)), min_size=2, max_size=5))
def test_beta_probabilities_match_plain_quadrature(arms):
    pulls, noise = 10 ** np.array(arms)[:, 0], np.array(arms)[:, 1]
    successes = np.clip(0.02 * pulls + noise * np.sqrt(0.02 * pulls), 0, pulls).round()
    priors = np.column_stack([1 + successes, 1 + (pulls - successes).round()])
    assert chances(priors) == pytest.approx(
        by_quadrature([stats.beta(*p) for p in priors]), abs=2e-11
    )


@given(st.lists(st.tuples(st.floats(-2, 2), st.floats(-4, 2)), min_size=2, max_size=5))
def test_gaussian_probabilities_match_plain_quadrature(arms):
    priors = [(mean, 10**spread) for mean, spread in arms]
    expected = by_quadrature([stats.norm(*prior) for prior in priors])
    assert chances(priors, "gaussian") == pytest.approx(expected, abs=2e-11)


@pytest.mark.parametrize("size", [0.001, 0.5, 1, 1e6])
@pytest.mark.parametrize("arms", [1, 3, 5000])
def test_probabilities_match_a_closed_form(size, arms):
    """The largest of Beta(a_i, 1) draws is arm i's with probability a_i / sum(a)."""
    a = size * np.linspace(1, 9, arms)
    assert chances(np.column_stack([a, np.ones(arms)])) == pytest.approx(a / a.sum(), rel=1e-9)


@pytest.mark.parametrize("b", [0.001, 0.3, 1e9])
def test_probabilities_match_the_mirrored_closed_form(b):
    assert chances([(1, b), (1, 3 * b)]) == pytest.approx([0.75, 0.25], abs=1e-11)


def test_probabilities_keep_to_the_allowed_arms():
    assert chances([(2, 1), (90, 1), (1, 1)], allowed=[0, 2]) == pytest.approx([2 / 3, 0, 1 / 3])


def frequencies(learner, rounds=100_000):
    """How often each arm is chosen while nothing is learned, and how often it should be."""
    chosen = [learner.choose(round, False, -1)[0] for round in range(1, rounds + 1)]
    return np.bincount(chosen, minlength=learner.problem.arms), rounds * learner.distribution(1)


def agree(seen, expected):
    rare = expected < 10
    seen, expected = (np.append(row[~rare], row[rare].sum() + 1) for row in (seen, expected))
    return stats.chisquare(seen, expected).pvalue > 1e-3


@pytest.mark.parametrize("arms", [4, 300])
@pytest.mark.parametrize("least", [0.3, 1])
def test_beta_choices_follow_the_probabilities(arms, least):
    rng = np.random.default_rng(arms)
    pulls = (10 ** rng.uniform(1, 3, arms)).astype(int)
    successes = rng.binomial(pulls, 0.3)
    priors = least + np.column_stack([successes, pulls - successes])
    priors[0] = least, 9
    assert agree(*frequencies(Learner(rl.Thompson(priors=priors), Problem(arms), 5)))


@pytest.mark.parametrize("arms", [4, 300])
def test_gaussian_choices_follow_the_probabilities(arms):
    rng = np.random.default_rng(arms)
    priors = np.column_stack([rng.normal(0, 0.3, arms), rng.uniform(0.1, 0.6, arms)])
    assert agree(*frequencies(Learner(rl.Thompson("gaussian", priors=priors), Problem(arms), 5)))


@pytest.mark.parametrize("family", ["beta", "gaussian"])
@pytest.mark.parametrize("shift", [-0.3, 0, 0.3])
def test_among_many_arms_choices_stay_exact_under_a_stale_threshold(family, shift):
    learner, rng = Learner(rl.Thompson(family), Problem(40), 5), np.random.default_rng(0)
    tuning = learner.desk.state.screen.tuning
    for round in range(1, 3001):
        arm = round % 40
        learner.learn(round, arm, *learner.choose(round, False, arm)[1:], rng.random())
        if round == 1100:
            tuning[PERIOD] = np.inf
    tuning[THRESHOLD] += shift * (1 if family == "beta" else 0.25)
    for arm in range(40):  # learning from every arm fits its tail to the moved threshold
        learner.learn(arm + 1, arm, np.nan, 0.0, rng.random())
    assert agree(*frequencies(learner))


def test_a_fractional_reward_is_a_coin_toss_that_revising_takes_back():
    learner = Learner(rl.Thompson(), Problem(2), 1)
    posteriors = learner.desk.state.posteriors
    for round in range(1, 10_001):
        _, probability, note = learner.choose(round, False, 1)
        learner.learn(round, 1, probability, note, 0.7)
    assert posteriors.successes[1] == pytest.approx(3001, abs=150)
    assert posteriors.successes[1] + posteriors.failures[1] == 10_002
    for round in range(1, 10_001):
        learner.revise(round, 1, np.nan, 0.0, 0.7, 0.0)
    assert (posteriors.successes.tolist(), posteriors.failures.tolist()) == ([1, 10_001], [1, 1])


def test_the_gaussian_posterior_is_the_conjugate_one():
    bandit = rl.Bandit(2, rl.Thompson(sigma=2, prior=(1, 3)), reward_range=None)
    for reward in (4.0, -1.0, 2.5):
        bandit.learn(bandit.choose(allowed=[0]), reward=reward)
    variance = 1 / (1 / 9 + 3 / 4)
    lead = variance * (1 / 9 + 5.5 / 4) - 1
    assert bandit.probabilities()[0] == pytest.approx(stats.norm.cdf(lead / np.sqrt(variance + 9)))


def test_a_gaussian_prior_is_in_the_users_units_whatever_the_range():
    algorithm = rl.Thompson(sigma=2, prior=(103, 3))
    bandits = [rl.Bandit(2, algorithm, reward_range=ends) for ends in (None, (100, 110))]
    for bandit in bandits:
        bandit.learn(bandit.choose(allowed=[0]), reward=104)
    assert bandits[0].probabilities() == pytest.approx(bandits[1].probabilities())


@pytest.mark.parametrize("arms", [1, 3])
def test_a_wrong_number_of_priors_is_refused(arms):
    algorithm = rl.Thompson(priors=[(2, 3), (4, 5)])
    with pytest.raises(ValueError, match=f"2 priors for {arms} arms"):
        rl.Bandit(arms, algorithm)
    with pytest.raises(ValueError, match=f"2 priors for {arms} arms"):
        rl.simulate(algorithm, rl.Bernoulli([0.5] * arms))


def test_priors_stay_with_their_arms():
    bandit = rl.Bandit(["A", "B"], rl.Thompson(priors=[(2, 3), (4, 5)]))
    bandit.add_arm("C")
    bandit = rl.loads(rl.dumps(bandit))
    bandit.remove_arm("A")
    assert counts(bandit) == counts(rl.loads(rl.dumps(bandit))) == [[4, 5], [1, 1]]
    bandit.remove_arm("C")
    bandit.add_arm("D")
    assert counts(bandit) == [[4, 5], [1, 1]]


def test_a_choice_keeps_the_probabilities_of_its_moment():
    bandit = rl.Bandit(2, rl.Thompson(), seed=1)
    bandit.learn(bandit.choose(allowed=[0]), reward=1)
    choice = bandit.choose()
    for _ in range(20):
        bandit.learn(bandit.choose(), reward=0)
    assert choice.probabilities == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("world", "arms"), [(rl.Bernoulli, 3), (rl.Bernoulli, 200), (rl.Gaussian, 30)]
)
def test_lanes_give_the_same_bits_as_single_runs(world, arms):
    environment = world(np.linspace(0.1, 0.9, arms))
    job = Job(rl.Thompson(), environment, Rules.for_environment(environment, 3000, seed=1))
    assert np.array_equal(job.run(0, 5, of=1).regret, job.run(0, 5, of=5).regret)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "normal"}, "Unknown family"),
        ({"family": "beta", "sigma": 1}, "Gaussian family"),
        ({"sigma": 0}, "sigma must be"),
        ({"prior": (0, 1)}, "Beta prior"),
        ({"priors": [(1, 1), (1, np.nan)]}, r"priors\[1, 1\]"),
        ({"family": "gaussian", "prior": (0, -1)}, "standard deviation"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        rl.Bandit(2, rl.Thompson(**settings))

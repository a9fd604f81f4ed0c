import numpy as np
import pytest

import regretless as rl
from regretless.simulation import trial
from regretless.simulation.job import Job, Rules

WORLD = rl.Bernoulli([0.3, 0.5])


def plan(algorithm, world=WORLD, **options):
    return rl.plan(algorithm, world, **{"runs": 60, "seed": 1} | options)


def test_it_agrees_with_a_plain_transcription():
    rng, times = np.random.default_rng(0), []
    for _ in range(150):
        referee, losses = rl.Referee(2), np.zeros(2)
        while not referee.first_win():
            weights = np.exp(-0.05 * (losses - losses.min()))
            chances = 0.6 * weights / weights.sum() + 0.2
            arm = int(rng.random() < chances[1])
            reward = float(rng.random() < (0.3, 0.6)[arm])
            losses[arm] += (1 - reward) / chances[arm]
            referee.observe(arm, reward, chances)
        times.append(referee.decisions)
    [option] = plan(rl.Exp3(rate=0.05), rl.Bernoulli([0.3, 0.6]), explore=0.4, runs=500).options
    assert option.median == pytest.approx(np.median(times), rel=0.15)


def test_the_algorithm_learns_with_the_probability_that_exploration_gave():
    rules = Rules.for_environment(WORLD, 200, 1, delay=0, batch=1)
    packed = trial.prepared(Job(rl.Exp3(rate=0.05), WORLD, rules), 0.4)
    trial._bind(packed)(0, 200, 0)
    logged, losses = packed.state, np.zeros(2)
    for row, arm in enumerate(logged.played[:200]):
        weights = np.exp(-0.05 * losses)
        chances = 0.6 * weights / weights.sum() + 0.2
        assert logged.probabilities[row] == pytest.approx(chances, abs=1e-4)
        losses[arm] += (1 - logged.rewards[row]) / chances[arm]


def test_an_even_split_pays_half_the_gap_until_its_verdict():
    [option] = plan("uniform").options
    assert option.cost == pytest.approx(0.1 * option.median, rel=0.25)
    [late] = plan("uniform", delay=1500).options
    assert late.median == option.median + 1500
    assert late.cost - option.cost == pytest.approx(150, rel=0.02)


def test_more_exploration_is_sooner_and_threads_change_nothing():
    result = plan("thompson", explore=[0.1, 0.5], threads=1)
    little, much = result.options
    assert much.median < little.median
    assert "refreshed" in result.notes[0]
    assert plan("thompson", explore=[0.1, 0.5], threads=3).to_dict() == result.to_dict()


def test_runs_without_a_verdict_and_false_winners_are_counted(tmp_path):
    result = plan("uniform", rl.Bernoulli([0.5, 0.5]), rounds=2000, alpha=0.9)
    [option] = result.options
    assert option.median is None and 0 < option.wrong == option.decided < 0.5
    assert "over 2,000" in repr(result)
    assert result.plot(tmp_path / "plan.svg").axes[0].lines[0].get_ydata() == [option.cost]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"explore": 1.5}, "explore"),
        ({"alpha": 0}, "alpha"),
        ({"world": rl.Gaussian([0, 1])}, "range"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        plan("exp3", **options)

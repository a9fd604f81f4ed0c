import pickle

import numpy as np
import pytest

import regretless as rl


@pytest.mark.parametrize(
    "restore", [lambda old: rl.loads(rl.dumps(old)), lambda old: pickle.loads(pickle.dumps(old))]
)
def test_worked_steps_across_a_save(restore):
    learner = rl.FtrlProximal(1, alpha=0.1, beta=1, l1=0, l2=1)
    for expected in (-0.047619, -0.087393):
        learner.update([1])
        assert learner.predict()[0] == pytest.approx(expected, abs=1e-6)
    learner = restore(learner)
    learner.update([-1])
    assert learner.predict()[0] == pytest.approx(-0.052083, abs=1e-6)


@pytest.mark.parametrize("gradient", [[1, 1e200], [1, np.nan], [1]])
def test_a_refused_gradient_changes_nothing(gradient):
    learner = rl.FtrlProximal(2)
    learner.update([1, 2])
    before = rl.dumps(learner)
    with pytest.raises(ValueError, match="gradient"):
        learner.update(gradient)
    assert rl.dumps(learner) == before


@pytest.mark.parametrize("setting", [{"alpha": 0}, {"beta": 0}, {"l1": -1}, {"l2": np.nan}])
def test_a_setting_without_meaning_is_refused_by_name(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        rl.FtrlProximal(1, **setting)


def test_regret_stays_under_its_bound():
    gradients = np.random.default_rng(0).normal([0.3, -0.1, 0], 1, (500, 3))
    learner, played = rl.FtrlProximal(3), []
    for gradient in gradients:
        played.append(learner.predict())
        learner.update(gradient)
    for rival in ([-2, 2, 0], [0, 0, 0], [-0.5, 0.5, 0.1]):
        gaps, roots = np.array(played) - rival, np.sqrt((gradients**2).sum(axis=0))
        bound = (1 + roots) * np.abs(gaps).max(axis=0) ** 2 / 0.2 + 0.1 * roots
        assert (gradients * gaps).sum() <= bound.sum()

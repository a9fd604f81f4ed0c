import numpy as np
import pytest

import regretless as rl

LOSSES = np.random.default_rng(2).random((300, 3)) * [1, 0.8, 1]


@pytest.mark.parametrize(
    "algorithm", [rl.Hedge(), rl.AdaHedge(), rl.FixedShare(), rl.MlPoly(), rl.Boa()]
)
def test_lanes_learn_as_one_learner_does(algorithm):
    learner = rl.Experts(3, algorithm, horizon=len(LOSSES))
    for row in LOSSES:
        learner.update(row)
    simulation = rl.simulate([algorithm], rl.Table(losses=LOSSES), runs=32, regret="expected")
    [result] = simulation.to_dict()["results"]
    assert result["algorithm"] == algorithm.name
    assert result["regret"]["mean"] == pytest.approx(learner.regret)
    assert result["bound"] == learner.bound


def test_a_live_bandit_cannot_have_full_feedback():
    with pytest.raises(ValueError, match="hedge needs every arm's loss"):
        rl.Bandit(3, "hedge")

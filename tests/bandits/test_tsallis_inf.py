import numpy as np
import pytest

import regretless as rl
from regretless.bandits.contract import Problem
from regretless.bandits.learner import Learner


@pytest.mark.parametrize("number", range(4))
def test_worked_cases(vectors, number):
    given, expected = (vectors["tsallis_inf"][number][part] for part in ("input", "output"))
    learner = Learner(rl.TsallisInf(given["estimator"], given["eta"]), Problem(given["n"]), key=1)
    seen = [learner.distribution(1)]
    for round, (arm, loss) in enumerate(zip(given["arms"], given["losses"], strict=True), 1):
        note = learner.choose(round, False, arm)[2]
        learner.learn(round, arm, seen[-1][arm], note, float(loss))
        seen.append(learner.distribution(round + 1))
    np.testing.assert_allclose(seen, expected["probabilities"], rtol=1e-8)

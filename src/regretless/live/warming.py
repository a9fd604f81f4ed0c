"""Compiling ahead of traffic, which would otherwise wait seconds the first time on a machine."""

import functools

import numpy as np

from regretless.bandits.learner import Learner
from regretless.base.saving import dumps
from regretless.inference.referee import Referee
from regretless.live.drawing import mix_and_draw


@functools.cache
def warm_up() -> None:
    mix_and_draw(np.ones(2), np.frombuffer(b"\1\1", np.uint8), 0.5, 1, 1)
    referee = Referee(2)
    referee.observe(0, 1.0, [0.5, 0.5])
    referee.verdict()


def rehearse(learner: Learner) -> None:
    """Do to a spare learner all that an experiment will, so that what it lacks shows at once."""
    learner.require("revise", "run a live experiment, where rewards come late")
    chances = learner.distribution(1)
    arm, _, note = learner.choose(1, False, -1)
    learner.learn(1, arm, float(chances[arm]), note, 1.0)
    learner.revise(1, arm, float(chances[arm]), note, 1.0, 0.0)
    dumps(learner)

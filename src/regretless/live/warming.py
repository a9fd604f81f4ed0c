"""Compiling ahead of traffic, which would otherwise wait seconds the first time on a machine."""

import functools

import numpy as np

from regretless.inference.referee import Referee
from regretless.live.drawing import mix_and_draw


@functools.cache
def warm_up() -> None:
    mix_and_draw(np.ones(2), np.frombuffer(b"\1\1", np.uint8), 0.5, 1, 1)
    referee = Referee(2)
    referee.observe(0, 1.0, [0.5, 0.5])
    referee.verdict()

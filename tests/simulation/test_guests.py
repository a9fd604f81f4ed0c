"""Users' environments: checked, and never asked twice to move on."""

from typing import NamedTuple

import numpy as np
import pytest

import regretless as rl
from regretless.kernel import where

OPTIONS = {"rounds": 60, "runs": 4, "seed": 1}


class Fixed(NamedTuple):
    loss: float
    mean: float

    def pull(self, moment, arm):
        return where(arm == 0, self.loss, 0.5), where(arm == 0, self.mean, 0.5)


class Watching(Fixed):
    def observe(self, moment, arm):
        pass


class Counting(NamedTuple):
    """Its context depends on how often `begin` was called."""

    calls: np.ndarray
    context: np.ndarray

    def begin(self, moment):
        self.calls[0] += self.calls[1]
        self.context[0] = self.calls[0] % 3 // 2
        return self.context

    def pull(self, moment, arm):
        loss = where(arm == 0, self.context[0], 1 - self.context[0])
        return loss, loss


class Mine(rl.Environment):
    arms = ("a", "b")

    def __init__(self, world, **attributes):
        self.world = world
        vars(self).update(attributes)

    def start(self, rounds):
        return self.world


def counting(step=1.0, width=1):
    return Counting(np.array([0.0, step]), np.zeros(width))


@pytest.mark.parametrize(
    ("world", "message"),
    [
        (Mine(Fixed(1.5, 0.5)), "bounded = False"),
        (Mine(Fixed(0.5, -0.1)), "bounded = False"),
        (Mine(Fixed(np.nan, 0.5), bounded=False), "NaN"),
        (Mine(Fixed(0.5, 0.5), arms=2), "must list its arms"),
        (Mine(Fixed(0.5, 0.5), arms=["a", "a"]), "listed 2 times"),
        (Mine(Fixed(0.5, 0.5), means=np.zeros(3)), "one an arm"),
        (Mine(Fixed(0.5, 0.5), context=(1,)), "needs a begin method"),
        (Mine(None), "needs a pull method"),
        (Mine(Watching(0.5, 0.5)), "reacts = True"),
        (Mine(counting(width=2), context=(1,)), "another shape"),
        (Mine(counting(step=np.nan), context=(1,)), "context that is NaN"),
    ],
)
def test_a_world_that_breaks_its_word_is_refused(world, message):
    with pytest.raises(ValueError, match=message):
        rl.simulate("uniform", world, **OPTIONS)


def test_late_rewards_meet_their_contexts_in_a_world_that_moves_on():
    contexts = np.arange(1, 61)[:, None] % 3 // 2
    table = rl.Table(losses=np.hstack([contexts, 1 - contexts]), contexts=contexts)
    mine, ours = (
        rl.simulate("lin-ucb", world, delay=4, batch=3, **OPTIONS)[0].curves
        for world in (Mine(counting(), context=(1,)), table)
    )
    assert np.array_equal(mine, ours)


def test_noise_of_an_unknown_size_gets_no_bound():
    def bound(**attributes):
        world = Mine(Fixed(0.0, 0.0), bounded=False, means=np.array([1, 0.5]), **attributes)
        return rl.simulate("ucb1", world, **OPTIONS)[0].bound

    assert bound() is None
    assert bound(sigma=1) == pytest.approx(64 * np.log(60) + (1 + np.pi**2 / 3) / 2)

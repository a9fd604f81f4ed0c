"""An algorithm and an environment of your own, in the form that the built-in ones have."""

import math
from typing import NamedTuple

import numpy as np

import regretless as rl
from regretless.kernel import exp, where


class Boltzmann(rl.Algorithm):
    """Draw each arm in proportion to exp(-mean loss / temperature), and cool over time."""

    temperature: float = 1.0

    def start(self, problem):
        arms = problem.arms
        return State(self.temperature, np.zeros(arms), np.zeros(arms), np.zeros(arms))


class State(NamedTuple):
    temperature: float
    pulls: np.ndarray
    losses: np.ndarray
    weights: np.ndarray

    def choose(self, turn):
        sharpness = math.log(1 + turn.round) / self.temperature
        for arm in range(len(self.weights)):
            self.weights[arm] = exp(-sharpness * self.losses[arm] / (1 + self.pulls[arm]))
        return rl.sample(turn, self.weights)

    def learn(self, turn, decision, loss):
        self.pulls[decision.arm] += 1
        self.losses[decision.arm] += loss


class Seasons(rl.Environment):
    """Two coins, of which the second is better on average but swings with the seasons."""

    arms = ("steady", "seasonal")

    def __init__(self, period=1000):
        self.period = period

    def start(self, rounds):
        return World(float(self.period))


class World(NamedTuple):
    period: float

    def pull(self, moment, arm):
        swing = 0.3 * math.sin(2 * math.pi * moment.round / self.period)
        mean_loss = where(arm == 0, 0.5, 0.4 + swing)
        return where(moment.uniform(arm) < mean_loss, 1.0, 0.0), mean_loss

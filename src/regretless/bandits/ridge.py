"""Ridge regression of rewards on contexts, one reward at a time, as a compiled state.

With A = ridge * I + the sum of xx', the inverse of A is kept as U D U', with U unit triangular and
D diagonal, by Bierman's update (1977). It stays positive definite and accurate over any number of
updates, which the inverse itself, kept by Sherman and Morrison's formula, does not.
"""

from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contexts import Contextual
from regretless.bandits.contract import Decision, Problem, Turn
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import within
from regretless.kernel import any_of, fma, where

MOST_NUMBERS = 2**27  # a gigabyte


class Shared(NamedTuple):
    """All arms see the same features, and each has a model of its own."""

    constants: int  # 1 if the first column is an intercept, else 0

    def model(self, arm: int) -> int:
        return arm

    def feature(self, context: Floats, arm: int, column: int) -> float:
        return 1.0 if column < self.constants else context[column - self.constants]


class PerArm(NamedTuple):
    """Each arm has features of its own, and one model serves them all."""

    constants: int

    def model(self, arm: int) -> int:
        return 0

    def feature(self, context: Floats, arm: int, column: int) -> float:
        return 1.0 if column < self.constants else context[arm, column - self.constants]


class Ridge(NamedTuple):
    """Features that are 0 are skipped, so categories cost little."""

    layout: Shared | PerArm
    top: float  # the reward that it fits for a loss of 0
    weights: Floats  # these three are by model
    triangles: Floats  # U, above its diagonal
    diagonals: Floats  # D
    pulls: Floats
    projection: Floats  # U'x, as `project` left it
    gain: Floats

    def mean(self, context: Floats, arm: int) -> float:
        model, total = self.layout.model(arm), 0.0
        for column in range(len(self.gain)):
            feature = self.layout.feature(context, arm, column)
            total = fma(feature, self.weights[model, column], total)
        return total

    def rate(self, context: Floats, arm: int, weights: Floats) -> float:
        """The mean reward of `arm` if `weights` were its model's."""
        total = 0.0
        for column in range(len(weights)):
            total = fma(self.layout.feature(context, arm, column), weights[column], total)
        return total

    def variance(self, context: Floats, arm: int) -> float:
        """x' A^-1 x, for the features x of `arm`."""
        self.project(context, arm, 1.0)
        model, total = self.layout.model(arm), 0.0
        for column in range(len(self.gain)):
            projected = self.projection[column]
            total = fma(projected * projected, self.diagonals[model, column], total)
        return total

    def project(self, context: Floats, arm: int, scale: float) -> None:
        model, projection = self.layout.model(arm), self.projection
        for column in range(len(projection)):
            projection[column] = scale * self.layout.feature(context, arm, column)
        for row in range(len(projection) - 1):
            feature = scale * self.layout.feature(context, arm, row)
            if any_of(feature != 0):
                for column in range(row + 1, len(projection)):
                    above = self.triangles[model, row, column]
                    projection[column] = fma(feature, above, projection[column])

    def fit(self, context: Floats, played: int, reward: float, is_new: bool) -> None:
        """Learn a new `reward`, or else add that much to one that was learned."""
        for arm in range(len(self.pulls)):
            # Runs that played another arm pass through with features of 0, which changes nothing.
            if any_of(arm == played):
                here, model = where(arm == played, 1.0, 0.0), self.layout.model(arm)
                self.project(context, arm, here)
                step = reward - self.mean(context, arm) if is_new else reward
                step /= self.absorb(model, is_new)
                self.pulls[arm] += where(is_new, here, 0.0)
                for column in range(len(self.gain)):
                    self.weights[model, column] += step * self.gain[column]

    def absorb(self, model: int, is_new: bool) -> float:
        """Put A^-1 x in `gain`, add xx' to A if it `is_new`, and return what A^-1 x shrank by."""
        gain, growth = self.gain, 1.0
        for column in range(len(gain)):
            projected = self.projection[column]
            scaled = gain[column] = projected * self.diagonals[model, column]
            if any_of(projected != 0):
                projected = where(is_new, projected, 0.0)
                before, growth = growth, fma(projected, scaled, growth)
                self.diagonals[model, column] *= before / growth
                shift = -projected / before
                for row in range(column):
                    above = self.triangles[model, row, column]
                    self.triangles[model, row, column] = fma(gain[row], shift, above)
                    gain[row] = fma(above, scaled, gain[row])
        return growth

    def inherit(self, old: "Ridge", kept: Ints) -> None:
        """Take over from `old`, which may have fewer columns: those it lacks were all 0."""
        models: Any = kept if isinstance(self.layout, Shared) else [0]
        count, width = len(models), len(old.gain)
        self.weights[:count, :width] = old.weights[models]
        self.triangles[:count, :width, :width] = old.triangles[models]
        self.diagonals[:count, :width] = old.diagonals[models]
        self.pulls[: len(kept)] = old.pulls[kept]


class RidgeState(NamedTuple):
    """All of an algorithm's state but its `choose`, which a subclass adds."""

    ridge: Ridge
    exploration: float
    scores: Floats

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self.ridge.fit(turn.context, decision.arm, self.ridge.top - loss, True)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.ridge.fit(turn.context, decision.arm, old_loss - loss, False)

    def inherit(self, old: "RidgeState", kept: Ints, round: int) -> None:
        self.ridge.inherit(old.ridge, kept)

    def widen(self, old: "RidgeState") -> None:
        self.ridge.inherit(old.ridge, np.arange(len(self.scores)))


def check_ridge(ridge: float, intercept: bool) -> None:
    within(ridge, "ridge", 1e-12, 1e12)
    if intercept not in (True, False):
        raise ValueError(f"intercept must be true or false, not {intercept!r}.")


def blank_ridge(algorithm: Contextual, problem: Problem, ridge: float, intercept: bool) -> Ridge:
    shape = algorithm.context_shape(problem)
    constants = int(intercept)
    models, width = problem.arms if len(shape) == 1 else 1, constants + shape[-1]
    if models * width**2 > MOST_NUMBERS:
        raise ValueError(
            f"{algorithm.name} would need {models * width**2 / MOST_NUMBERS:,.1f} GB for "
            f"{problem.arms:,} arms and {width:,} features, and the most is 1 GB. Use fewer "
            "features or categories, or describe each arm by features of its own."
        )
    # The intercept must stay free to reach any mean, or the first arm to pay would keep the lead.
    ridges = [min(ridge, 1.0)] * constants + [ridge] * shape[-1]
    return Ridge(
        layout=Shared(constants) if len(shape) == 1 else PerArm(constants),
        # With no intercept to absorb the range's shift, the model must pass through the user's 0.
        top=1.0 if intercept else 1.0 + problem.offset / problem.scale,
        weights=np.zeros((models, width)),
        triangles=np.zeros((models, width, width)),
        diagonals=1.0 / np.tile(ridges, (models, 1)),
        pulls=np.zeros(problem.arms),
        projection=np.zeros(width),
        gain=np.zeros(width),
    )

"""The built-in reward model, which learns in one pass and has no settings.

A prediction is the arm's mean reward, plus an effect of each feature's level: one that all arms
share, and one of the arm's own. A feature is on trial until its effects have clearly lowered the
error on rows that they had not seen, so one that is only noise changes nothing.
"""

from typing import Any

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.kernel import compiled, kernel

IN_USE, GAIN, GAIN_SQUARED = range(3)
STANDARD_ERRORS = 3.0
# After SETTLED rows, the arms' means move so slowly that they are read once in REFRESH.
SETTLED, REFRESH = 4096, 64


class Additive:
    """Tables by level and arm. Their last row holds plain means, and their last column is shared.

    `offsets` gives each feature's first level, and then the number of levels.
    """

    def __init__(self, arms: int, offsets: Ints) -> None:
        self._offsets = offsets
        self._effects = np.zeros((offsets[-1] + 1, arms + 1))
        self._counts = np.zeros_like(self._effects)
        self._trials = np.zeros((len(offsets) - 1, 3))

    @property
    def in_use(self) -> Any:
        return self._trials[:, IN_USE] > 0

    def run(self, played: Ints, rewards: Floats, levels: Any, learns: bool) -> Floats:
        """Each arm's prediction at each row, made before that row is learned."""
        state = self._effects, self._counts, self._trials, self._offsets
        return _run(*state, played, rewards, levels, learns)


@compiled
def _run(
    effects: Floats,
    counts: Floats,
    trials: Floats,
    offsets: Ints,
    played: Ints,
    rewards: Floats,
    levels: Any,
    learns: bool,
) -> Floats:
    plain, shared = effects.shape[0] - 1, effects.shape[1] - 1
    predictions = np.empty((len(played), shared))
    means, prior = np.empty(shared), 0.0
    for row in range(len(played)):
        if row % REFRESH == 0 or counts[plain, shared] < SETTLED:
            overall = effects[plain, shared] if counts[plain, shared] else 0.5
            # An arm's mean leans on the overall one for longer where rewards are rare.
            prior = 1.0 / max(4.0 * overall * (1.0 - overall), 0.01)
            for arm in range(shared):
                trust = counts[plain, arm] / (counts[plain, arm] + prior)
                means[arm] = overall + trust * (effects[plain, arm] - overall)
        for arm in range(shared):
            predictions[row, arm] = means[arm]
        patience = 10.0 * prior
        for feature in range(len(trials)):
            if trials[feature, IN_USE]:
                patience += 4.0
                level = offsets[feature] + levels[row, feature]
                for arm in range(shared):
                    predictions[row, arm] += effects[level, shared] + effects[level, arm]
        own, reward = played[row], rewards[row]
        error = reward - predictions[row, own]
        for arm in range(shared if len(trials) else 0):
            predictions[row, arm] = min(max(predictions[row, arm], 0.0), 1.0)
        if not learns:
            continue

        for column in (own, shared):
            counts[plain, column] += 1.0
            step = 1.0 / counts[plain, column]
            effects[plain, column] += (reward - effects[plain, column]) * step
        proven = -1
        for feature in range(len(trials)):
            level, left = offsets[feature] + levels[row, feature], error
            if not trials[feature, IN_USE]:
                left -= effects[level, shared] + effects[level, own]
                gain = error * error - left * left
                trials[feature, GAIN] += gain
                trials[feature, GAIN_SQUARED] += gain * gain
                if trials[feature, GAIN] > STANDARD_ERRORS * np.sqrt(trials[feature, GAIN_SQUARED]):
                    proven = feature
            for column in (own, shared):
                counts[level, column] += 1.0
                effects[level, column] += left / (counts[level, column] + patience)
        if proven >= 0:
            _admit(effects, counts, trials, offsets, proven)
    return predictions


@kernel
def _admit(effects: Floats, counts: Floats, trials: Floats, offsets: Ints, proven: int) -> None:
    """The other trials start again, since what they had learned may now be explained."""
    trials[proven, IN_USE] = 1.0
    for feature in range(len(trials)):
        if not trials[feature, IN_USE]:
            trials[feature, GAIN] = trials[feature, GAIN_SQUARED] = 0.0
            for level in range(offsets[feature], offsets[feature + 1]):
                for column in range(effects.shape[1]):
                    effects[level, column] = counts[level, column] = 0.0

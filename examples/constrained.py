"""The stochastically constrained adversary of tsallis_inf.toml."""

import math

import numpy as np

import regretless as rl


class Constrained(rl.Switching):
    """All rates jump together between high and low, while the last arm always leads by `gap`.

    The high rates are 1 and 1 - gap, and the low ones gap and 0. Each phase is `growth` times as
    long as the one before.
    """

    def __init__(self, arms: int, gap: float, growth: float = 1.6):
        low = np.append(np.zeros(arms - 1), gap)
        phases = math.ceil(math.log(1e11, growth))  # enough for any number of rounds
        starts = 1 + np.ceil(growth ** np.arange(phases)).cumsum()
        means = [low if phase % 2 else low + (1 - gap) for phase in range(phases + 1)]
        super().__init__(means, at=starts.tolist())

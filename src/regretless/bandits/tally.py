"""Each arm's pulls and summed loss, which is all that most rules for steady arms remember."""

from typing import NamedTuple

import numpy as np

from regretless.bandits.contract import Turn
from regretless.base.arrays import Floats, Ints
from regretless.kernel import maximum, where
from regretless.kernel.pairs import pair_at, put_pair


class Tally(NamedTuple):
    pulls: Floats  # those whose loss is known
    losses: Floats

    def add(self, arm: int, pulls: float, loss: float) -> tuple[float, float]:
        """Count `pulls` more with their summed `loss`, and give the arm's pulls and mean loss."""
        earlier_pulls, earlier_loss = pair_at(self.pulls, self.losses, arm)
        pulls += earlier_pulls
        loss = where(pulls > 0, earlier_loss + loss, 0.0)
        put_pair(self.pulls, self.losses, arm, pulls, loss)
        return pulls, loss / where(pulls > 0, pulls, 1.0)

    def tries(self, turn: Turn, arm: int) -> float:
        """Open decisions count too, or one arm would be flooded until its rewards came in."""
        return float(self.pulls[arm]) + turn.unanswered(arm)

    def mean(self, arm: int, otherwise: float) -> float:
        """The arm's mean loss, if it has one."""
        pulls = self.pulls[arm]
        mean: float = self.losses[arm] / where(pulls > 0, pulls, 1.0)
        return where(pulls > 0, mean, otherwise)

    def typical(self, turn: Turn) -> float:
        """The mean loss to assume of an arm whose first rewards are still to come."""
        total, known = 0.0, 0.0
        if turn.waiting:
            for arm in range(len(self.pulls)):
                total += self.mean(arm, 0.0)
                known += where(self.pulls[arm] > 0, 1.0, 0.0)
        return where(known > 0, total / maximum(known, 1.0), 0.5)

    def inherit(self, old: "Tally", kept: Ints) -> None:
        self.pulls[: len(kept)], self.losses[: len(kept)] = old.pulls[kept], old.losses[kept]


def blank_tally(arms: int) -> Tally:
    return Tally(np.zeros(arms), np.zeros(arms))

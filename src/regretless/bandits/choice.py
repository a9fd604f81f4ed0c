"""What `Bandit.choose` returns."""

import math
from typing import Any

from regretless.bandits.journal import Journal
from regretless.base.arrays import Floats


class Choice:
    """One decision of a `Bandit`.

    Attributes:
        id: the decision's number, from 1. `learn` takes it in place of the choice.
        arm: the arm to play.
    """

    __slots__ = ("_distribution", "_journal", "_record", "arm", "id")

    id: int
    arm: Any
    _record: tuple[int, float, float]
    _journal: Journal | None
    _distribution: Floats

    @property
    def probability(self) -> float:
        """The probability with which `arm` was drawn."""
        number, probability, _ = self._record
        return float(self.probabilities[number] if math.isnan(probability) else probability)

    @property
    def probabilities(self) -> Floats:
        """Every arm's probability, in the order that the arms had at the time."""
        if (journal := self._journal) is not None:
            self._distribution = journal.stand_in.distribution(journal, self.id)
            self._journal = None
        return self._distribution.copy()

    def __repr__(self) -> str:
        return f"Choice(id={self.id}, arm={self.arm!r}, probability={self.probability:.4g})"

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        self.probabilities  # noqa: B018  (a copy must not carry the journal)
        return None, {name: getattr(self, name) for name in self.__slots__ if hasattr(self, name)}

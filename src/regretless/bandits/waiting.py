"""The decisions of a `Bandit` that wait for their rewards."""

from collections.abc import Hashable, Sequence

import numpy as np

from regretless.bandits.choice import Choice
from regretless.bandits.contract import Algorithm
from regretless.bandits.learner import Record, Situation
from regretless.base.checks import whole

REMOVED = -1  # the arm number of a decision whose arm has gone


class Waiting:
    """Most decisions are answered before the next, so the latest is filed only when it must be.

    Attributes:
        latest: the last choice, if it is open, has no situation, and is not filed.
        situations: by round, for those that have one.
    """

    __slots__ = ("_records", "latest", "situations")

    def __init__(self) -> None:
        self.latest: Choice | None = None
        self.situations: dict[int, Situation] = {}
        self._records: dict[int, Record] = {}

    def filed(self) -> dict[int, Record]:
        """All of them, by round."""
        if self.latest is not None:
            self._records[self.latest.id], self.latest = self.latest._record, None
        return self._records

    def find(self, choice: Choice | int, last_round: int, arms: Sequence[Hashable]) -> int:
        """The round of `choice`, which must be one of these."""
        records = self.filed()
        if type(choice) is int and choice in records:
            return choice
        if type(choice) is Choice and records.get(choice.id) is choice._record:
            return choice.id
        round = choice.id if isinstance(choice, Choice) else whole(choice, "A decision's id", 0)
        if not 1 <= round <= last_round:
            raise ValueError(f"This bandit has made no decision with the id {round}.")
        if round not in records:
            raise ValueError(f"Decision {round} already has its reward, which counts once.")
        if isinstance(choice, Choice):  # a copy, or from before the arms changed
            arm, *rest = records[round]
            same_arm = arm == REMOVED or arms[arm] == choice.arm
            if not same_arm or not np.array_equal(rest, choice._record[1:], equal_nan=True):
                raise ValueError(f"Decision {round} came from another bandit.")
        return round

    def change_arms(self, kept: list[int], added: int, algorithm: Algorithm) -> None:
        numbers, records = {old: new for new, old in enumerate(kept)}, self.filed()
        for round, (arm, probability, note) in records.items():
            records[round] = numbers.get(arm, REMOVED), probability, note
        for round, situation in self.situations.items():
            self.situations[round] = situation.with_arms(kept, added, algorithm)

"""A checked log of decisions, in time order."""

import dataclasses
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import unknown
from regretless.files.cells import Labels
from regretless.files.frames import spelled
from regretless.files.sheet import Sheet


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Log:
    """What `read_log` returns. Rows count from 0, in time order, without those skipped."""

    arms: list[str]
    played: Ints
    probability: Floats
    reward: Floats
    chances: Sequence[Floats] | None  # for each arm, its probability at every row
    features: list[str]
    from_costs: bool
    offers_vary: bool  # a probability of 0 means that the arm was not on offer
    skipped: int
    notes: list[str]
    sheet: Sheet
    on_disk: Collection[str]  # columns whose numbers would each cost a pass over the file
    source_rows: Ints | None  # None where the rows are all those of the sheet, in its order
    columns: dict[str, str]  # by role

    def __len__(self) -> int:
        return len(self.played)

    def __repr__(self) -> str:
        return f"<Log of {len(self):,} decisions among {len(self.arms):,} arms>"

    def index(self, arm: object) -> int:
        """The position of an arm, which may be named by a number."""
        if spelled(arm) not in self.arms:
            raise unknown("arm", arm, self.arms)
        return self.arms.index(spelled(arm))

    def numbers(self, column: str) -> Floats:
        """Another column of the log, with NaN where it is empty."""
        return self.ordered(self.sheet.numbers(column, missing=True))

    def labels(self, column: str) -> Labels:
        codes, words = self.sheet.labels(column)
        return Labels(self.ordered(codes), words)

    def chance_matrix(self, rows: slice) -> Floats:
        """Every arm's probability at each of `rows`."""
        return np.column_stack([column[rows] for column in self.chances or ()])

    def place(self, row: int, column: str = "arm") -> str:
        """Where the user will find a cell. `column` is a name, or a role such as "reward"."""
        source_row = row if self.source_rows is None else int(self.source_rows[row])
        return self.sheet.place(source_row, self.columns.get(column, column))

    def check_rewards(self, low: float, high: float) -> None:
        if self.reward.min() < low or self.reward.max() > high:
            row = int(((self.reward < low) | (self.reward > high)).argmax())
            raise ValueError(
                f"The reward {self.reward[row]:g}{' (minus the cost)' * self.from_costs} at "
                f"{self.place(row, 'reward')} is outside the reward range {low:g} to {high:g}. "
                "State the lowest and highest reward that is possible, as --reward-range LOW,HIGH "
                "(reward_range= in Python)." + " Costs from 0 to 10 are -10,0." * self.from_costs
            )

    @property
    def usual_range(self) -> tuple[float, float]:
        """The reward range to assume: 0 to 1, or -1 to 0 where those are the costs."""
        if not self.from_costs or self.reward.max() > 0:
            return 0.0, 1.0
        return (-1.0, 0.0) if self.reward.any() else (-1.0, 1.0)  # a click may cost -1

    def ordered(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.source_rows is None else values[self.source_rows]

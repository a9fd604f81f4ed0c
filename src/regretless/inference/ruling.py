"""A verdict, in plain words and as data."""

import dataclasses
import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import listed
from regretless.base.output import PathLike
from regretless.base.reports import Grid, Report, figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTTED_RIVALS = 6


class ArmRecord(NamedTuple):
    arm: Hashable
    decisions: int
    mean_reward: float | None
    retired: bool
    won_at: int | None


class Lead(NamedTuple):
    """How much more `arm` has earned than `other`, per decision at which both could be played."""

    arm: Hashable
    other: Hashable
    decisions: int
    estimate: float | None
    low: float
    high: float


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Verdict(Report):
    """Whether one arm has been shown to beat the others, and by how much."""

    records: Sequence[ArmRecord]
    winner_index: int | None
    counts: Ints
    leads: Floats
    lower: Floats
    alpha: float
    reward_range: tuple[float, float]
    contradiction: str | None = None
    history: Sequence[tuple[int, Floats]] = ()
    notes: Sequence[str] = ()
    skipped: int = 0

    @property
    def decisions(self) -> int:
        return sum(record.decisions for record in self.records)

    @property
    def winner(self) -> Hashable | None:
        """The arm that beats every other active arm. None does not mean that they are equal."""
        return None if self.winner_index is None else self.records[self.winner_index].arm

    @property
    def decided_at(self) -> int | None:
        """The first decision, counted from 1, after which the winner could be declared."""
        return None if self.winner_index is None else self.records[self.winner_index].won_at

    @property
    def ruled_out(self) -> list[Hashable]:
        """The arms that some other arm has been shown to beat."""
        beaten = (self.lower.max(axis=0) > 0) & (self.contradiction is None)
        return [record.arm for record, out in zip(self.records, beaten, strict=True) if out]

    @property
    def pairs(self) -> list[Lead]:
        """The bounds on each pair of arms, with the higher-ranked arm first."""
        order = self._ranking()
        return [self._lead(i, j) for rank, i in enumerate(order) for j in order[rank + 1 :]]

    @property
    def sentence(self) -> str:
        """The verdict in plain words."""
        if self.contradiction:
            return f"No verdict can be given. {self.contradiction}."
        if not self.decisions:
            return "No winner yet: no decision has been counted."
        leader, *others = self._ranking()
        rivals = [j for j in others if not self.records[j].retired] or others
        closest = self._lead(leader, min(rivals, key=lambda j: self.lower[leader, j]))
        claim = self._claim(closest) + (", its closest rival." if len(rivals) > 1 else ".")
        if self.winner_index is None:
            return f"No winner yet: {claim}"
        return f"{self.winner} is the winner: {claim}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "winner": self.winner,
            "decided_at": self.decided_at,
            "sentence": self.sentence,
            "decisions": self.decisions,
            "alpha": self.alpha,
            "reward_range": list(self.reward_range),
            "ruled_out": self.ruled_out,
            "arms": [record._asdict() for record in self.records],
            "pairs": [lead._asdict() for lead in self.pairs],
            "contradiction": self.contradiction,
            "skipped": self.skipped,
            "notes": list(self.notes),
        }

    def blocks(self) -> list[str | Grid]:
        if self.contradiction:
            return [self.sentence]
        leader = self._ranking()[0]
        header = ["arm", "status", "decisions", "mean reward"]
        header += [f"lead of {self.records[leader].arm}{self._unit and ', in points'}", "bounds"]
        guarantee = (
            f"With {100 * (1 - self.alpha):g}% confidence all bounds hold at all times, however "
            "often you look. They describe the decisions so far."
        )
        table = Grid(header, self._rows(leader), labels=2)
        return [self.sentence, *self._timing(), table, guarantee, *self.notes]

    def plot(self, path: PathLike | None = None) -> "Figure":
        """The bounds over time on the leader's lead over its closest rivals."""
        from regretless.plots.verdict import plot_bounds

        if not self.history:
            raise ValueError("A Referee keeps no history to plot. Plot rl.verdict(log) instead.")
        leader, *others = self._ranking()
        lower = np.array([bounds for _, bounds in self.history]) * self._scale
        return plot_bounds(
            np.array([decisions for decisions, _ in self.history]),
            {
                str(self.records[j].arm): (lower[:, leader, j], -lower[:, j, leader])
                for j in others[:PLOTTED_RIVALS]
            },
            leader=str(self.records[leader].arm),
            unit=self._unit.strip() or "reward",
            decided_at=self.decided_at,
            title=self.sentence,
            path=path,
        )

    @property
    def _scale(self) -> int:
        """Differences between rates read best as percentage points."""
        return 100 if self.reward_range in ((0, 1), (-1, 0)) else 1

    @property
    def _unit(self) -> str:
        return " points" if self._scale == 100 else ""

    def _ranking(self) -> list[int]:
        """The winner, then by the bounds against the rest; arms that are out come last."""
        beaten = self.lower.max(axis=0) > 0
        return sorted(
            range(len(self.records)),
            key=lambda i: (
                i != self.winner_index,
                self.records[i].retired,
                beaten[i],
                not self.records[i].decisions,
                self.lower[:, i].sum() - self.lower[i].sum(),
                -self.leads[i].sum(),
            ),
        )

    def _lead(self, i: int, j: int) -> Lead:
        count = int(self.counts[i, j])
        estimate = float(self.leads[i, j]) if count else None
        low, high = float(self.lower[i, j]), -float(self.lower[j, i])
        return Lead(self.records[i].arm, self.records[j].arm, count, estimate, low, high)

    def _ends(self, lead: Lead) -> tuple[str, str]:
        """The bounds to two digits of their width, and never so rounded as to read 0."""
        ends = (lead.low * self._scale, lead.high * self._scale)
        decimals = max(0, 1 - math.floor(math.log10(abs(ends[1] - ends[0]) or 1)))
        low, high = (
            f"{end:,.{decimals}f}" if round(end, decimals) else f"{end:.1g}" for end in ends
        )
        return low, high

    def _claim(self, lead: Lead) -> str:
        low, high = self._ends(lead)
        if lead.low > 0:
            return f"{lead.arm} earns {low} to {high}{self._unit} more than {lead.other}"
        side = "less" if lead.high < 0 else "more"
        return (
            f"{lead.arm} earns between {low.lstrip('-')}{self._unit} less and "
            f"{high.lstrip('-')}{self._unit} {side} than {lead.other}"
        )

    def _timing(self) -> list[str]:
        lines = [
            f"{record.arm} could be declared the winner at decision {record.won_at:,}, "
            "but the evidence has weakened since."
            for index, record in enumerate(self.records)
            if record.won_at and index != self.winner_index and not record.retired
        ]
        if self.decided_at:
            first = f"It could first be declared at decision {self.decided_at:,}"
            return [f"{first} of {self.decisions:,}.", *lines]
        out = f" Ruled out: {listed(self.ruled_out)}." if self.ruled_out else ""
        undecided = f"That is after {self.decisions:,} decisions, and does not mean a tie.{out}"
        return [undecided, *lines]

    def _rows(self, leader: int) -> list[list[str]]:
        rows, ruled_out = [], self.ruled_out
        for index in self._ranking():
            record, lead = self.records[index], self._lead(leader, index)
            if index == self.winner_index:
                status = "winner"
            else:
                status = "retired" if record.retired else "ruled out" * (record.arm in ruled_out)
            gap = ["", ""]
            if lead.estimate is not None:
                gap = [figure(lead.estimate * self._scale, 3), " to ".join(self._ends(lead))]
            counts = [f"{record.decisions:,}", figure(record.mean_reward)]
            rows.append([str(record.arm), status or "in play", *counts, *gap])
        return rows

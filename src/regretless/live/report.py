"""Where an experiment stands."""

import dataclasses
from collections.abc import Hashable
from typing import Any

from regretless.base.reports import Grid, Report, figure
from regretless.inference.ruling import Verdict
from regretless.live.clerk import Clerk
from regretless.live.plan import spelled
from regretless.live.scoring import Estimate


@dataclasses.dataclass(frozen=True, repr=False)
class ExperimentReport(Report):
    """Traffic and reward by arm, the gain over an even split, and the verdict.

    Counts and `mean_reward` take in open decisions, at the default reward until one is sent.
    The estimates and the verdict use only matured decisions: those whose window has closed.

    Attributes:
        arms: For each arm, its `arm`, `status`, `decisions`, `share`, `rewards`, `late_rewards`,
            `mean_reward` and `estimate`. The estimate, with its `low` and `high`, corrects the
            mean for when the arm happened to be shown.
        gain: The reward per decision above an even split's, as `value`, `low` and `high`. It is
            None until a decision has matured, or if an allowed arm ever had no chance.
        verdict: The whole verdict, with bounds on each pair of arms.
        history: Up to 65 points each of `traffic` and of `rewards`.
    """

    name: str
    settings: dict[str, Any]
    arms: list[dict[str, Any]]
    gain: Estimate
    verdict: Verdict
    history: dict[str, Any]
    moved: bool

    @property
    def decisions(self) -> int:
        return sum(arm["decisions"] for arm in self.arms)

    @property
    def rewards(self) -> int:
        """How many decisions were sent a reward in time."""
        return sum(arm["rewards"] for arm in self.arms)

    @property
    def late_rewards(self) -> int:
        """How many rewards and corrections missed their window."""
        return sum(arm["late_rewards"] for arm in self.arms)

    @property
    def open_decisions(self) -> int:
        """How many decisions are still within their window, rewarded or not."""
        return self.decisions - self.verdict.decisions

    @property
    def winner(self) -> Hashable | None:
        return self.verdict.winner

    @property
    def sentence(self) -> str:
        """The verdict in plain words."""
        if self.verdict.decisions:
            return self.verdict.sentence
        if not self.decisions:
            return "No winner yet: there are no decisions."
        window = spelled(self.settings["reward_window"])
        return f"No winner yet: a decision counts once its reward window of {window} has closed."

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "winner": self.winner,
            "sentence": self.sentence,
            "decisions": self.decisions,
            "rewards": self.rewards,
            "late_rewards": self.late_rewards,
            "open_decisions": self.open_decisions,
            "matured_decisions": self.verdict.decisions,
            "arms": self.arms,
            "gain": self.gain,
            "verdict": self.verdict.to_dict(),
            "settings": self.settings,
            "moved": self.moved,
        }

    def blocks(self) -> list[str | Grid]:
        header = ["arm", "status", "decisions", "share", "rewards", "mean reward", "bounds"]
        rows = [
            [
                str(arm["arm"]),
                arm["status"],
                f"{arm['decisions']:,}",
                f"{arm['share']:.1%}",
                f"{arm['rewards']:,}",
                figure(arm["mean_reward"]),
                _span(arm["estimate"]),
            ]
            for arm in self.arms
        ]
        counts = (
            f"{self.name}, run by {self.settings['algorithm']}. Decisions: {self.decisions:,}, "
            f"of which {self.open_decisions:,} open. Rewards: {self.rewards:,}"
        )
        late = f", and {self.late_rewards:,} that came too late to count" * bool(self.late_rewards)
        blocks: list[str | Grid] = [self.sentence, f"{counts}{late}.", Grid(header, rows, labels=2)]
        if self.gain:
            blocks.append(
                f"Gain over an even split: {figure(self.gain['value'], 3)} a decision "
                f"({_span(self.gain)})."
            )
        if self.moved:
            blocks.append("This experiment has moved to another store. These are its last figures.")
        return blocks


def report_on(name: str, clerk: Clerk) -> ExperimentReport:
    board = clerk.scored(clerk.close_windows())
    default = clerk.plan.default_reward
    with clerk.current() as replica:
        tallies = replica.arms
        board.align([tally.name for tally in tallies], replica.retired)
        arms = [
            {
                "arm": tally.name,
                "status": tally.status,
                "decisions": tally.decisions,
                "share": tally.decisions / max(replica.decisions, 1),
                "rewards": tally.rewards,
                "late_rewards": tally.late_rewards,
                "mean_reward": (
                    default + (tally.reward_sum - default * tally.rewards) / tally.decisions
                    if tally.decisions
                    else None
                ),
                "estimate": estimate,
            }
            for tally, estimate in zip(tallies, board.mean_rewards(), strict=True)
        ]
        traffic, moved = replica.traffic.ending_with(replica.traffic_point()), replica.is_moved
    history = {"traffic": traffic, "rewards": board.history.ending_with(board.point())}
    verdict = board.referee.verdict()
    return ExperimentReport(
        name, clerk.plan.to_dict(), arms, board.mean_gain(), verdict, history, moved
    )


def _span(estimate: Estimate) -> str:
    return f"{figure(estimate['low'], 3)} to {figure(estimate['high'], 3)}" if estimate else "-"

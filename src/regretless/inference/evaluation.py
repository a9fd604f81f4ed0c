"""The result of `evaluate`."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from regretless.base.output import PathLike
from regretless.base.reports import Grid, Report, figure
from regretless.inference.estimators import Estimate, Weighing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = {
    "ips": "IPS",
    "snips": "self-normalized IPS",
    "dm": "direct method",
    "dr": "doubly robust",
}
ESTIMATORS = tuple(TITLES)


class PolicyValue(NamedTuple):
    """What the log says of one policy."""

    policy: str
    estimates: dict[str, Estimate]
    effective_sample_size: float
    largest_weight: float
    mean_weight: float
    warnings: list[str]
    difference: Estimate | None  # its lead over the first policy
    replayed: int | None  # for a learning algorithm, the number of rows that it was shown

    @classmethod
    def of(
        cls,
        policy: str,
        weighing: Weighing,
        estimates: dict[str, Estimate],
        difference: Estimate | None = None,
        replayed: int | None = None,
    ) -> "PolicyValue":
        weights = weighing.effective_sample_size, weighing.largest_weight, weighing.mean_weight
        warnings = [
            f"This log cannot support a firm answer for {policy}: {caution}"
            for caution in weighing.cautions()
        ]
        return cls(policy, estimates, *weights, warnings, difference, replayed)

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {
            "estimates": {name: estimate._asdict() for name, estimate in self.estimates.items()},
            "difference": self.difference and self.difference._asdict(),
        }


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Report):
    """Estimates of the mean reward of each policy in `policies`. The shortcuts give the first's."""

    policies: Sequence[PolicyValue]
    rows: int
    arms: int | None
    logged_mean: float
    reward_range: tuple[float, float]
    confidence: float
    notes: Sequence[str]
    skipped: int = 0
    faults: Sequence[str] = ()  # of the log itself, whatever the policy

    @property
    def estimates(self) -> dict[str, Estimate]:
        """`ips`, `snips`, `dm` and `dr`, each with its `value`, `low` and `high`."""
        return self.policies[0].estimates

    @property
    def effective_sample_size(self) -> float:
        """About how many rows of the policy's own would tell as much as this log does."""
        return self.policies[0].effective_sample_size

    @property
    def largest_weight(self) -> float:
        return self.policies[0].largest_weight

    @property
    def warnings(self) -> list[str]:
        """Why the log cannot support a firm answer, for each policy where it cannot."""
        return [
            *(f"This log cannot support a firm answer. {fault}" for fault in self.faults),
            *(warning for value in self.policies for warning in value.warnings),
        ]

    def to_dict(self) -> dict[str, Any]:
        policies = [value.to_dict() for value in self.policies]
        first = {
            key: item for key, item in policies[0].items() if key not in ("warnings", "difference")
        }
        return {
            "warnings": self.warnings,
            **first,
            "policies": policies,
            "shows": "reward",
            "rows": self.rows,
            "skipped": self.skipped,
            "arms": self.arms,
            "logged_mean": self.logged_mean,
            "reward_range": list(self.reward_range),
            "confidence": self.confidence,
            "notes": list(self.notes),
        }

    def blocks(self) -> list[str | Grid]:
        among = f" among {self.arms:,} arms" if self.arms else ""
        summary = (
            f"The log's {self.rows:,} decisions{among} earned "
            f"a mean reward of {figure(self.logged_mean)}."
        )
        estimates = Grid(
            ["policy", "estimator", "mean reward", self._interval],
            [
                [value.policy * (not position), title, figure(estimate.value), _ends(estimate)]
                for value in self.policies
                for position, (title, estimate) in enumerate(_titled(value).items())
            ],
            labels=2,
        )
        blocks: list[str | Grid] = [*self.warnings, summary, estimates, self._comparison()]
        if any(TITLES["dm"] in _titled(value) for value in self.policies):
            blocks.append(
                "The direct method is only as right as its reward model, and has no guarantee: "
                "it borrows the doubly robust interval."
            )
        return [*blocks, *self.notes]

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Every estimate with its interval and, for several policies, their paired differences."""
        from regretless.plots.estimates import plot_estimates

        return plot_estimates(
            {value.policy: _titled(value) for value in self.policies},
            {value.policy: value.difference for value in self.policies if value.difference},
            series=list(TITLES.values()),
            logged_mean=self.logged_mean,
            interval=self._interval,
            warning=next(iter(self.warnings), None),
            path=path,
        )

    @property
    def _interval(self) -> str:
        return f"{100 * self.confidence:g}% interval"

    def _comparison(self) -> Grid:
        header = ["policy", "effective sample size", "largest weight"]
        rows = [
            [value.policy, f"{value.effective_sample_size:,.0f}", figure(value.largest_weight)]
            for value in self.policies
        ]
        if len(rows) > 1:
            header += [f"lead over {self.policies[0].policy}", self._interval]
            for row, value in zip(rows, self.policies, strict=True):
                lead = value.difference
                row += [figure(lead.value, 3), _ends(lead)] if lead else ["", ""]
        return Grid(header, rows)


def _titled(value: PolicyValue) -> dict[str, Estimate]:
    """The estimates to show. That of a replay is the self-normalized one."""
    if value.replayed is not None and "snips" in value.estimates:
        return {"replay": value.estimates["snips"]}
    return {
        TITLES[name]: estimate
        for name, estimate in value.estimates.items()
        if name != "dm" or estimate.value is not None
    }


def _ends(estimate: Estimate) -> str:
    return f"{figure(estimate.low)} to {figure(estimate.high)}"

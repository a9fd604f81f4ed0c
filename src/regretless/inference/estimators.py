"""Off-policy estimates from batches of weights and rewards, on rewards from 0 to 1."""

import math
from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.inference.intervals import Scores
from regretless.kernel import compiled

# Log likelihood ratios against weights that average 1: chance passes them 1 time in 100 and 1,000.
DOUBTFUL, IMPLAUSIBLE = 2.7, 5.4
ROUNDED_WEIGHT = 0.02  # how far rounded probabilities may move the mean weight
HEAVY_ROW = 0.01  # of all the weight
UNBOUNDED = 1e12
LEAK = 3.3  # standard errors


class Estimate(NamedTuple):
    """An estimate and its interval. The value is None where it is undefined."""

    value: float | None
    low: float
    high: float

    @classmethod
    def around(cls, value: float | None, low: float, high: float) -> "Estimate":
        """The interval is stretched, if need be, to hold its own estimate."""
        if value is None:
            return cls(None, low, high)
        return cls(value, min(low, value), max(high, value))

    def widened(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value, min(self.low, other.low), max(self.high, other.high))

    def scaled(self, width: float, start: float = 0.0) -> "Estimate":
        value = None if self.value is None else start + width * self.value
        return Estimate(value, start + width * self.low, start + width * self.high)


class Weighing:
    """One policy's running sums."""

    def __init__(self) -> None:
        self.rows = 0
        self.largest_weight = 0.0
        self.possible_weight = 0.0  # the largest that could have occurred, where the log shows it
        self.unsupported = 0.0  # the sum of the policy's probabilities for arms never offered
        self.weight_sum = 0.0
        self._square_sum = 0.0
        self._direct_sum = 0.0
        self._corrections = np.zeros(2)
        self._weighted = Scores()
        self._robust: Scores | None = None

    def add(
        self, weights: Floats, rewards: Floats, model: tuple[Floats, Floats] | None = None
    ) -> Floats:
        """Count rows, and return their scores: doubly robust, if there is a `model`.

        `model` holds the predicted reward of the policy, and of the arm that was played.
        """
        self.rows += len(weights)
        scores, controls, total, squares, largest = _weigh(weights, rewards)
        self.weight_sum += total
        self._square_sum += squares
        self.largest_weight = max(self.largest_weight, largest)
        self._weighted.add(scores, controls)
        if model is None:
            return scores
        direct, played = model
        self._direct_sum += float(direct.sum())
        self._corrections += _correct(scores, weights, direct, played, self.direct)
        self._robust = self._robust or Scores()
        self._robust.add(scores, controls)
        return scores

    @property
    def mean_weight(self) -> float:
        return self.weight_sum / self.rows

    @property
    def effective_sample_size(self) -> float:
        return self.weight_sum**2 / self._square_sum if self._square_sum else 0.0

    @property
    def self_normalized(self) -> float | None:
        return self._weighted.mean / self.mean_weight if self.weight_sum else None

    @property
    def direct(self) -> float:
        """The model's mean prediction for the policy, or 0 with no model."""
        return self._direct_sum / self.rows

    @property
    def heaviest(self) -> float:
        return max(self.largest_weight, self.possible_weight, 1.0)

    @property
    def is_uncovered(self) -> bool:
        """Whether some of what the policy does seems to be missing from the log."""
        return self.unsupported > 0 or (self.mean_weight < 1 and self._misfit > DOUBTFUL)

    @property
    def model_cheats(self) -> bool:
        """A model that knows only the past and the context corrects IPS by 0 on average."""
        total, squares = self._corrections
        return not self.is_uncovered and bool(abs(total) > LEAK * math.sqrt(squares))

    def estimates(self, confidence: float, start: float, width: float) -> dict[str, Estimate]:
        """IPS, its self-normalized form and, with a model, the other two, in the user's units."""
        ips, snips = self._weighted.mean, self.self_normalized
        corners = _corners(0.0, self.heaviest, 1.0, typical=snips or 0.0)
        if self.is_uncovered:
            corners = np.vstack([corners, [(0, UNBOUNDED - 1), (UNBOUNDED, UNBOUNDED - 1)]])
        ends = _clipped(self._weighted.interval(corners, confidence), 0.0)
        # IPS alone depends on where 0 is, so it must be the mean of weight times the user's reward.
        values = {
            "ips": (ips + start / width * (self.mean_weight - 1), ends),
            "snips": (snips, ends),
        }
        if self._robust:
            # If all rewards are at one end, the model's first guesses would be the only scatter.
            if not self.is_uncovered and 1e-12 < (snips or 0) < 1 - 1e-12:
                corners[:, 0] -= self.direct * corners[:, 1]
                ends = _clipped(self._robust.interval(corners, confidence), 0.0)
            values |= {"dm": (self.direct, ends), "dr": (self._robust.mean, ends)}
        return {
            name: Estimate.around(value, *ends).scaled(width, start)
            for name, (value, ends) in values.items()
        }

    def cautions(self) -> list[str]:
        """Why the log cannot support a firm answer, if it cannot."""
        if self.unsupported:
            return [
                f"{100 * self.unsupported / self.rows:.3g}% of its choices are arms that the log "
                "never tried, or could not have tried then, so their reward may be anything. "
                "The intervals are wide."
            ]
        if abs(self.mean_weight - 1) > ROUNDED_WEIGHT and self._misfit > IMPLAUSIBLE:
            cause = "it makes choices that the log lacks, or " * (self.mean_weight < 1)
            return [
                f"its weights average {self.mean_weight:.3g} where they should average 1, so "
                f"{cause}the probabilities are wrong or rows are missing."
            ]
        if self.largest_weight > HEAVY_ROW * self.weight_sum:
            if self.effective_sample_size > 0.9 * self.rows:
                return [f"there are too few rows ({self.rows:,}). The intervals are wide."]
            return [
                f"a few rows carry the weight, so {self.rows:,} rows count as only "
                f"{self.effective_sample_size:,.0f}. The intervals are wide."
            ]
        return [] if self.weight_sum else ["it makes none of the logged choices."]

    @property
    def _misfit(self) -> float:
        return self._weighted.misfit(-1.0, self.heaviest - 1)


@compiled
def _weigh(weights: Floats, rewards: Floats) -> tuple[Floats, Floats, float, float, float]:
    """The scores and controls; and the weights' sum, sum of squares and maximum."""
    scores, controls = np.empty(len(weights)), np.empty(len(weights))
    total, squares, largest = 0.0, 0.0, 0.0
    for row in range(len(weights)):
        weight = weights[row]
        scores[row], controls[row] = weight * rewards[row], weight - 1.0
        total, squares, largest = total + weight, squares + weight * weight, max(largest, weight)
    return scores, controls, total, squares, largest


@compiled
def _correct(
    scores: Floats, weights: Floats, direct: Floats, played: Floats, typical: float
) -> tuple[float, float]:
    """Make scores doubly robust. Sum what that adds beyond a `typical` guess, and its squares."""
    total, squares = 0.0, 0.0
    for row in range(len(scores)):
        correction = direct[row] - weights[row] * played[row]
        scores[row] += correction
        correction += (weights[row] - 1.0) * typical
        total, squares = total + correction, squares + correction * correction
    return total, squares


def difference(
    paired: Scores, policy: Weighing, baseline: Weighing, confidence: float, is_robust: bool
) -> Estimate:
    """From the rows' differences in score and in weight, in which shared noise cancels."""
    if policy.is_uncovered or baseline.is_uncovered:
        first, second = (
            weighing.estimates(0.5 + confidence / 2, 0.0, 1.0)["snips"]
            for weighing in (policy, baseline)
        )
        return Estimate.around(paired.mean, first.low - second.high, first.high - second.low)
    corners = _corners(-baseline.heaviest, policy.heaviest, 0.0, policy.self_normalized or 0.0)
    if is_robust:
        predicted = (policy.direct + baseline.direct) / 2
        corners[:, 0] += policy.direct - baseline.direct - predicted * corners[:, 1]
    return Estimate.around(paired.mean, *_clipped(paired.interval(corners, confidence), -1.0))


def _corners(lightest: float, heaviest: float, mean_weight: float, typical: float) -> Floats:
    """The (score, control) of the extreme weights with the extreme rewards.

    Rewards are put twice as far from the `typical` one as they can be. Without that, n rows with no
    click would bound the rate at 1.9/n, where the exact binomial bound is 3.7/n.
    """
    rewards = (-typical, 2 - typical)
    return np.array([(w * r, w - mean_weight) for w in (lightest, heaviest) for r in rewards])


def _clipped(ends: tuple[float, float], floor: float) -> tuple[float, float]:
    low, high = np.clip(ends, floor, 1.0).tolist()
    return low, high

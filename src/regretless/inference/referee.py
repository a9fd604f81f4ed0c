"""The verdict as an object, fed one decision at a time."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats, Ints
from regretless.base.checks import finite, unknown, value_range, whole
from regretless.base.saving import Saveable
from regretless.files.logs.chances import sum_tolerance
from regretless.inference import audit, bets
from regretless.inference.ruling import ArmRecord, Verdict
from regretless.kernel import compiled

MOST_ARMS = 500


class Referee(Saveable):
    """Names a winner by a rule that stays valid however often you look.

    Feed it decisions in the order in which they were made. With probability at least 1 - `alpha`,
    every bound that it ever gives holds, so it never names a false winner. That is so even if
    the assignment adapts and the reward rates drift. The bounds are on the average difference
    between two arms over the decisions so far: they describe the past and are no forecast.

    If rewards come late, give every decision the same window, and feed it once that has closed.
    The state and the cost of a decision do not grow with the number of decisions.

    Args:
        arms: The arms' names, or their number.
        alpha: The chance of ever being wrong.
        reward_range: The lowest and highest possible reward.
        max_arms: The most arms that there will ever be, if you mean to add some.

    >>> referee = Referee(["a", "b"])
    >>> for arm, reward in [("a", 0), ("b", 1)] * 20:
    ...     referee.observe(arm, reward, [0.5, 0.5])
    >>> referee.verdict().winner
    'b'
    """

    def __init__(
        self,
        arms: int | Iterable[Hashable],
        alpha: float = 0.05,
        reward_range: tuple[float, float] = (0, 1),
        max_arms: int | None = None,
    ) -> None:
        if not isinstance(arms, Iterable) or isinstance(arms, str):
            arms = range(whole(arms, "arms", 2, MOST_ARMS))
        self.arms = [arm.item() if isinstance(arm, np.generic) else arm for arm in arms]
        count = whole(len(self.arms), "The number of arms in a verdict", 2, MOST_ARMS)
        if len(set(self.arms)) < count:
            raise ValueError(f"The arms must all have different names, not {self.arms}.")
        self.alpha = finite(alpha, "alpha")
        if not 0 < self.alpha < 1:
            raise ValueError(f"alpha must be above 0 and below 1, not {self.alpha:g}.")
        self.reward_range = value_range(reward_range)
        self.max_arms = count if max_arms is None else whole(max_arms, "max_arms", count)
        self.decisions = 0
        self._pairs = bets.new_pairs(count)
        self._tallies = np.zeros((count, bets.ARM_FIELDS))
        self._active = np.ones(count, dtype=np.bool_)
        self._audit = np.zeros((count, audit.GAMBLERS))
        self.contradiction: str | None = None

    def observe(
        self, arm: Hashable, reward: float, probabilities: ArrayLike | Mapping[Any, float]
    ) -> None:
        """Count one decision: the arm played, its reward, and every arm's chance at that moment.

        `probabilities` is in the order of `arms`, or is a mapping in which an absent arm has 0.
        """
        if isinstance(probabilities, Mapping):
            by_arm, probabilities = probabilities, np.zeros(len(self.arms))
            for name, chance in by_arm.items():
                probabilities[self._index(name)] = finite(chance, "A probability")
        self.observe_many([self._index(arm)], [finite(reward, "reward")], [probabilities])  # type: ignore[arg-type]

    def observe_many(
        self,
        arm_indices: ArrayLike,
        rewards: ArrayLike,
        probabilities: ArrayLike,
        place: Callable[[int], str] | None = None,
    ) -> None:
        """Count many decisions, exactly as `observe` would one by one. A bad one refuses them all.

        Args:
            arm_indices: The position in `arms` of each arm played.
            rewards: The reward of each decision.
            probabilities: A row for each decision, and a column for each arm.
            place: Names a decision in messages, given its index in this batch.
        """
        place = place or (lambda row: f"decision {self.decisions + row + 1:,}")
        played, earned, chances = self._checked(arm_indices, rewards, probabilities, place)
        if self.contradiction is None:
            row, arm, too_often = audit.first_contradiction(
                self._audit, self.max_arms, self.decisions, played, chances
            )
            if row >= 0:
                self.contradiction = (
                    f"By {place(row)}, arm {self.arms[arm]} was played far "
                    f"{'more' if too_often else 'less'} often than its probabilities allow"
                )
        low, high = self.reward_range
        state = (self._pairs, self._tallies, self._active, self._level, self.decisions)
        bets.settle(*state, played, (earned - low) / (high - low), chances)
        self.decisions += len(played)

    def add_arm(self, arm: Hashable) -> None:
        """Add an arm, last in order. It is compared with the others from now on."""
        if arm in self.arms:
            raise ValueError(f"There is already an arm {arm!r}.")
        count = len(self.arms)
        if count == min(self.max_arms, MOST_ARMS):
            raise ValueError(
                f"Cannot add {arm!r}: this verdict allows {count} arms. Its guarantee needs "
                "the most arms that there will ever be, so set max_arms at the start."
            )
        pairs = bets.new_pairs(count + 1)
        pairs[:count, :count] = self._pairs
        self._pairs = pairs
        self._tallies = np.pad(self._tallies, ((0, 1), (0, 0)))
        self._audit = np.pad(self._audit, ((0, 1), (0, 0)))
        self._active = np.append(self._active, True)
        self.arms.append(arm)

    def retire(self, arm: Hashable) -> None:
        """Take an arm out of the contest: it cannot win, and a winner need not beat it.

        It keeps its column in `probabilities`. Being left alone is no win: the last active arm
        wins only on the evidence that it beat every retired one.
        """
        self._active[self._index(arm)] = False
        winner = bets.current_winner(self._pairs, self._active, self._level)
        if winner >= 0 and not self._tallies[winner, bets.WON_AT]:
            self._tallies[winner, bets.WON_AT] = self.decisions

    def first_win(self) -> tuple[int, int] | None:
        """The decision at which a winner could first be declared, and that arm's index."""
        won_at = self._tallies[:, bets.WON_AT].tolist()
        return min(((int(at), index) for index, at in enumerate(won_at) if at), default=None)

    def lower_bounds(self) -> Floats:
        """At [i, j], the least by which arm i has led arm j, in units of reward."""
        low, high = self.reward_range
        return bets.lower_bounds(self._pairs, self._level) * (high - low)

    def verdict(self) -> Verdict:
        """The winner, if there is one yet, and the bounds on every pair. This changes nothing."""
        low, high = self.reward_range
        winner = bets.current_winner(self._pairs.copy(), self._active, self._level)
        counts = self._pairs[:, :, bets.COUNT]
        return Verdict(
            records=[
                ArmRecord(
                    arm=arm,
                    decisions=int(pulls),
                    mean_reward=low + (high - low) * total / pulls if pulls else None,
                    retired=not active,
                    won_at=int(won_at) or None,
                )
                for arm, (pulls, total, won_at), active in zip(
                    self.arms, self._tallies.tolist(), self._active, strict=True
                )
            ],
            winner_index=None if winner < 0 or self.contradiction else winner,
            counts=counts.astype(np.int64),
            leads=self._pairs[:, :, bets.SCORE_SUM] / np.maximum(counts, 1) * (high - low),
            lower=self.lower_bounds(),
            alpha=self.alpha,
            reward_range=self.reward_range,
            contradiction=self.contradiction,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Compiled code checks no bounds, so the saved arrays must fit the saved arms."""
        Referee.__init__(
            self, *(state[key] for key in ("arms", "alpha", "reward_range", "max_arms"))
        )
        for name, fresh in vars(self).items():
            if isinstance(fresh, np.ndarray) and np.shape(state[name]) != fresh.shape:
                raise ValueError("This saved referee is damaged: its state does not fit its arms.")
        vars(self).update(state)

    def __repr__(self) -> str:
        return f"<Referee of {len(self.arms)} arms after {self.decisions:,} decisions>"

    @property
    def _level(self) -> float:
        return math.log(self.max_arms * (self.max_arms - 1) / self.alpha)

    def _index(self, arm: Hashable) -> int:
        if arm not in self.arms:
            raise unknown("arm", arm, self.arms)
        return self.arms.index(arm)

    def _checked(
        self,
        arm_indices: ArrayLike,
        rewards: ArrayLike,
        probabilities: ArrayLike,
        place: Callable[[int], str],
    ) -> tuple[Ints, Floats, Floats]:
        indices, count = np.asarray(arm_indices), len(self.arms)
        if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
            raise ValueError("arm_indices must be a list of whole numbers, positions in arms.")
        played = np.ascontiguousarray(indices, dtype=np.int64)
        try:
            earned = np.ascontiguousarray(rewards, dtype=np.float64)
            chances = np.ascontiguousarray(probabilities, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Rewards and probabilities must be numbers: {error}") from None
        if not (played.size or chances.size):
            chances = np.empty((0, count))
        if earned.shape != played.shape or chances.shape != (len(played), count):
            raise ValueError(
                f"Each decision needs one reward and {count} probabilities, one for each arm. "
                f"There are {len(played):,} decisions, rewards of shape {earned.shape} "
                f"and probabilities of shape {chances.shape}."
            )
        low, high = self.reward_range
        row = _first_fault(played, earned, chances, low, high, sum_tolerance(count))
        if row < 0:
            return played, earned, chances
        if not 0 <= played[row] < count:
            fault = f"the arm index {played[row]} is not from 0 to {count - 1}"
        elif not low <= earned[row] <= high:
            fault = f"the reward {earned[row]:g} is outside the reward range {low:g} to {high:g}"
        elif chances[row, played[row]] == 0:
            fault = f"arm {self.arms[played[row]]} was played, but its probability is 0"
        else:
            fault = f"the probabilities {chances[row].tolist()} must be from 0 to 1 and sum to 1"
        raise ValueError(f"At {place(row)}, {fault}.")


@compiled
def _first_fault(
    played: Ints, rewards: Floats, probabilities: Floats, low: float, high: float, slack: float
) -> int:
    arms = probabilities.shape[1]
    for row in range(len(played)):
        if not (0 <= played[row] < arms and low <= rewards[row] <= high):
            return row
        total = 0.0
        for arm in range(arms):
            total += probabilities[row, arm] if 0 <= probabilities[row, arm] <= 1 else math.inf
        if abs(total - 1.0) > slack or probabilities[row, played[row]] < 1e-300:
            return row
    return -1

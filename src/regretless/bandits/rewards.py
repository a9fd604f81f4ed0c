"""The edge between users' rewards and the kernels' losses."""

from typing import Any

from regretless.base.checks import finite, value_range

LARGEST_UNBOUNDED = 1e100  # sums and squares of larger rewards could overflow


class RewardRange:
    """A declared range of rewards, or none.

    A reward's loss runs from 1 at the bottom of the range to 0 at its top. With no range it is
    1 - reward.
    """

    __slots__ = ("bounded", "high", "low", "offset", "top", "width")

    def __init__(self, ends: Any) -> None:
        self.bounded = ends is not None
        if self.bounded:
            self.low, self.high = value_range(ends)
            self.offset, self.top, self.width = self.low, self.high, self.high - self.low
        else:
            self.low, self.high = -LARGEST_UNBOUNDED, LARGEST_UNBOUNDED
            self.offset, self.top, self.width = 0.0, 1.0, 1.0

    @property
    def ends(self) -> tuple[float, float] | None:
        return (self.low, self.high) if self.bounded else None

    def checked(self, value: Any, name: str = "reward") -> float:
        if not self.low <= (number := finite(value, name)) <= self.high:
            advice = " Rescale it, or declare a wider reward_range." if self.bounded else ""
            span = f"({self.low:g}, {self.high:g})"
            raise ValueError(f"{name} {number!r} is outside the range {span}.{advice}")
        return number

    def loss_of_reward(self, reward: Any) -> float:
        if type(reward) not in (float, int, bool) or not self.low <= reward <= self.high:
            reward = self.checked(reward)
        loss: float = (self.top - reward) / self.width
        return loss

    def loss_of_loss(self, loss: Any) -> float:
        """A user's loss lies in the same range as rewards do, with the low end best."""
        number = self.checked(loss, "loss")
        return (number - self.offset) / self.width

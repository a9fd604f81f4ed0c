"""A record over time that stays the same size however long an experiment runs."""

from typing import Any

from regretless.base.saving import Saveable

MOST_POINTS = 64


class ThinnedHistory(Saveable):
    """A point at every `stride` decisions. The stride doubles whenever there are too many."""

    def __init__(self) -> None:
        self.stride = 8
        self.points: list[dict[str, Any]] = []

    def make_room(self, decisions: int) -> None:
        while decisions > self.stride * MOST_POINTS:
            self.stride *= 2
            self.points = [point for point in self.points if point["decisions"] % self.stride == 0]

    def ending_with(self, last: dict[str, Any]) -> list[dict[str, Any]]:
        is_new = last["decisions"] % self.stride
        return [*self.points, last] if is_new else list(self.points)

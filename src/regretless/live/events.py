"""The rows of an experiment's log. Their fields and kinds are part of the stored format."""

import re
from typing import NamedTuple

DECISION = "decision"
REWARD = "reward"  # a reward or correction within its window
LATE = "late"  # one that missed it
ADD, PAUSE, RESUME, RETIRE = "add", "pause", "resume", "retire"
TICK = "tick"  # moves the log's clock on, which closes windows
MOVED = "moved"  # the experiment lives in another store from here on

DECISION_ID = re.compile(r"d([1-9][0-9]{0,17})-([0-9a-f]{8})")


class Event(NamedTuple):
    """One step of an experiment. A reward repeats its decision's record, so it replays alone."""

    step: int  # from 1, with no gaps
    kind: str
    time: float  # Unix seconds; it never falls from one step to the next
    token: int  # random, so that a step of another experiment or a restored backup differs
    arm: int = -1  # its position among all the arms that there have been
    round: int = 0  # the decision's number, from 1
    probability: float = 0.0
    note: float = 0.0  # the algorithm's own
    allowed: bytes = b""  # 1 or 0 for each arm
    distribution: bytes = b""  # a little-endian double for each arm
    context: str | None = None  # JSON
    key: str | None = None
    decision: int | None = None  # the step that a reward answers
    reward: float | None = None
    replaces: float | None = None  # the reward that a correction replaces
    name: str | None = None  # a new arm's name, as JSON

    @property
    def id(self) -> str:
        return decision_id(self.step, self.token)


def decision_id(step: int, token: int) -> str:
    return f"d{step}-{token:08x}"

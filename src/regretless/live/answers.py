"""What `choose` and `reward` give back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regretless.base.arrays import Floats
from regretless.live.plan import Arm


@dataclass(slots=True)
class Assignment:
    """One decision of an experiment. It is on disk by the time you hold it.

    Attributes:
        id: Names this decision when you send its reward.
        arm: What to show.
        probability: The chance with which that arm was drawn.
        repeated: Whether the key had this decision already.
        available: False if the key's arm has since been paused or retired, or is not among this
            call's `allowed`. A key keeps its arm; whether to show it is then up to you.
    """

    id: str
    arm: Arm
    probability: float
    repeated: bool
    available: bool
    _distribution: bytes = field(repr=False)

    @property
    def probabilities(self) -> Floats:
        """The chance that each arm had, in the order of `Experiment.arms`."""
        return np.frombuffer(self._distribution, "<f8").copy()

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "arm": self.arm,
            "probability": self.probability,
            "repeated": self.repeated,
            "available": self.available,
        }


@dataclass(slots=True)
class Receipt:
    """The answer to a reward. The reward is on disk by the time you hold it.

    Attributes:
        id: The decision's id.
        reward: The value that was sent.
        counted: False if it missed the reward window. It is then kept in the log, and neither
            the learner nor the verdict uses it.
        repeated: Whether this reward had been sent before, so that nothing changed.
    """

    id: str
    reward: float
    counted: bool
    repeated: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "reward": self.reward,
            "counted": self.counted,
            "repeated": self.repeated,
        }

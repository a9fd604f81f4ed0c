"""What an expert algorithm provides, and what it is told.

Its settings derive from `ExpertAlgorithm`. Its state is a `NamedTuple`, which `start` returns:

`weigh(round, weights)`
    Fill `weights` with a distribution over the experts who are awake. Nothing else may change,
    except fields named `scratch`, which are not saved.
`learn(round, losses, own)`
    Take every expert's loss, and the learner's `own`. A sleeper's loss equals `own`.
`admit(known)` (optional, plain Python)
    Called when experts are added after the first `known`. They are otherwise as `start` left them.

The first two are compiled, for one run and for many at once; see `regretless.kernel`.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from regretless.base.arrays import Floats
from regretless.base.settings import Settings
from regretless.kernel import entry, kernel, where

MOST_EXPERTS = 1_000_000
TINY = 1e-300  # keeps a sum of squares that has underflowed from being divided by


class Contest(NamedTuple):
    """What is known before the first round."""

    experts: int
    horizon: int | None = None
    switches: int = 0  # how often the sequence that regret is measured against may change experts


class Round(NamedTuple):
    """One round, as an algorithm sees it. Masks hold 1 or 0 for each expert; None means all."""

    number: int  # from 1
    experts: int  # how many have been awake in this round or before
    awake: Floats | None
    present: Floats | None  # those experts; only `learn` is told


class ExpertAlgorithm(Settings, ABC):
    """The settings of an expert algorithm, for `Experts`, `Combiner`, `combine` or `simulate`."""

    bounds_switches: ClassVar[bool] = False
    """Whether `bound` takes the contest's `switches` into account."""

    @abstractmethod
    def start(self, contest: Contest) -> Any:
        """The state before the first round."""

    def bound(self, contest: Contest, rounds: int) -> float | None:
        """A proved bound on regret after `rounds` with losses in [0, 1], or None."""
        return None

    @property
    def is_scale_free(self) -> bool:
        """Whether multiplying all losses by one positive number leaves the weights the same."""
        return False

    @property
    def assumes_unit_losses(self) -> bool:
        """Whether it tunes itself for losses in [0, 1]."""
        return False


@kernel
def normalize(weights: Floats, awake: Floats | None) -> None:
    """Scale the weights of those `awake` to sum to 1, equal if all are 0, and zero the others."""
    total = count = 0.0
    for i in range(len(weights)):
        weights[i] *= entry(awake, i, 1.0)
        total += weights[i]
        count += entry(awake, i, 1.0)
    has_weight = total > TINY
    share = 1.0 / where(has_weight, total, count)
    for i in range(len(weights)):
        weights[i] = share * where(has_weight, weights[i], entry(awake, i, 1.0))

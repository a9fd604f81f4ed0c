"""What a bandit algorithm provides, and what it is told.

An algorithm has two parts. Its settings derive from `Algorithm`, and never change. Its state is a
`NamedTuple` of numbers and arrays, which `Algorithm.start` returns, with these methods:

`choose(turn) -> Decision`
    Called once a round. It may keep caches, but must not assume that its choice is played:
    forced exploration and replay may play another arm.
`learn(turn, decision, loss)`
    Called at most once for each decision, perhaps late and out of order, with that decision's own
    turn. A loss is 1 - reward, and lies in [0, 1] if the problem is bounded.
`revise(turn, decision, old_loss, loss)` (optional)
    Replace a loss that was already learned. Live experiments need it.
`inherit(old, kept, round)` (optional, plain Python)
    Called on a fresh state when the arms change. Its first arms are `old`'s arms numbered `kept`,
    and any others are new. `round` is the next one.

The first three are compiled, for one run and for many at once; see `regretless.kernel`.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from regretless.base.arrays import Floats
from regretless.base.settings import Settings
from regretless.kernel import any_of, entry, kernel, normal, uniform, where

if TYPE_CHECKING:
    from numpy.random import Generator

DRAWS_IN_A_ROUND = 2**24 + 1  # odd, so that each purpose's draws step through all 64 bits
MOST_ARMS = 100_000
MOST_ROUNDS = 10**11
FALSE_PROBABILITY = (
    "The algorithm gave its choice a probability outside (0, 1]. If it uses sample, the weights "
    "must be finite, none below 0 and not all 0; if it uses best, no score may be NaN."
)


@dataclass(frozen=True)
class Problem:
    """What an algorithm knows before the first round.

    Attributes:
        arms: how many there are.
        horizon: the number of rounds, if known.
        bounded: whether losses lie in [0, 1].
        scale: the width of the user's reward range, by which rewards were divided.
        offset: the bottom of that range, which was first taken off them.
        context: the shape of each round's context, if there is one.
        resumed: whether the first state is about to be filled from an earlier one, whose arms may
            not be those that the run began with.
        gaps: in a simulation of steady arms, how far each mean falls below the best.
        sigma: in a simulation of unbounded rewards, their standard deviation, if it is known.
        weight_norm: in a simulation whose means are linear in features of length at most 1, the
            length of all the weights together.
        delay: in a simulation, the mean number of rounds that feedback waits.
        switches: in a simulation, how often the sequence that regret is measured against may
            change arms.
        against_experts: in a simulation, whether regret is measured against the context's rows,
            as advice.
    """

    arms: int
    horizon: int | None = None
    bounded: bool = True
    scale: float = 1.0
    context: tuple[int, ...] | None = None
    gaps: Floats | None = None
    sigma: float | None = None
    delay: float = 0.0
    switches: int = 0
    offset: float = 0.0
    resumed: bool = False
    weight_norm: float | None = None
    against_experts: bool = False

    def noise(self, sigma: float | None = None) -> float:
        """The sub-Gaussian scale of losses: `sigma`, in the user's units, or else what is known."""
        if sigma is not None:
            return sigma / self.scale
        return 0.5 if self.bounded else self.sigma or 1.0

    def noise_is_within(self, sigma: float | None) -> bool:
        """Whether rewards are known to be no noisier than an algorithm given `sigma` assumes."""
        return (self.bounded or self.sigma is not None) and self.noise(sigma) >= self.noise()

    def required_horizon(self, algorithm: "Algorithm") -> int:
        if self.horizon is None:
            raise ValueError(f"{algorithm.name} must know the number of rounds. Give a horizon.")
        return self.horizon


class Decision(NamedTuple):
    """The record of one choice. `Turn.decide` makes it."""

    arm: int
    probability: float  # NaN if it is integrated on demand
    note: float  # whatever else `learn` needs from that moment, the same whichever arm is played


class Turn(NamedTuple):
    """One round, as an algorithm sees it. What a caller does not use compiles away.

    The round and the three flags are the same in all runs, so `if` may test them.
    """

    round: int  # from 1
    key: int
    restricted: bool  # whether some arm may be disallowed
    allowed: Floats | None
    waiting: bool  # whether earlier decisions may be open
    open: Floats | None
    reporting: bool  # whether the whole distribution is wanted
    distribution: Floats | None
    context: Any

    def uniform(self, number: int) -> float:
        """This round's draw `number`, strictly between 0 and 1. Asking again gives the same."""
        return uniform(self.key, self.round * DRAWS_IN_A_ROUND + number)

    def normal(self, number: int) -> float:
        """This round's draw `number`, as a standard normal."""
        return normal(self.key, self.round * DRAWS_IN_A_ROUND + number)

    def allows(self, arm: int) -> bool:
        return entry(self.allowed, arm, 1.0) > 0

    def unanswered(self, arm: int) -> float:
        """How many earlier decisions for `arm` still wait for their loss."""
        return entry(self.open, arm, 0.0)

    def report(self, arm: int, probability: float) -> None:
        """While `reporting`, give `arm`'s probability. Arms left out have 0."""
        _store(self.distribution, arm, probability)

    def decide(self, arm: int, probability: float = math.nan, note: float = 0.0) -> Decision:
        # Giving each field the key's width lets every branch of `choose` return one type.
        always = self.key == self.key
        return Decision(
            where(always, arm, 0), where(always, probability, 0.0), where(always, note, 0.0)
        )


@kernel
def plain_turn(round: int, key: int, context: Any = None) -> Turn:
    """A turn with every arm allowed, no open decisions, and no one asking for probabilities."""
    return Turn(round, key, False, None, False, None, False, None, context)


@kernel
def check_decision(decision: Decision, arms: int) -> None:
    if any_of((decision.arm < 0) | (decision.arm >= arms)):
        raise ValueError("The algorithm chose an arm that does not exist. Arms count from 0.")
    if any_of((decision.probability <= 0) | (decision.probability > 1)):
        raise ValueError(FALSE_PROBABILITY)


@kernel
def _store(optional: Floats | None, index: int, value: float) -> None:
    if optional is not None:
        optional[index] = value


class Algorithm(Settings, ABC):
    """The settings of a bandit algorithm. Fields declared on a subclass are its arguments."""

    accepts_unbounded: ClassVar[bool] = False
    """Whether rewards may have no range."""

    sees_all_losses: ClassVar[bool] = False
    """Whether `learn` gets an array of every arm's loss. Only a simulation can give that."""

    bound_covers: ClassVar[frozenset[str]] = frozenset()
    """Which of "delay", "switches", "reactions", "contexts" and "experts" `bound` allows for."""

    @abstractmethod
    def start(self, problem: Problem) -> Any:
        """The state before the first round."""

    def bound(self, problem: Problem, rounds: int) -> float | None:
        """A proved bound on mean regret after `rounds` of `problem`, or None if none applies."""
        return None

    def notes(self, problem: Problem) -> list[str]:
        """What the user should be told about running on `problem`."""
        return []

    def example_context(self, arms: int, rng: "Generator") -> Any:
        """A random context for `check` to try it with, if it uses contexts."""
        return None

    def integrate(self, state: Any, turn: Turn) -> Floats:
        """Every arm's probability, for an algorithm whose `choose` does not work them out."""
        raise ValueError(
            f"{self.name} does not give its probabilities. Call turn.report in its choose method."
        )

    @property
    def integrates(self) -> bool:
        return type(self).integrate is not Algorithm.integrate


def started(algorithm: Algorithm, problem: Problem) -> Any:
    """`algorithm`'s first state, if it suits `problem`."""
    if not problem.bounded and not algorithm.accepts_unbounded:
        raise ValueError(
            f"{algorithm.name} needs rewards in a known range, and these have none. "
            "Give a range, or use an algorithm for unbounded rewards, such as ucb1 or thompson."
        )
    for method in ("choose", "learn", "revise"):
        if hasattr(algorithm, method):
            raise ValueError(
                f"{algorithm.name} defines {method} on its settings, where it would never run. "
                "Define it on the state that start returns."
            )
    state = algorithm.start(problem)
    for method in ("choose", "learn"):
        if not hasattr(state, method):
            raise ValueError(
                f"The start method of {algorithm.name} must return a state with choose and learn, "
                f"and {state!r:.60} has no {method}."
            )
    return state

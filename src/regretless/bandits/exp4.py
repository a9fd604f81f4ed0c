"""EXP4: exponential weights over experts who each advise a distribution over the arms."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless.bandits.contexts import Contextual
from regretless.bandits.contract import Decision, Problem, Turn
from regretless.bandits.selection import sample
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import positive
from regretless.convex.simplex import softmax
from regretless.kernel import any_of, fma, kernel, minimum, where

if TYPE_CHECKING:
    from numpy.random import Generator

TOLERANCE = 1e-6  # of an advice's sum; single precision passes


class Exp4(Contextual):
    """EXP4 in loss form (Auer, Cesa-Bianchi, Freund and Schapire 2002).

    The context is the advice: a row for each expert, which is a distribution over the arms.

    Rule: weight expert k by exp(-rate L_k), and draw an arm a from the weighted advice p. For a
    loss l, L_k grows by l times k's advice for a, over p_a.

    Guarantee: with M experts, n arms and T rounds, mean regret against the best expert is at most
    ln(M) / rate + rate n T / 2, whatever the losses. That is sqrt(2 n T ln M) at the rate tuned to
    the horizon, and 2 sqrt(n T ln M) with no horizon. `simulate` shows it with
    `regret="experts"`.

    Args:
        rate: the step size. By default it is tuned to the horizon, or falls if there is none.
    """

    rate: float | None = None

    arm_axis = 1
    bound_covers = frozenset({"experts"})

    def __post_init__(self) -> None:
        if self.rate is not None:
            positive(self.rate, "rate")

    def example_context(self, arms: int, rng: "Generator") -> Any:
        return rng.dirichlet(np.ones(arms), 3)

    def start(self, problem: Problem) -> "Panel":
        if len(shape := self.context_shape(problem)) != 2:
            raise ValueError(
                f"{self.name} takes advice as its context: a row for each expert, with a "
                "probability for each arm."
            )
        experts, arms = shape
        rate = math.sqrt(math.log(experts) / arms)
        if problem.horizon:
            rate *= math.sqrt(2 / problem.horizon)
        decays = self.rate is None and not problem.horizon
        arrays = np.zeros(experts), np.zeros(experts), np.zeros(arms)
        return Panel(float(self.rate or rate), decays, *arrays)

    def bound(self, problem: Problem, rounds: int) -> float | None:
        if not problem.against_experts:
            return None
        panel = self.start(problem)
        rate, choices = panel.first_rate, math.log(len(panel.losses))
        if panel.decays:
            return 2 * math.sqrt(problem.arms * rounds * choices)
        return (choices and choices / rate) + rate * problem.arms * rounds / 2


@kernel
def check_advice(advice: Floats) -> None:
    for expert in range(advice.shape[0]):
        total, least = 0.0, 0.0
        for arm in range(advice.shape[1]):
            total, least = total + advice[expert, arm], minimum(advice[expert, arm], least)
        if any_of((least < 0) | (abs(total - 1.0) > TOLERANCE)):
            raise ValueError(
                "An expert's advice is not a distribution. Each row of the context must hold "
                "probabilities, none below 0, that sum to 1."
            )


class Panel(NamedTuple):
    first_rate: float
    decays: bool
    losses: Floats  # by expert
    trust: Floats
    weights: Floats  # by arm

    def choose(self, turn: Turn) -> Decision:
        check_advice(turn.context)
        rate = self.first_rate / math.sqrt(turn.round) if self.decays else self.first_rate
        softmax(self.losses, rate, self.trust)
        total = 0.0
        for arm in range(len(self.weights)):
            weight = 0.0
            for expert in range(len(self.trust)):
                weight = fma(self.trust[expert], turn.context[expert, arm], weight)
            self.weights[arm] = weight
            total += where(turn.allows(arm), weight, 0.0)
        if any_of(total < 1e-200):  # no trusted expert advises an allowed arm
            for arm in range(len(self.weights)):
                self.weights[arm] = where(total < 1e-200, 1.0, self.weights[arm])
        return sample(turn, self.weights)

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        estimate = loss / decision.probability
        for expert in range(len(self.losses)):
            self.losses[expert] += turn.context[expert, decision.arm] * estimate
            if turn.restricted:  # advice for a disallowed arm is charged the loss that was seen
                for arm in range(len(self.weights)):
                    absent = where(turn.allows(arm), 0.0, turn.context[expert, arm])
                    self.losses[expert] += absent * loss

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.learn(turn, decision, loss - old_loss)

    def inherit(self, old: "Panel", kept: Ints, round: int) -> None:
        self.losses[:] = old.losses

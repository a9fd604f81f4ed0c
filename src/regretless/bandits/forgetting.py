"""What the UCB rules that forget have in common."""

from regretless.bandits.contract import MOST_ROUNDS, Algorithm, Problem
from regretless.base.checks import whole

EXPLORATION = 0.6  # the proofs need more than 1/2


def check_switches(switches: int | None, name: str, memory: float | None) -> None:
    """`switches` only serves to tune the setting `name`, whose value is `memory`."""
    if switches is not None:
        whole(switches, "switches", high=MOST_ROUNDS)
        if memory is not None:
            raise ValueError(f"Give {name} or switches, not both: switches only sets the {name}.")


def rounds_for_a_switch(algorithm: Algorithm, switches: int | None, problem: Problem) -> float:
    return max(problem.required_horizon(algorithm) / (switches or problem.switches or 1), 1.0)

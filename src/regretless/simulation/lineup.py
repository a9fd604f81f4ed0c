"""The algorithms that `simulate` compares when it is given none."""

from regretless.bandits.contract import Algorithm
from regretless.bandits.exp3 import Exp3
from regretless.bandits.tsallis_inf import TsallisInf
from regretless.bandits.uniform import Uniform
from regretless.simulation.environment import Environment
from regretless.simulation.job import Rules


def usual_lineup(environment: Environment, rules: Rules) -> tuple[list[Algorithm], list[str]]:
    """The algorithms, and notes on any that were left out."""
    return [Exp3(), TsallisInf(), Uniform()], []

"""The algorithm that runs when the user names none."""

from regretless.bandits.contract import Algorithm
from regretless.bandits.tsallis_inf import TsallisInf


def default_algorithm() -> Algorithm:
    return TsallisInf()

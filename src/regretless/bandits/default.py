"""The algorithm that runs when the user names none."""

from regretless.bandits.adaptive import Adaptive
from regretless.bandits.contract import Algorithm


def default_algorithm() -> Algorithm:
    return Adaptive()

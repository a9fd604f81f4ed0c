"""The setting `sigma`: the rewards' sub-Gaussian scale, in the user's units."""

from regretless.bandits.contract import Problem
from regretless.bandits.rewards import LARGEST_UNBOUNDED
from regretless.base.arrays import Floats
from regretless.base.checks import positive, within


def check_sigma(sigma: float | None) -> None:
    if sigma is not None:
        within(positive(sigma, "sigma"), "sigma", 0, LARGEST_UNBOUNDED)


def covered_gaps(problem: Problem, sigma: float | None) -> Floats | None:
    """The positive gaps, if the arms are steady and known to be no noisier than `sigma`."""
    if problem.gaps is None or not problem.noise_is_within(sigma):
        return None
    return problem.gaps[problem.gaps > 0]

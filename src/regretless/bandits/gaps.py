"""When a bound in terms of gaps applies."""

from regretless.bandits.contract import Problem
from regretless.base.arrays import Floats


def covered_gaps(problem: Problem, sigma: float | None) -> Floats | None:
    """The positive gaps, if the arms are steady and known to be no noisier than `sigma`."""
    if problem.gaps is None or problem.noise(sigma) < problem.noise():
        return None
    return problem.gaps[problem.gaps > 0]

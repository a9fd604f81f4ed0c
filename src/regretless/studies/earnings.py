"""What each algorithm earns over a file of tests."""

from typing import NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.studies.findings import Finding


class Earnings(NamedTuple):
    """Successes are expected ones: each arm's pulls times its rate."""

    successes: Floats  # by contender
    even: float  # those of an even split
    best: float  # those of the best arm of each test
    rounds: int
    wins: Floats  # by contender: the share of tests in which it earns the most
    shares: Floats  # by contender and test: how far it gets from the even split to the best arm

    def lift(self, contender: int) -> float | None:
        return float(self.successes[contender] / self.even - 1) if self.even else None


def earnings(finding: Finding) -> Earnings:
    rows = []
    for results in finding.results.values():
        means, rounds = results[0].job.environment.means, results[0].job.rules.rounds
        assert means is not None
        earned = np.array([result.pulls for result in results]) @ means
        rates = means.tolist()
        rows.append([rounds, rounds * sum(rates) / len(rates), rounds * max(rates), *earned])
    table = np.array(rows).T
    (traffic, even, best), successes = table[:3], table[3:]
    leads = np.isclose(successes, successes.max(axis=0), rtol=1e-12)
    matters = ~np.isclose(best, even, rtol=1e-12)
    return Earnings(
        successes.sum(axis=1),
        float(even.sum()),
        float(best.sum()),
        int(traffic.sum()),
        (leads / leads.sum(axis=0)).mean(axis=1),
        (successes - even)[:, matters] / (best - even)[matters],
    )

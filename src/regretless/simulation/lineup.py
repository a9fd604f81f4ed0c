"""The algorithms that `simulate` compares when it is given none."""

from regretless.bandits.contract import Algorithm
from regretless.bandits.exp3 import Exp3
from regretless.bandits.exp4 import Exp4
from regretless.bandits.explore_then_commit import ExploreThenCommit
from regretless.bandits.lin_ucb import LinUcb
from regretless.bandits.square_cb import SquareCb
from regretless.bandits.thompson import Thompson
from regretless.bandits.tsallis_inf import TsallisInf
from regretless.bandits.ucb1 import Ucb1
from regretless.bandits.uniform import Uniform
from regretless.simulation.environment import Environment
from regretless.simulation.job import Job, Rules


def usual_lineup(environment: Environment, rules: Rules) -> tuple[list[Algorithm], list[str]]:
    """The algorithms, and notes on any that were left out."""
    if rules.regret == "experts":
        return [Exp4(), Exp3(), Uniform()], []
    if environment.context:
        return [LinUcb(), SquareCb(), Thompson(), Uniform()], []
    algorithms: list[Algorithm] = [Exp3(), TsallisInf(), Thompson(), Uniform()]
    notes = []
    if not environment.bounded:
        algorithms[:2] = [Ucb1()]
        notes.append("exp3 and tsallis-inf need bounded rewards, so ucb1 takes their place.")
    committer = ExploreThenCommit()
    problem = Job(committer, environment, rules).problem
    if problem.gaps is not None and problem.gaps.any():
        if committer.commits(problem):
            algorithms.append(committer)
        else:
            notes.append(
                f"explore-then-commit is left out: {rules.rounds:,} rounds are too few for it to "
                "commit at these gaps."
            )
    return algorithms, notes

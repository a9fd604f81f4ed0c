"""Epsilon-greedy: follow the leader, and now and then explore."""

from typing import NamedTuple

from regretless.bandits.contract import Algorithm, Decision, Problem, Turn
from regretless.bandits.index import IndexState, index_state, is_plain
from regretless.bandits.leaders import Lead, leader
from regretless.base.arrays import Ints
from regretless.base.checks import within
from regretless.kernel import truncate, where


class EpsilonGreedy(Algorithm):
    """Play the arm with the best mean, but with probability `epsilon` any arm at random.

    Rule: each of the n allowed arms has the probability epsilon / n, and those with the best mean
    share the rest. An untried arm counts as the best.

    Guarantee: none. It never stops exploring, so regret grows in proportion to the rounds.

    Reference: Sutton and Barto 2018, Reinforcement Learning, section 2.2.
    """

    epsilon: float = 0.1

    accepts_unbounded = True

    def __post_init__(self) -> None:
        within(self.epsilon, "epsilon", 0, 1)

    def start(self, problem: Problem) -> "GreedyState":
        return GreedyState(float(self.epsilon), index_state(Mean(), problem.arms))


class Mean(NamedTuple):
    slope: float = 0.0  # no bonus

    def line(self, pulls: float, mean_loss: float) -> tuple[float, float]:
        return -mean_loss, self.slope


class GreedyState(NamedTuple):
    epsilon: float
    means: IndexState

    def choose(self, turn: Turn) -> Decision:
        scores, explores = self.means.scores, turn.uniform(1) < self.epsilon
        if is_plain(turn):
            lead, _ = self.means.board.highest(turn, 0.0)
            arm = where(explores, truncate(turn.uniform(2) * len(scores)), lead.arm)
            score = self.means.board.lines.at(arm, 0.0)
            return turn.decide(arm, self._probability(score, lead, len(scores)))
        self.means.score_all(turn, 0.0, 1.0)
        lead, allowed = leader(turn, scores), 0
        for i in range(len(scores)):
            allowed += where(turn.allows(i), 1, 0)
        left, arm = truncate(turn.uniform(2) * allowed), lead.arm
        for i in range(len(scores)):
            arm = where(explores & (left >= 0), i, arm)
            left -= where(turn.allows(i), 1, 0)
            if turn.reporting:
                probability = self._probability(scores[i], lead, allowed)
                turn.report(i, where(turn.allows(i), probability, 0.0))
        return turn.decide(arm, self._probability(scores[arm], lead, allowed))

    def _probability(self, score: float, lead: Lead, allowed: int) -> float:
        return self.epsilon / allowed + where(
            score == lead.top, (1 - self.epsilon) / lead.ties, 0.0
        )

    def learn(self, turn: Turn, decision: Decision, loss: float) -> None:
        self.means.learn(turn, decision, loss)

    def revise(self, turn: Turn, decision: Decision, old_loss: float, loss: float) -> None:
        self.means.revise(turn, decision, old_loss, loss)

    def inherit(self, old: "GreedyState", kept: Ints, round: int) -> None:
        self.means.inherit(old.means, kept, round)

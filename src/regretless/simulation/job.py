"""One algorithm on one environment, and the pieces that its runs are cut into."""

import dataclasses
import functools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contract import MOST_ROUNDS, Algorithm, Problem, started
from regretless.bandits.modes import fastest
from regretless.base.arrays import Floats, Ints
from regretless.base.checks import unknown, whole
from regretless.kernel import Mode, Packed, shared, stream_key
from regretless.kernel.packing import is_flat
from regretless.simulation.environment import Environment
from regretless.simulation.feedback import Full, Prompt, late
from regretless.simulation.guests import check_environment, hosted, is_guest
from regretless.simulation.match import Match, play
from regretless.simulation.regret import KINDS, Kind, Measure, rival
from regretless.simulation.tally import tally

DEFAULT_ROUNDS = 100_000
CHECKPOINTS = 100
MOST_WAITING = 1_000_000
MOST_SWITCHES = 10_000
FEWEST_RUNS_IN_LANES = 3
SECONDS_BETWEEN_BREATHS = 0.05  # compiled code cannot be interrupted


@dataclass(frozen=True)
class Rules:
    """How a simulation is played and scored. `for_environment` checks and completes them."""

    rounds: int
    seed: int
    regret: Kind
    delay: int = 0
    batch: int = 1
    switches: int = 0
    curves: bool = True  # whether regret is recorded on the way, or only at the end

    @staticmethod
    def for_environment(
        environment: Environment,
        rounds: int | None,
        seed: int,
        regret: str | None = None,
        delay: int = 0,
        batch: int = 1,
        switches: int = 0,
    ) -> "Rules":
        check_environment(environment)
        length = environment.length
        rounds = whole(
            length or DEFAULT_ROUNDS if rounds is None else rounds, "rounds", 1, MOST_ROUNDS
        )
        if length and rounds > length:
            raise ValueError(f"The table has {length:,} rows, too few for {rounds:,} rounds.")
        usual = (
            "dynamic" if environment.context else "pseudo" if environment.stochastic else "realized"
        )
        kind: Any = regret or usual
        if kind not in KINDS:
            raise unknown("kind of regret", kind, KINDS)
        if switches and kind == "dynamic":
            raise ValueError("Dynamic regret allows any number of switches. Leave one of them out.")
        return Rules(
            rounds,
            whole(seed, "seed", low=0),
            kind,
            whole(delay, "delay", 0, MOST_WAITING),
            whole(batch, "batch", 1, MOST_WAITING),
            whole(switches, "switches", 0, min(MOST_SWITCHES, rounds - 1)),
        )

    @functools.cached_property
    def checkpoints(self) -> Ints:
        """The rounds at which regret is recorded, evenly spread on a log scale."""
        if not self.curves:
            return np.array([self.rounds], np.int64)
        spread = np.geomspace(1, self.rounds, CHECKPOINTS).round()
        return np.array(sorted(set(spread.tolist())), np.int64)


class Piece(NamedTuple):
    """What some consecutive runs gave. Regret is in the user's units of reward."""

    regret: Floats  # by run and checkpoint
    chance: Floats  # by run: the regret that playing at random would have had
    pulls: Floats  # by arm, summed over the runs


class Stopped(Exception):
    """The work was called off."""


@dataclass(frozen=True, eq=False)
class Job:
    """Run number r gives the same numbers in any piece, thread or process."""

    algorithm: Algorithm
    environment: Environment
    rules: Rules

    @functools.cached_property
    def problem(self) -> Problem:
        environment, rules = self.environment, self.rules
        return Problem(
            arms=len(environment.arms),
            horizon=rules.rounds,
            bounded=environment.bounded,
            scale=environment.scale,
            context=environment.context,
            gaps=environment.gaps(rules.rounds),
            sigma=environment.sigma,
            delay=rules.delay + (rules.batch - 1) / 2,
            switches=rules.switches,
            offset=environment.offset,
            weight_norm=environment.weight_norm,
            against_experts=rules.regret == "experts",
        )

    def bound(self, rounds: int) -> float | None:
        """The algorithm's bound on mean regret, if its assumptions hold here."""
        problem, kind = self.problem, self.rules.regret
        steady = problem.gaps is not None
        complications = {
            "delay": problem.delay,
            "switches": problem.switches,
            "reactions": self.environment.reacts,
            "contexts": kind == "dynamic" and problem.context,
            "experts": problem.against_experts,
            "drift": kind == "dynamic" and not problem.context and not steady,
        }
        if any(complications[name] for name in complications.keys() - self.algorithm.bound_covers):
            return None
        if kind in ("realized", "expected"):
            # The best arm in hindsight is luckier than the best mean that gaps refer to.
            problem = dataclasses.replace(problem, gaps=None, weight_norm=None)
        bound = self.algorithm.bound(problem, rounds)
        return None if bound is None else float(bound * problem.scale)

    def match(self) -> Match:
        """The state before the first round. Making it checks that the parts fit together."""
        algorithm, problem, rules = self.algorithm, self.problem, self.rules
        weighted = rules.regret == "expected"
        if weighted and algorithm.integrates:
            raise ValueError(
                f"Expected regret needs every probability in every round, and {algorithm.name} "
                "would integrate each. Use realized regret, which has the same mean."
            )
        learner, world = started(algorithm, problem), self.environment.start(rules.rounds)
        world = hosted(self.environment, world, rules.delay + rules.batch)
        floor = self.environment.best_mean_loss(rules.rounds)
        return Match(
            learner=learner,
            world=world,
            begins=hasattr(world, "begin") or None,
            observes=hasattr(world, "observe") or None,
            checked=is_guest(learner) or None,
            feedback=self._feedback(),
            rival=rival(rules.regret, problem, floor),
            measure=Measure(rules.regret in ("pseudo", "dynamic", "experts"), floor),
            learner_key=stream_key(rules.seed, "learner"),
            world_key=stream_key(rules.seed, "world"),
            run=np.zeros(1, np.int64),
            checkpoints=shared(rules.checkpoints, np.int64),
            weights=np.zeros(problem.arms) if weighted else None,
            loss=np.zeros(1),
            regret=np.zeros(len(rules.checkpoints)),
            chance=np.zeros(1),
            pulls=tally(problem.arms),
        )

    def _feedback(self) -> Any:
        algorithm, problem = self.algorithm, self.problem
        if not problem.delay:
            return Full(np.zeros(problem.arms)) if algorithm.sees_all_losses else Prompt()
        if algorithm.sees_all_losses:
            raise ValueError(
                f"{algorithm.name} sees every loss at once; it takes no delay or batch."
            )
        return late(problem, self.rules.delay, self.rules.batch)

    def packed(self, runs: int) -> Packed[Match]:
        """The first state, compiled in the fastest way to play `runs` runs."""
        mode = Mode.LANES if runs >= FEWEST_RUNS_IN_LANES else Mode.SINGLE
        name = f"{self.algorithm.name} on {self.environment.name}"
        return fastest(
            self.match(), Mode.PYTHON if self.environment.interpreted else mode, _bind, name
        )

    def run(
        self,
        first: int,
        runs: int,
        of: int,
        stop: threading.Event | None = None,
        played: Callable[[int], object] = lambda _: None,
    ) -> Piece:
        """Play `runs` runs from number `first`, out `of` so many in all.

        `played` is told of rounds as they are done, and `stop` can call the work off.
        """
        packed, rounds = self.packed(of), self.rules.rounds
        fresh, width, advance = packed.body.copy(), packed.width, _bind(packed)
        flat = packed.mode is not Mode.PYTHON or is_flat(packed.state)
        regret = np.empty((runs, len(self.rules.checkpoints)))
        chance, pulls = np.empty(runs), np.zeros(self.problem.arms)
        stride = max(1, 2**16 // self.problem.arms) if packed.mode is not Mode.PYTHON else 16
        for start in range(0, runs, width):
            if flat:
                packed.body[:] = fresh
            else:
                advance = _bind(packed := self.packed(of))
            match, used, done = packed.state, min(width, runs - start), 0
            match.run.flat[:] = np.arange(first + start, first + start + width)
            while done < rounds:
                if stop and stop.is_set():
                    raise Stopped
                began, until = time.perf_counter(), min(done + stride, rounds)
                self._advance(advance, done, until)
                if time.perf_counter() - began < SECONDS_BETWEEN_BREATHS / 4:
                    stride = min(4 * stride, rounds)
                played((until - done) * used)
                done = until
            regret[start : start + used] = match.regret.reshape(-1, width).T[:used]
            chance[start : start + used] = match.chance.ravel()[:used]
            pulls += match.pulls.counts.reshape(-1, width)[:, :used].sum(axis=1)
        return Piece(regret * self.problem.scale, chance * self.problem.scale, pulls)

    def _advance(self, advance: Callable[[int, int], None], done: int, until: int) -> None:
        try:
            advance(done, until)
        except IndexError as error:
            raise ValueError(
                f"{self.algorithm.name} on {self.environment.name} chose an arm that does not "
                f"exist, or indexed outside an array: {error}."
            ) from error


def _bind(packed: Packed[Match]) -> Any:
    return packed.bind(play, 0, 1, long=True)

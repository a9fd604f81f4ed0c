"""One simulated experiment: an algorithm with forced exploration, watched by a referee."""

from typing import Any, NamedTuple

import numpy as np

from regretless.bandits.contract import Decision, Turn, check_decision, plain_turn
from regretless.bandits.modes import fastest
from regretless.base.arrays import Floats, Ints
from regretless.inference.referee import Referee
from regretless.kernel import Mode, Packed, given, random_bits, stream_key, uniform
from regretless.kernel.packing import is_flat
from regretless.simulation.job import Job
from regretless.simulation.match import Match, begin_round, show_choice

BLOCK = 1024
# Probabilities that must be integrated are refreshed after this many decisions, or this share more.
FIRST_REFRESHES = 25
REFRESH_SHARE = 0.05


class Ending(NamedTuple):
    decisions: float  # until the verdict, or infinite if there was none
    is_wrong: bool
    cost: float  # reward given up until then, against the arm that was best over that time


class Trial(NamedTuple):
    """A match, and a log of the decisions that the referee has yet to see."""

    match: Match
    explore: float
    integrates: bool
    key: int
    chances: Floats  # the algorithm's own, before exploration is mixed in
    played: Ints
    rewards: Floats
    probabilities: Floats
    mean_losses: Floats


def _play(trial: Trial, done: int, until: int, logged: int) -> None:
    """Play the rounds after `done` up to `until`, and log them from row `logged` on."""
    match, chances, arms = trial.match, trial.chances, len(trial.chances)
    learner_key = random_bits(match.learner_key, match.run[0])
    world_key = random_bits(match.world_key, match.run[0])
    key = random_bits(trial.key, match.run[0])
    world, open, reporting = match.world, match.feedback.open, not trial.integrates
    for round in range(done + 1, until + 1):
        row, moment = logged + round - done - 1, plain_turn(round, world_key)
        context = begin_round(match.begins, world, moment)
        turn = Turn(round, learner_key, False, None, given(open), open, reporting, chances, context)
        for arm in range(arms * reporting):
            chances[arm] = 0.0
        choice = match.learner.choose(turn)
        check_decision(choice, arms)
        if reporting and choice.probability == 1:
            chances[choice.arm] = 1.0
        draw, below, played = uniform(key, round), 0.0, 0
        for arm in range(arms):
            mixed = (1 - trial.explore) * chances[arm] + trial.explore / arms
            played = arm if mixed > 0 and below < draw else played
            below += mixed
            trial.probabilities[row, arm] = mixed
            trial.mean_losses[row, arm] = world.pull(moment, arm)[1]
        loss = world.pull(moment, played)[0]
        trial.played[row], trial.rewards[row] = played, 1 - loss
        decision = Decision(played, trial.probabilities[row, played], choice.note)
        match.feedback.deliver(match.learner, world, turn, moment, decision, loss)
        show_choice(match.observes, world, moment, played)


def _bind(packed: Packed[Trial]) -> Any:
    return packed.bind(_play, 0, 1, 0, long=True)


def prepared(job: Job, explore: float) -> Packed[Trial]:
    arms = job.problem.arms
    trial = Trial(
        job.match(),
        float(explore),
        job.algorithm.integrates,
        stream_key(job.rules.seed, "exploration"),
        chances=np.zeros(arms),
        played=np.zeros(BLOCK, np.int64),
        rewards=np.zeros(BLOCK),
        probabilities=np.zeros((BLOCK, arms)),
        mean_losses=np.zeros((BLOCK, arms)),
    )
    mode = Mode.PYTHON if job.environment.interpreted else Mode.SINGLE
    return fastest(trial, mode, _bind, f"{job.algorithm.name} on {job.environment.name}")


def endings(job: Job, explore: float, alpha: float, runs: range) -> list[Ending]:
    packed = prepared(job, explore)
    fresh, results = packed.body.copy(), []
    for run in runs:
        if is_flat(packed.state):
            packed.body[:] = fresh
        else:
            packed = prepared(job, explore)
        packed.state.match.run[0] = run
        results.append(_ending(job, packed, alpha))
    return results


def _ending(job: Job, packed: Packed[Trial], alpha: float) -> Ending:
    trial, advance, delay = packed.state, _bind(packed), job.rules.delay
    referee = Referee(job.problem.arms, alpha)
    by_arm, paid = np.zeros(job.problem.arms), 0.0
    done, refresh_at, end, win = 0, 0, job.rules.rounds, None
    is_wrong = False
    while done < end:
        start, stop = done, min(done + BLOCK, end)
        while done < stop:
            if trial.integrates and done == refresh_at:
                trial.chances[:] = _integrated(job, trial, done + 1)
                refresh_at += max(FIRST_REFRESHES, int(REFRESH_SHARE * done))
            until = min(refresh_at, stop) if trial.integrates else stop
            advance(done, until, done - start)
            done = until
        if win is None:
            # A decision counts only once its reward is in, so the last few never do.
            rows = slice(max(min(stop, end - delay) - start, 0))
            try:
                referee.observe_many(
                    trial.played[rows], trial.rewards[rows], trial.probabilities[rows]
                )
            except ValueError as error:
                raise ValueError(
                    f"{job.algorithm.name} cannot be given a verdict. {error}"
                ) from None
            if win := referee.first_win():
                losses = by_arm + trial.mean_losses[: win[0] - start].sum(axis=0)
                is_wrong = int(np.count_nonzero(losses <= losses[win[1]])) > 1
                end = win[0] + delay
        count = min(stop, end) - start
        by_arm += np.einsum("ra->a", trial.mean_losses[:count])
        paid += trial.mean_losses[np.arange(count), trial.played[:count]].sum()
    cost = (paid - by_arm.min()) * job.problem.scale
    return Ending(end if win else np.inf, is_wrong, float(cost))


def _integrated(job: Job, trial: Trial, round: int) -> Floats:
    open = trial.match.feedback.open
    turn = plain_turn(round, trial.key)._replace(waiting=open is not None, open=open)
    return job.algorithm.integrate(trial.match.learner, turn)

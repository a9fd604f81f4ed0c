"""The compiled loop: an algorithm plays an environment, in one run or in many at once."""

from typing import Any, NamedTuple

from regretless.bandits.contract import Turn, check_decision, plain_turn
from regretless.base.arrays import Floats, Ints
from regretless.kernel import given, kernel, random_bits
from regretless.simulation.regret import Measure, charged
from regretless.simulation.tally import PackedTally, Tally


class Match(NamedTuple):
    learner: Any
    world: Any
    begins: bool | None  # None unless the world has a `begin` method
    observes: bool | None  # likewise for `observe`
    checked: bool | None  # None for our own algorithms
    feedback: Any
    rival: Any
    measure: Measure
    learner_key: int
    world_key: int
    run: Ints
    checkpoints: Ints
    weights: Floats | None  # the round's distribution, if regret is weighted by it
    loss: Floats
    regret: Floats  # at each checkpoint
    chance: Floats  # the regret of playing at random
    pulls: Tally | PackedTally


def play(match: Match, done: int, until: int) -> None:
    """Play the rounds after `done`, up to and including `until`."""
    learner_key = random_bits(match.learner_key, match.run[0])
    world_key = random_bits(match.world_key, match.run[0])
    for checkpoint in range(len(match.checkpoints)):
        last = min(match.checkpoints[checkpoint], until)
        if last <= done:
            continue
        loss = match.loss[0]
        for round in range(done + 1, last + 1):
            loss += _play_round(match, round, learner_key, world_key)
        match.loss[0], done = loss, last
        match.regret[checkpoint] = loss - match.rival.loss()
    match.pulls.settle()
    match.chance[0] = match.rival.chance(until) - match.rival.loss()


@kernel
def _play_round(match: Match, round: int, learner_key: int, world_key: int) -> float:
    world, open, weights = match.world, match.feedback.open, match.weights
    moment = plain_turn(round, world_key)
    context = begin_round(match.begins, world, moment)
    turn = Turn(
        round, learner_key, False, None, given(open), open, given(weights), weights, context
    )
    decision = match.learner.choose(turn)
    if given(match.checked):
        check_decision(decision, len(match.pulls.counts))
    match.pulls.add(round, decision.arm)
    pulled = world.pull(moment, decision.arm)
    loss = charged(match.measure, pulled, world, moment, weights)
    match.rival.watch(world, moment)
    match.feedback.deliver(match.learner, world, turn, moment, decision, pulled[0])
    show_choice(match.observes, world, moment, decision.arm)
    return loss


@kernel
def begin_round(begins: bool | None, world: Any, moment: Turn) -> Any:
    if begins is None:
        return None
    return world.begin(moment)


@kernel
def show_choice(observes: bool | None, world: Any, moment: Turn, arm: int) -> None:
    if observes is not None:
        world.observe(moment, arm)

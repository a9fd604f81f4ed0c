"""Judging a learning algorithm by replay (Li, Chu, Langford and Wang 2011).

The algorithm is shown a row only if it would have played that row's arm, and then only with the
chance that makes every arm as likely to be shown as the rarest. So it sees what it would have seen
live, in a shorter experiment. A row that it is shown has the weight 1 / (the least probability),
and the others 0, which lets replay share the intervals and paired differences of other policies.
"""

from collections.abc import Sequence

import numpy as np

from regretless.bandits.contexts import check_size, uses_context
from regretless.bandits.contract import Algorithm, Decision, Problem, check_decision
from regretless.bandits.learner import Desk, Learner
from regretless.base.arrays import Flags, Floats, Ints
from regretless.base.checks import listed
from regretless.files.logs import Log
from regretless.inference.features import design_matrix
from regretless.inference.models import batches
from regretless.inference.targets import Target
from regretless.kernel import kernel, stream_key, uniform


def replay(
    algorithm: Algorithm,
    log: Log,
    arms: int,
    features: Sequence[str],
    reward_range: tuple[float, float],
    seed: int,
) -> Target:
    if algorithm.sees_all_losses:
        raise ValueError(f"{algorithm.name} needs every arm's loss, and a log holds only one.")
    columns = log.chances or [log.probability]
    least = min(float(column.min(where=column > 0, initial=1)) for column in columns)
    offers_vary = arms == len(log.arms) and not all(column.all() for column in columns)
    low, high = reward_range
    contexts = _contexts(algorithm, log, features)
    horizon = max(round(len(log) * least), 1)
    shape = contexts.shape[1:] if contexts.size else None
    problem = Problem(arms, horizon, scale=high - low, offset=low, context=shape)
    learner = Learner(algorithm, problem, stream_key(seed, "replay"))
    learner.desk.restricted[0] = offers_vary
    thinning = stream_key(seed, "replay thinning")
    shown = np.zeros(len(log), np.bool_)
    progress = np.array([0.0, -1.0, 0.0, 0.0])
    for rows in batches(log):
        arguments = (
            progress,
            np.array(log.played[rows]),
            (high - log.reward[rows]) / (high - low),
            least / log.probability[rows],
            1.0 * (log.chance_matrix(rows) > 0) if offers_vary else np.empty((0, 0)),
            contexts[rows],
            thinning,
            rows.start,
            shown[rows],
        )
        learner.packed.bind(_replay, *arguments, long=True)(*arguments)
    count = int(shown.sum())
    note = (
        f"{algorithm.name} learns, so it was replayed once on the {count:,} rows that it could "
        "have seen. Its estimate is the mean reward of those decisions, learning included."
    )
    if contexts.size:
        note += f" It was given these, which must be known beforehand: {listed(features)}."
    return Target(
        algorithm.name, weights=lambda rows: shown[rows] / least, replayed=count, note=note
    )


def _contexts(algorithm: Algorithm, log: Log, features: Sequence[str]) -> Floats:
    if not uses_context(algorithm):
        return np.empty((0, 0))
    if not features:
        raise ValueError(f"{algorithm.name} needs a context, and the log has no features.")
    contexts = design_matrix(log, features)
    check_size(contexts, "features")
    return contexts


@kernel
def _set_context(context: Floats | None, contexts: Floats, row: int) -> None:
    if context is not None:
        for column in range(len(context)):
            context[column] = contexts[row, column]


def _replay(
    desk: Desk,
    progress: Floats,
    played: Ints,
    losses: Floats,
    keeping: Floats,
    offers: Floats,
    contexts: Floats,
    thinning: int,
    first_row: int,
    shown: Flags,
) -> None:
    """`progress` holds the rounds played, and the decision that waits for a row with its arm."""
    round = int(progress[0]) + 1
    decision = Decision(int(progress[1]), progress[2], progress[3])
    for row in range(len(played)):
        if uniform(thinning, first_row + row) > keeping[row]:
            continue
        for arm in range(offers.shape[1]):
            desk.allowed[arm] = offers[row, arm]
        _set_context(desk.context, contexts, row)
        if decision.arm < 0 or len(offers) or len(contexts):
            decision = desk.state.choose(desk.turn(round, False))
            check_decision(decision, len(desk.allowed))
        if decision.arm == played[row]:
            desk.state.learn(desk.turn(round, False), decision, losses[row])
            shown[row] = True
            round += 1
            decision = Decision(-1, 0.0, 0.0)
    progress[0], progress[1] = round - 1, decision.arm
    progress[2], progress[3] = decision.probability, decision.note

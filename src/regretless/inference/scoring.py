"""One pass over a log that scores every policy, on rewards from 0 to 1."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import listed
from regretless.files.logs import Log
from regretless.inference.estimators import Weighing
from regretless.inference.intervals import Scores
from regretless.inference.models import Predictor, batches, reward_model
from regretless.inference.targets import Target

# A model that leaves less of the rewards' variance than this has probably been shown the answer.
SUSPICIOUS_FIT = 0.1


class Scored(NamedTuple):
    weighings: list[Weighing]
    pairs: list[Scores]  # each later policy's differences from the first
    unexplained: float  # the model's squared error, as a share of the rewards' variance


def score_with_model(
    log: Log,
    rewards: Floats,
    targets: Sequence[Target],
    features: Sequence[str],
    are_guessed: bool,
    regressor: Any,
    fit: str,
) -> tuple[Scored, list[str]]:
    """The scores, and notes. Guessed features are dropped if they behave like outcomes."""
    if are_guessed:
        held = {name for target in targets for name in target.columns}
        features = [name for name in features if name not in held]
    model = reward_model(log, rewards, features, regressor, fit)
    scored, used = score(log, rewards, targets, model.predict), listed(model.features())
    if not (are_guessed and used):
        return scored, []
    if scored.unexplained < SUSPICIOUS_FIT or any(each.model_cheats for each in scored.weighings):
        return score(log, rewards, targets, reward_model(log, rewards, [], None, fit).predict), [
            f"The reward model uses no features, since what it found useful ({used}) seems to "
            "follow from the decision. Name those that are known beforehand with --features."
        ]
    return scored, [f"The reward model uses these, as known before each decision: {used}."]


def score(
    log: Log, rewards: Floats, targets: Sequence[Target], predict: Predictor | None
) -> Scored:
    weighings, pairs = [Weighing() for _ in targets], [Scores() for _ in targets[1:]]
    error = 0.0
    for rows in batches(log):
        earned, played = rewards[rows], log.played[rows]
        predictions = None if predict is None else predict(rows)
        if predictions is not None:
            of_played = _at(predictions, played)
            error += float(np.square(earned - of_played).sum())
        results = []
        for target, weighing in zip(targets, weighings, strict=True):
            model = None
            if target.shares:
                shares = target.shares(rows)
                weights = _at(shares, played) / log.probability[rows]
                unlogged = _survey(log, rows, shares, weighing)
                if predictions is not None:
                    direct = np.einsum("...a,...a", predictions, shares)
                    if np.any(unlogged):
                        direct += unlogged * predictions.mean(axis=1)
                    model = direct, of_played
            elif target.weights:
                weights = target.weights(rows)
                # Without every arm's probability, only a model that ignores the arm is valid.
                if predictions is not None:
                    blind = np.einsum("ra->r", predictions) / len(log.arms)
                    model = blind, blind
            results.append((weighing.add(weights, earned, model), weights))
        for paired, (scores, weights) in zip(pairs, results[1:], strict=True):
            paired.add(scores - results[0][0], weights - results[0][1])
    spread = float(np.einsum("r,r", rewards, rewards) - rewards.sum() ** 2 / len(log))
    return Scored(weighings, pairs, error / spread if spread > 0 else 1.0)


def _at(by_arm: Floats, played: Any) -> Floats:
    """The played arm's value at each row, from one set of values or a set for each row."""
    offsets = 0 if by_arm.ndim == 1 else np.arange(0, by_arm.size, by_arm.shape[1])
    values: Floats = by_arm.ravel().take(played + offsets)
    return values


def _survey(log: Log, rows: slice, shares: Floats, weighing: Weighing) -> Any:
    """Note how much of a policy the logger could not have played. Return its unlogged share."""
    unlogged = 1 - np.einsum("...a->...", shares)
    unlogged = np.where(unlogged > 1e-9, unlogged, 0.0)
    weighing.unsupported += float(unlogged.mean()) * (rows.stop - rows.start)
    for arm, column in enumerate(log.chances or ()):
        share, chance = shares[..., arm], column[rows]
        if (least := chance.min()) == 0:
            weighing.unsupported += float((share * (chance == 0)).sum())
        elif share.max() / least > weighing.possible_weight:
            weighing.possible_weight = max(weighing.possible_weight, float((share / chance).max()))
    return unlogged

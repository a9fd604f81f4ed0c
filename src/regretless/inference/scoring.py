"""One pass over a log that scores every policy, on rewards from 0 to 1."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import listed
from regretless.files.logs import Log
from regretless.inference.estimators import Estimate, Weighing, difference
from regretless.inference.intervals import Scores
from regretless.inference.models import Predictor, batches, reward_model
from regretless.inference.targets import Target
from regretless.kernel import compiled

# A model that leaves less of the rewards' variance than this has probably been shown the answer.
SUSPICIOUS_FIT = 0.1
# Vowpal Wabbit's features and an exported experiment's context were recorded with the decision.
CONTEXT_PREFIXES = ("|", "x_")


class Scored(NamedTuple):
    weighings: list[Weighing]
    pairs: list[Scores]  # each later policy's differences from the first, with no model
    robust_pairs: list[Scores]  # the same with the model, if there is one
    unexplained: float  # the model's squared error, as a share of the rewards' variance
    is_doubted: bool = False  # the model may know outcomes, so it must narrow no interval

    @property
    def model_cheats(self) -> bool:
        return any(weighing.model_cheats for weighing in self.weighings)

    def estimates(self, policy: int, confidence: float, *scale: float) -> dict[str, Estimate]:
        estimates = self.weighings[policy].estimates(confidence, *scale)
        for name in ("dm", "dr") * self.is_doubted:
            estimates[name] = estimates[name].widened(estimates["snips"])
        return estimates

    def lead(self, policy: int, confidence: float) -> Estimate:
        """Of a later policy over the first."""
        compared = self.weighings[policy], self.weighings[0], confidence
        if not self.robust_pairs:
            return difference(self.pairs[policy - 1], *compared, False)
        lead = difference(self.robust_pairs[policy - 1], *compared, True)
        if self.is_doubted:
            return lead.widened(difference(self.pairs[policy - 1], *compared, False))
        return lead


def score_with_model(
    log: Log,
    rewards: Floats,
    targets: Sequence[Target],
    features: Sequence[str],
    are_guessed: bool,
    regressor: Any,
    fit: str,
) -> tuple[Scored, list[str]]:
    """The scores, and notes. A model that learns outcomes from features or order is replaced."""

    def attempt(features: Sequence[str], fit: str) -> tuple[Scored, Sequence[str]]:
        model = reward_model(log, rewards, features, regressor, fit)
        return score(log, rewards, targets, model.predict), model.features()

    if are_guessed:
        held = {name for target in targets for name in target.columns}
        features = [name for name in features if name not in held]
    scored, used = attempt(features, fit)
    notes = []
    if are_guessed and used:
        is_context = all(name.startswith(CONTEXT_PREFIXES) for name in used)
        if not (scored.model_cheats or (scored.unexplained < SUSPICIOUS_FIT and not is_context)):
            advice = " If they were known before each decision, name them with --features: only "
            advice += "then may they narrow the intervals."
            note = f"The reward model uses: {listed(used)}.{'' if is_context else advice}"
            return scored._replace(is_doubted=not is_context), [note]
        notes.append(
            f"The reward model uses no features, since what it found useful ({listed(used)}) seems "
            "to follow from the decision. Name those that are known beforehand with --features."
        )
        features = []
        scored, _ = attempt(features, fit)
    if not scored.model_cheats:
        return scored, notes
    if fit == "earlier":
        folded, _ = attempt([] if are_guessed else features, "folds")
        if not folded.model_cheats:
            return folded._replace(is_doubted=True), [
                "The rows seem to be sorted by something other than time, so the reward model was "
                "fitted in folds. If the log has a time, name it with --time."
            ]
    return scored._replace(is_doubted=True), [
        *notes,
        "The reward model corrects IPS by more than chance allows. Either a feature follows from "
        "the decision, or the probabilities are wrong.",
    ]


def score(
    log: Log, rewards: Floats, targets: Sequence[Target], predict: Predictor | None
) -> Scored:
    weighings, pairs = [Weighing() for _ in targets], [Scores() for _ in targets[1:]]
    robust_pairs = [Scores() for _ in targets[1:] if predict]
    error = 0.0
    for rows in batches(log):
        earned, played = rewards[rows], log.played[rows]
        predictions = None if predict is None else predict(rows)
        if predictions is not None:
            of_played = _at(predictions, played)
            misses = earned - of_played
            error += float(np.einsum("r,r", misses, misses))
        results = []
        for target, weighing in zip(targets, weighings, strict=True):
            model = None
            if target.shares:
                shares = target.shares(rows)
                weights = _at(shares, played) / log.probability[rows]
                unlogged = _survey(log, rows, shares, weighing)
                if predictions is not None:
                    direct = _expected(predictions, np.broadcast_to(shares, predictions.shape))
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
        (first_scores, first_weights), *others = results
        for at, (scores, weights) in enumerate(others):
            controls = weights - first_weights
            pairs[at].add(controls * earned, controls)
            if robust_pairs:
                robust_pairs[at].add(scores - first_scores, controls)
    spread = float(np.einsum("r,r", rewards, rewards) - rewards.sum() ** 2 / len(log))
    return Scored(weighings, pairs, robust_pairs, error / spread if spread > 0 else 1.0)


@compiled
def _expected(predictions: Floats, shares: Floats) -> Floats:
    means = np.empty(len(predictions))
    for row in range(len(predictions)):
        total = 0.0
        for arm in range(predictions.shape[1]):
            total += predictions[row, arm] * shares[row, arm]
        means[row] = total
    return means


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

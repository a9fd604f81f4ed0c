"""What another policy would have earned, from a log."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless.base.arrays import Floats
from regretless.base.checks import finite_array, listed, unknown, value_range, whole, within
from regretless.files.logs import Log, read_log
from regretless.files.logs.identities import is_mostly_distinct_text
from regretless.files.logs.screening import LEAST_PROBABILITY
from regretless.inference.estimators import Estimate, Weighing, difference
from regretless.inference.evaluation import ESTIMATORS, Evaluation, PolicyValue
from regretless.inference.intervals import Scores
from regretless.inference.models import Predictor, batches, reward_model
from regretless.inference.policies import Setting, as_targets
from regretless.inference.targets import Target, check_probabilities

ARRAY_BATCH = 1 << 14
# A model that leaves less of the rewards' variance than this has probably been shown the answer.
SUSPICIOUS_FIT = 0.1


def evaluate(
    log: Any,
    policy: Any = "uniform",
    *,
    arms: int | None = None,
    reward_range: tuple[float, float] | None = None,
    estimators: Iterable[str] = ESTIMATORS,
    model: Any = None,
    features: Iterable[str] | None = None,
    fit: str = "earlier",
    confidence: float = 0.95,
    seed: int = 0,
    **reading: Any,
) -> Evaluation:
    """Estimate the mean reward that a policy would have earned on the decisions in a log.

    The estimates are inverse propensity scoring (`ips`), its self-normalized form (`snips`), the
    direct method (`dm`) and doubly robust (`dr`). Their intervals come from empirical likelihood,
    which allows for rare rewards and heavy weights. They are for one look at a finished log.

    Args:
        log: A path, a data frame or a dict of columns; see `read_log`.
        policy: One policy or, to compare each with the first, a list or a dict by name. A policy is
            `Uniform()`; an arm; a dict of probabilities by arm; `"logged"`; `"available"`, an even
            split among the arms that had a chance at each decision; `"column:NAME"` or an array,
            with its probability for the arm that was played; `"columns:PREFIX"` or a matrix, with
            its probability for every arm; `"choice:NAME"`, a column of the arms that it picks;
            a function from a dict of features to an arm or to probabilities; a `Bandit`, or the
            path of a saved one, as it stands; or a learning algorithm, which is replayed.
        arms: How many arms there are, if the log may lack some.
        reward_range: The lowest and highest possible reward. If not given, 0 and 1 are assumed,
            and stretched to hold the rewards in the log.
        estimators: Which to give. Leaving out `dm` and `dr` saves fitting a reward model.
        model: A scikit-learn regressor, copied for each arm, in place of the built-in model.
        features: The columns known before each decision. By default, all that have no other part.
        fit: `"earlier"` predicts each row from earlier rows, which is valid for any log.
            `"folds"` cross-fits in five folds, and is valid only if the logger did not learn.
        confidence: The level of the intervals.
        seed: Fixes the draws of a replay.
        **reading: Options of `read_log`, such as `columns` and `skip_bad_rows`.

    >>> log = {"arm": ["a", "b", "a"], "probability": [0.5, 0.25, 0.5], "reward": [1, 1, 0]}
    >>> round(evaluate(log, {"a": 0.2, "b": 0.7, "c": 0.1}).estimates["ips"].value, 6)
    1.066667
    """
    wanted = _names(estimators)
    for name in wanted:
        if name not in ESTIMATORS:
            raise unknown("estimator", name, ESTIMATORS)
    whole(len(wanted), "The number of estimators")
    confidence = within(confidence, "confidence", 0.5, 0.9999)
    decisions = read_log(log, **reading)
    notes = list(decisions.notes)
    ends = _reward_range(decisions.reward, decisions.usual_range, reward_range, notes)
    decisions.check_rewards(*ends)
    count = len(decisions.arms)
    if arms is not None:
        count = whole(arms, f"The log has {count:,} arms, so arms", count)
    columns = (
        decisions.features if features is None else [*map(decisions.sheet.column, _names(features))]
    )
    if outcomes := set(columns) & {
        decisions.columns.get(role) for role in ("arm", "probability", "reward")
    }:
        raise ValueError(f"{listed(outcomes)} cannot be a feature: it follows from the decision.")
    setting = Setting(decisions, count, columns, ends, whole(seed, "seed", 0))
    targets = as_targets(policy, setting)
    notes += [target.note for target in targets if target.note]

    rewards = _on_unit_scale(decisions.reward, ends)
    if not {"dm", "dr"} & {*wanted}:
        weighings, pairs, _ = _weigh(decisions, rewards, targets, None)
    else:
        held = {name for target in targets for name in target.columns}
        if features is None:
            columns = [
                name
                for name in columns
                if name not in held and not is_mostly_distinct_text(decisions.sheet, name)
            ]
        predict = reward_model(decisions, rewards, columns, model, fit)
        weighings, pairs, unexplained = _weigh(decisions, rewards, targets, predict)
        cheats = unexplained < SUSPICIOUS_FIT or any(each.model_cheats for each in weighings)
        if features is None and columns and cheats:
            predict = reward_model(decisions, rewards, [], None, fit)
            weighings, pairs, _ = _weigh(decisions, rewards, targets, predict)
            notes.append(
                f"The reward model uses no features, since one of {listed(columns)} seems to "
                "follow from the decision. Name those known beforehand with --features."
            )
        elif columns:
            notes.append(
                f"The reward model takes these as known before each decision: {listed(columns)}."
            )

    low, high = ends
    values = []
    for target, weighing, paired in zip(targets, weighings, [None, *pairs], strict=True):
        estimates = weighing.estimates(confidence, low, high - low)
        if "dm" in estimates and not target.shares:
            estimates["dm"] = Estimate(None, low, high)
        lead = paired and difference(paired, weighing, weighings[0], confidence).scaled(high - low)
        estimates = {name: estimates[name] for name in ESTIMATORS if name in wanted}
        values.append(PolicyValue.of(target.name, weighing, estimates, lead, target.replayed))
    mean = float(decisions.reward.mean())
    return Evaluation(
        values, len(decisions), count, mean, ends, confidence, notes, decisions.skipped
    )


def evaluate_arrays(
    probabilities: ArrayLike,
    rewards: ArrayLike,
    policy: ArrayLike,
    *,
    reward_range: tuple[float, float] | None = None,
    confidence: float = 0.95,
) -> Evaluation:
    """IPS and its self-normalized form, with intervals, from three arrays of one length.

    Args:
        probabilities: The logger's probability for the arm that it played.
        rewards: That arm's reward.
        policy: The judged policy's probability for that same arm.
        reward_range: As for `evaluate`.
        confidence: The level of the intervals.

    >>> result = evaluate_arrays([0.5, 0.25, 0.5], [1, 1, 0], [0.2, 0.7, 0.2])
    >>> round(result.estimates["snips"].value, 6)
    0.888889
    """
    confidence = within(confidence, "confidence", 0.5, 0.9999)
    logged = finite_array(probabilities, "probabilities", (None,))
    earned = finite_array(rewards, "rewards", logged.shape)
    wanted = finite_array(policy, "policy", logged.shape)
    whole(len(logged), "The number of rows")
    check_probabilities(wanted, lambda row: f"policy[{row}]")
    if logged.min() < LEAST_PROBABILITY or logged.max() > 1:
        row = int(((logged < LEAST_PROBABILITY) | (logged > 1)).argmax())
        raise ValueError(
            f"probabilities[{row}] is {logged[row]:g}. It must be above 0 and at most 1."
        )
    notes: list[str] = []
    low, high = ends = _reward_range(earned, (0.0, 1.0), reward_range, notes)
    if reward_range is not None and (outside := (earned < low) | (earned > high)).any():
        row = int(outside.argmax())
        raise ValueError(f"rewards[{row}] is {earned[row]:g}, outside the reward range {ends}.")
    weighing = Weighing()
    for start in range(0, len(logged), ARRAY_BATCH):
        rows = slice(start, start + ARRAY_BATCH)
        weighing.add(wanted[rows] / logged[rows], _on_unit_scale(earned[rows], ends))
    value = PolicyValue.of("policy", weighing, weighing.estimates(confidence, low, high - low))
    return Evaluation([value], len(logged), None, float(earned.mean()), ends, confidence, notes)


def _names(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _reward_range(
    rewards: Floats, usual: tuple[float, float], stated: Any, notes: list[str]
) -> tuple[float, float]:
    if stated is not None:
        return value_range(stated)
    low, high = value_range((min(rewards.min(), usual[0]), max(rewards.max(), usual[1])))
    if (low, high) != usual:
        notes.append(
            f"The intervals take rewards to lie from {low:g} to {high:g}, as those in the log do. "
            "If more is possible, state it with --reward-range."
        )
    return low, high


def _on_unit_scale(rewards: Floats, ends: tuple[float, float]) -> Floats:
    return rewards if ends == (0, 1) else (rewards - ends[0]) / (ends[1] - ends[0])


def _weigh(
    log: Log, rewards: Floats, targets: Sequence[Target], predict: Predictor | None
) -> tuple[list[Weighing], list[Scores], float]:
    """Each policy's sums, its differences from the first, and the model's relative error."""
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
    return weighings, pairs, error / spread if spread > 0 else 1.0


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

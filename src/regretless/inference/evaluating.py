"""What another policy would have earned, from a log."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from regretless.bandits.contract import MOST_ARMS
from regretless.base.arrays import Floats
from regretless.base.checks import finite_array, unknown, value_range, whole, within
from regretless.files.logs import Log, read_log
from regretless.files.logs.identities import is_mostly_distinct_text
from regretless.files.logs.screening import LEAST_PROBABILITY
from regretless.inference import faults
from regretless.inference.estimators import Estimate, Weighing
from regretless.inference.evaluation import ESTIMATORS, Evaluation, PolicyValue
from regretless.inference.policies import Setting, as_targets
from regretless.inference.scoring import score, score_with_model
from regretless.inference.targets import check_probabilities

ARRAY_BATCH = 1 << 14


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
        features: The columns known before each decision. By default, all that have no other
            part are tried, but they cannot narrow an interval, since one may give outcomes away.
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
    if reward_range is not None:
        decisions.check_rewards(*ends)
    count = len(decisions.arms)
    if arms is not None:
        count = whole(arms, f"The log has {count:,} arms, so arms", count, MOST_ARMS)
    setting = Setting(
        decisions, count, _features(decisions, features), ends, whole(seed, "seed", 0)
    )
    found = list(filter(None, [faults.overplayed_arm(decisions), faults.return_visits(decisions)]))
    targets = as_targets(policy, setting)
    notes += [target.note for target in targets if target.note]

    rewards = _on_unit_scale(decisions.reward, ends)
    if {"dm", "dr"} & {*wanted}:
        scored, remarks = score_with_model(
            decisions, rewards, targets, setting.features, features is None, model, fit
        )
        notes += remarks
    else:
        scored = score(decisions, rewards, targets, None)

    low, high = ends
    values = []
    for at, (target, weighing) in enumerate(zip(targets, scored.weighings, strict=True)):
        estimates = scored.estimates(at, confidence, low, high - low)
        if "dm" in estimates and not target.shares:
            estimates["dm"] = Estimate(None, low, high)
        lead = scored.lead(at, confidence).scaled(high - low) if at else None
        estimates = {name: estimates[name] for name in ESTIMATORS if name in wanted}
        values.append(PolicyValue.of(target.name, weighing, estimates, lead, target.replayed))
    mean = float(decisions.reward.mean())
    return Evaluation(
        values, len(decisions), count, mean, ends, confidence, notes, decisions.skipped, found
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
    return (
        list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]
    )


def _features(log: Log, named: Iterable[str] | None) -> list[str]:
    if named is None:
        return [name for name in log.features if not is_mostly_distinct_text(log.sheet, name)]
    columns = [log.sheet.column(name) for name in _names(named)]
    for role in ("arm", "probability", "reward"):
        if log.columns.get(role) in columns:
            raise ValueError(f"The {role} cannot be a feature: it follows from the decision.")
    return columns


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

"""One pass of FTRL-Proximal over sparse rows. The last coordinate is the intercept."""

import math

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.convex.proximal import PENDING, FtrlProximal, Rule, step_at, weight_at
from regretless.kernel.jit import compiled_in_place
from regretless.sequential.training.examples import Features, Slots


def learn(
    learner: FtrlProximal,
    features: Features,
    targets: Floats,
    importances: Floats,
    logistic: bool,
    intercept: bool = True,
) -> Floats:
    """Learn from each row in turn, and return the score that it had just before."""
    scores = np.empty(len(targets))
    weights = np.empty(np.diff(features.starts).max(initial=0))
    rows = (*features, targets, importances)
    _learn(learner.state, learner.rule, *rows, logistic, float(intercept), weights, scores)
    return scores


def score(learner: FtrlProximal, features: Features) -> Floats:
    scores = np.empty(len(features.starts) - 1)
    _score(learner.state, learner.rule, *features, scores)
    return scores


def probability(scores: Floats) -> Floats:
    chances: Floats = np.exp(-np.logaddexp(0, -scores))
    return chances


@compiled_in_place
def _learn(
    state: Floats,
    rule: Rule,
    starts: Ints,
    slots: Slots,
    values: Floats,
    targets: Floats,
    importances: Floats,
    logistic: bool,
    constant: float,
    weights: Floats,
    scores: Floats,
) -> None:
    last = len(state) - 1
    for row in range(len(targets)):
        row_slots = slots[starts[row] : starts[row + 1]]
        row_values = values[starts[row] : starts[row + 1]]
        # A slot that a row holds twice takes one step, with the sum of its values.
        # In a loop of its own, this also fetches the row's slots from memory all at once.
        for at, slot in enumerate(row_slots):
            state[slot, PENDING] += row_values[at]
        total = intercept = weight_at(state, rule, last)
        for at, slot in enumerate(row_slots):
            weights[at] = weight = weight_at(state, rule, slot)
            total += weight * row_values[at]
        scores[row] = total
        prediction = 1 / (1 + math.exp(min(-total, 700.0))) if logistic else total
        slope = (prediction - targets[row]) * importances[row]
        for at, slot in enumerate(row_slots):
            step_at(state, rule, slot, weights[at], slope * state[slot, PENDING])
            state[slot, PENDING] = 0.0
        step_at(state, rule, last, intercept, slope * constant)


@compiled_in_place
def _score(
    state: Floats, rule: Rule, starts: Ints, slots: Slots, values: Floats, scores: Floats
) -> None:
    for row in range(len(scores)):
        total = weight_at(state, rule, len(state) - 1)
        for at in range(starts[row], starts[row + 1]):
            total += weight_at(state, rule, slots[at]) * values[at]
        scores[row] = total

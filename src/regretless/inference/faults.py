"""Signs that a log's rows are not the independent draws, in real order, that it claims."""

import math

import numpy as np

from regretless.base.arrays import Floats, Ints
from regretless.files.logs import Log, identities
from regretless.inference.audit import FALSE_ALARM
from regretless.inference.estimators import ROUNDED_WEIGHT
from regretless.kernel import compiled

VISITOR_COLUMNS = ("visitor", "visitor_id", "user", "user_id", "customer_id", "uid")
LOYALTY = np.array([0.5, 0.9, 0.999])
STANDARD_ERRORS = 5.0


def return_visits(log: Log) -> str | None:
    """A visitor who keeps an arm was drawn once, so counting each visit overstates evidence.

    The test is the likelihood ratio for a share `LOYALTY` of visits repeating the last one's arm.
    """
    column = log.columns.get("key") or log.sheet.find(*VISITOR_COLUMNS)
    if column is None:
        return None
    visitors = log.ordered(identities.fingerprints(log.sheet, column))
    by_visitor = np.argsort(visitors, kind="stable")
    evidence, first = _loyalty(by_visitor, visitors, log.played, log.probability)
    if evidence < math.log(len(LOYALTY) / FALSE_ALARM):
        return None
    return (
        f"Visitors return and keep their arm, as at {log.place(first, column)}. "
        "A visitor is then one decision, not several. Give each one row, or count only "
        f"first visits with --id {column} --skip-bad-rows."
    )


def overplayed_arm(log: Log) -> str | None:
    """In any order, 1 / probability sums over an arm's rows to about the rows that offered it."""
    total, squares = _inverse_sums(len(log.arms), log.played, log.probability).T
    excess = total - (1 + ROUNDED_WEIGHT) * len(log)
    wrong = excess > STANDARD_ERRORS * np.sqrt(np.maximum(squares - total, 0))
    if not wrong.any():
        return None
    arm = int(np.where(wrong, total, 0).argmax())
    return (
        f"Arm {log.arms[arm]} was played {total[arm] / len(log):.3g} times as often as its "
        "probabilities say. Traffic was not divided as stated, or rows are missing."
    )


def sorted_by_reward(log: Log) -> str | None:
    """Each row's baseline comes from the rows before it, which would then give its reward away."""
    earlier, later = log.reward[:-1], log.reward[1:]
    if not ((later >= earlier).all() or (later <= earlier).all()):
        return None
    counts = np.unique(log.reward, return_counts=True)[1].tolist()
    orders = math.lgamma(len(log) + 1) - sum(math.lgamma(count + 1) for count in counts)
    if orders < math.log(2 / FALSE_ALARM) or len(log) - max(counts) < 5:
        return None
    return "The log is sorted by reward. It needs its real order, or a time column (--time)."


@compiled
def _loyalty(order: Ints, visitors: Ints, played: Ints, probability: Floats) -> tuple[float, int]:
    """The log likelihood ratio, and the first row that kept its visitor's arm."""
    evidence, first = np.zeros(len(LOYALTY)), len(order)
    for at in range(1, len(order)):
        last, row = order[at - 1], order[at]
        if visitors[row] == visitors[last] and visitors[row] != identities.NO_ID:
            kept = played[row] == played[last]
            first = min(first, row) if kept else first
            for k in range(len(LOYALTY)):
                evidence[k] += math.log(1.0 - LOYALTY[k] + LOYALTY[k] * kept / probability[row])
    return evidence.max(), first


@compiled
def _inverse_sums(arms: int, played: Ints, probability: Floats) -> Floats:
    sums = np.zeros((arms, 2))
    for row in range(len(played)):
        inverse = 1.0 / probability[row]
        sums[played[row], 0] += inverse
        sums[played[row], 1] += inverse * inverse
    return sums

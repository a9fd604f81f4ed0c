import math

import numpy as np
import pytest

import regretless as rl

POINT = np.array([0.5, 0.25])


@pytest.mark.parametrize(
    ("loss", "value"),
    [
        (rl.LinearLoss([2, -8]), -1),
        (rl.Quadratic([[8, 8], [0, 16]], [1, 0], constant=1), 3.5),
        (rl.SquaredError([2, 4], 5), 9),
        (rl.SquaredError([[2, 4], [2, 0]], [5, 0]), 10),
        (rl.AbsoluteError([2, 4], 5), 3),
        (rl.HingeLoss([2, 4], 1), 0),
        (rl.HingeLoss([2, 4], 0), 3),
        (rl.LogisticLoss([2, 4], -1), math.log(1 + math.e**2)),
        (rl.LogisticLoss([2, 4], True), math.log(1 + math.e**-2)),
        (rl.LogisticLoss([2e4, 0], -1), 1e4),
        (rl.LogWealth([2, 4]), -math.log(2)),
    ],
)
def test_values_and_gradients(loss, value):
    assert loss(POINT) == pytest.approx(value)
    slopes = [(loss(POINT + step) - loss(POINT - step)) / 2e-6 for step in 1e-6 * np.eye(2)]
    assert loss.evaluate(POINT)[1] == pytest.approx(slopes, rel=1e-6)


def test_a_reused_buffer_does_not_change_a_past_loss():
    row = np.array([1.0, 0.0])
    losses = [rl.SquaredError(row, 0), rl.LinearLoss(row), rl.Quadratic(np.zeros((2, 2)), row)]
    row[:] = 9
    assert [loss(POINT) for loss in losses] == [0.25, 0.5, 0.5]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: rl.Quadratic([[1, 0], [0, -1]], [0, 0]), "not convex"),
        (lambda: rl.Quadratic([[1]], [0, 0]), "shape"),
        (lambda: rl.SquaredError([[1, 2], [3, math.nan]], [0, 0]), r"features\[1, 1\] is nan"),
        (lambda: rl.SquaredError([1, 2], math.inf), "target"),
        (lambda: rl.SquaredError([1, 2], [1, 2]), "one target"),
        (lambda: rl.SquaredError([1, "x"], 1), "numbers"),
        (lambda: rl.SquaredError([1e200, 0], 0), "Rescale"),
        (lambda: rl.Quadratic([[1e200]], [0]), "Rescale"),
        (lambda: rl.HingeLoss([1, 2], 2), "label"),
        (lambda: rl.LogWealth([1, 0]), r"relatives\[1\] must be above 0"),
        (lambda: rl.CustomLoss(1, 2), "functions"),
    ],
)
def test_bad_losses_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()

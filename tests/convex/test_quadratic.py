import numpy as np
import pytest
from scipy.optimize import lsq_linear

from regretless.convex.quadratic import minimize_on_ball, minimize_on_box, minimize_on_simplex


def problem(seed, spread=0):
    """A random quadratic: often singular, with repeated columns, and scales up to 10**spread."""
    random = np.random.default_rng(seed)
    size = random.integers(1, 45)
    rows = random.normal(size=(random.integers(0, 2 * size + 1), size))
    rows += random.choice([0, 30]) * random.normal(size=(len(rows), 1))
    if seed % 3 == 0:
        rows = rows[:, random.integers(size, size=size)]
    rows *= 10.0 ** random.uniform(-spread, spread, size)
    vector = [np.zeros(size), random.normal(size=size), rows.T @ random.normal(size=len(rows))]
    return rows.T @ rows, vector[random.integers(3)]


@pytest.mark.parametrize("spread", [0, 3, 12, 60])
def test_simplex_answer_meets_the_optimality_conditions(spread):
    for seed in [*range(1500), 5705, 8959]:
        matrix, vector = problem(seed, spread)
        start = None if seed % 2 else np.full(len(vector), 1 / len(vector))
        point = minimize_on_simplex(matrix, vector, start)
        assert point.min() >= 0 and point.sum() == pytest.approx(1, abs=1e-14)
        slopes = matrix @ point + vector
        noise = 1e-13 * (abs(matrix) @ point + abs(vector))
        assert (slopes - noise)[point > 0].max() <= (slopes + noise).min(), seed


def test_a_wild_coordinate_does_not_blur_the_others():
    point = minimize_on_simplex(np.diag([1e40, 1.0, 3.0]), np.zeros(3))
    assert point == pytest.approx([0, 0.75, 0.25], abs=1e-15)


def test_box_agrees_with_bounded_least_squares():
    for seed in range(100):
        random = np.random.default_rng(seed)
        rows, targets = random.normal(size=(random.integers(2, 12), 6)), random.normal(size=12)
        targets = 3 * targets[: len(rows)]
        lower = random.choice([-np.inf, -1, 0], 6)
        upper = random.choice([np.inf, 0.5], 6)
        point = minimize_on_box(rows.T @ rows, -targets @ rows, lower, upper, np.zeros(6))
        expected = lsq_linear(rows, targets, (lower, upper), method="bvls").cost
        assert ((lower <= point) & (point <= upper)).all()
        assert np.sum((rows @ point - targets) ** 2) / 2 == pytest.approx(expected, abs=1e-9)


def test_box_reports_a_quadratic_that_falls_for_ever():
    endless = np.full(2, np.inf)
    flat, zeros = np.ones((2, 2)), np.zeros(2)
    assert minimize_on_box(flat, np.array([1.0, 0]), -endless, endless, zeros) is None
    assert minimize_on_box(0 * flat, np.array([-1.0, 0]), zeros, endless, zeros) is None


def test_ball_answer_meets_the_optimality_conditions():
    for seed in range(200):
        matrix, vector = problem(seed)
        point = minimize_on_ball(matrix, vector, 2.0)
        slopes = matrix @ point + vector
        assert np.linalg.norm(point) <= 2 + 1e-12
        assert slopes @ point + 2 * np.linalg.norm(slopes) <= 1e-11 * (1 + abs(matrix).max())


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match=r"matrix\[0, 1\] is nan"):
        minimize_on_simplex([[1, np.nan], [0, 1]], [0, 0])
    with pytest.raises(ValueError, match="shape"):
        minimize_on_simplex(np.eye(3), [0, 0])

"""The best fixed mix under a loss with a kink at 0, such as the absolute or pinball loss.

That is a linear program, but a dense one, on which SciPy's solvers are slow. Here it is solved by
an interior-point method (Mehrotra 1992), each step of which is one weighted least-squares fit.
"""

import numpy as np

from regretless.base.arrays import Floats

BLOCK_ROWS = 4096
MOST_STEPS = 100
TOLERANCE = 1e-6
NEWCOMERS = 100
TOWARDS_THE_EDGE = 0.99


def least_kinked_loss(errors: Floats, over: float, under: float, guess: Floats) -> Floats:
    """Weights on the simplex with the least sum of max(over * r, -under * r), r = errors @ weights.

    Most experts get no weight, so it starts from those in `guess`, and adds any that would help.
    """
    count = errors.shape[1]
    chosen = np.flatnonzero(guess) if count > NEWCOMERS else np.arange(count)
    while True:
        part = errors if len(chosen) == count else errors[:, chosen]
        mix, slopes = _interior_point(part, over, under)
        prices = slopes @ errors
        # No mix can lose less than the lowest price, or than 0.
        level = prices[chosen].min()
        cheaper = np.count_nonzero(prices < level * (1 - TOLERANCE)) if level > 0 else 0
        if not cheaper:
            weights = np.zeros(count)
            weights[chosen] = mix / mix.sum()
            return weights
        prices[chosen] = np.inf
        chosen = np.union1d(chosen, prices.argsort()[: cheaper + NEWCOMERS])


def _interior_point(errors: Floats, over: float, under: float) -> tuple[Floats, Floats]:
    """The weights, and the loss's slope at each row, which proves that they are best.

    `primal` holds the weights and each row's excess and shortfall, and `dual` the slack of each.
    Both stay feasible, so their product is the most that is left to gain.
    """
    rows, count = errors.shape
    cuts = [count, count + rows]
    sizes = np.sqrt(np.einsum("ij,ij->j", errors, errors) / rows)
    slopes = np.full(rows, (over - under) / 2)
    if not sizes.all():
        return np.eye(1, count, int(sizes.argmin()))[0], 0 * slopes
    weights = (1 / sizes) / (1 / sizes).sum()
    residuals, prices, room = errors @ weights, slopes @ errors, weights @ sizes
    slack = prices - prices.min() + room / weights.max()
    primal = np.concatenate([weights, residuals.clip(0) + room, (-residuals).clip(0) + room])
    dual = np.concatenate([slack, over - slopes, under + slopes])

    def direction(aim: Floats) -> tuple[Floats, Floats]:
        """Newton's step that changes primal * dual by `aim`."""
        own, up, down = np.split(aim / dual, cuts)
        pull = own / of_weights + (stiffness * (up - down)) @ errors
        moves, level = np.linalg.solve(matrix, np.column_stack([pull, np.ones(count)])).T
        rise = -moves.sum() / level.sum()
        moves = moves + rise * level
        turn = stiffness * (errors @ moves - up + down)
        return (
            np.concatenate([moves, up + of_excess * turn, down - of_shortfall * turn]),
            np.concatenate([turn @ errors - rise, -turn, turn]),
        )

    for _ in range(MOST_STEPS):
        weights, excess, shortfall = np.split(primal, cuts)
        loss = over * excess.sum() + under * shortfall.sum()
        if (gap := primal @ dual) <= TOLERANCE * max(loss, TOLERANCE * rows * sizes.min()):
            break
        of_weights, of_excess, of_shortfall = np.split(primal / dual, cuts)
        stiffness = 1 / (of_excess + of_shortfall)
        matrix = _weighted_squares(errors, stiffness)
        # The share of the diagonal keeps identical experts from making the matrix singular.
        matrix[np.diag_indices(count)] += 1 / of_weights + 1e-13 * matrix.diagonal()
        products = primal * dual
        ahead, turn = direction(-products)
        hope = (primal + _stride(primal, ahead) * ahead) @ (dual + _stride(dual, turn) * turn)
        ahead, turn = direction((hope / gap) ** 3 * gap / len(primal) - products - ahead * turn)
        primal += _stride(primal, ahead) * ahead
        dual += _stride(dual, turn) * turn
    return primal[:count], dual[count + rows :] - under


def _weighted_squares(errors: Floats, row_weights: Floats) -> Floats:
    total = np.zeros((errors.shape[1],) * 2)
    for start in range(0, len(errors), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        part = errors[block] * np.sqrt(row_weights[block, None])
        total += part.T @ part
    return total


def _stride(values: Floats, step: Floats) -> float:
    """How much of `step` keeps all `values` above 0."""
    return TOWARDS_THE_EDGE / max(-float((step / values).min()), TOWARDS_THE_EDGE)

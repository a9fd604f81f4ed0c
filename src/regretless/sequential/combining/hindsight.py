"""What could have been achieved knowing the outcomes: the yardsticks for a combination."""

import numpy as np

from regretless.base.arrays import Floats
from regretless.convex.quadratic import minimize_on_simplex
from regretless.sequential.combining.losses import ErrorCost

BLOCK_ROWS = 4096
MOST_STEPS = 300
NEWCOMERS = 30
TOLERANCE = 1e-8


class Hindsight:
    """The experts' errors on rows with an outcome. A gap is filled with the others' mean."""

    def __init__(self, table: Floats, outcomes: Floats) -> None:
        self.table, self.outcomes = table, outcomes
        self.errors = table - outcomes[:, None]
        self.rows = np.full(table.shape[1], len(table))  # that each expert forecast
        if (gapped := np.isnan(self.errors.sum(axis=1))).any():
            errors = self.errors[gapped]
            gaps = np.isnan(errors)
            self.rows -= gaps.sum(axis=0)
            self.errors[gapped] = np.where(gaps, np.nanmean(errors, axis=1)[:, None], errors)

    def expert_losses(self, cost: ErrorCost, own_rows: bool = False) -> Floats:
        """Each expert's mean loss, over all rows or only those that it forecast."""
        totals = np.zeros(self.errors.shape[1])
        for block in self._blocks():
            losses = cost.value(self.errors[block], self.outcomes[block, None])
            totals += losses.sum(axis=0, where=~np.isnan(self.table[block]) if own_rows else True)
        return totals / (np.maximum(self.rows, 1) if own_rows else len(self.errors))

    def mix_loss(self, cost: ErrorCost, weights: Floats) -> float:
        return float(cost.value(self.errors @ weights, self.outcomes).mean())

    def best_mix(self, cost: ErrorCost) -> Floats:
        """The fixed weights, at least 0 and summing to 1, with the least loss."""
        weights = minimize_on_simplex(self.errors.T @ self.errors, np.zeros(len(self.rows)))
        return weights if cost.is_squared else self._reweighted(cost, weights)

    def _reweighted(self, cost: ErrorCost, weights: Floats) -> Floats:
        """Minimize a kinked loss by parabolas that lie above it (Hunter and Lange 2000)."""
        scale = 1 / abs(self.outcomes) if cost.is_relative else np.ones(len(self.outcomes))
        tilt = (cost.over - cost.under) / (cost.over + cost.under) * (scale @ self.errors)
        loss = self.mix_loss(cost, weights)
        for _ in range(MOST_STEPS if loss > 0 else 0):
            sizes = abs(residuals := self.errors @ weights)
            roots = np.sqrt(scale / np.maximum(sizes, TOLERANCE * sizes.mean()))
            slopes = (roots**2 * residuals) @ self.errors + tilt
            # Most experts have no weight and no prospect of any, so a step can leave them out.
            chosen = np.union1d(np.flatnonzero(weights), slopes.argsort()[:NEWCOMERS])
            columns = chosen if len(chosen) < len(weights) else slice(None)
            scaled = (self.errors[block, columns] * roots[block, None] for block in self._blocks())
            matrix, aim = sum(part.T @ part for part in scaled), np.zeros(len(weights))
            aim[columns] = minimize_on_simplex(matrix, tilt[columns], weights[columns])
            before = loss
            weights, loss = self._along(cost, weights, aim, loss)
            # Steps cost more with many experts, and the answer is only a yardstick.
            if before - loss <= TOLERANCE * len(weights) * before or loss == 0:
                break
        corner = np.eye(1, len(weights), int(self.expert_losses(cost).argmin()))[0]
        return corner if self.mix_loss(cost, corner) < loss else weights

    def _along(
        self, cost: ErrorCost, start: Floats, aim: Floats, loss: float
    ) -> tuple[Floats, float]:
        """The parabolas' steps are short, so double one for as long as that helps."""
        best, stretch = start, 1.0
        while True:
            point = np.maximum(start + stretch * (aim - start), 0.0)
            point /= point.sum()
            if not (lower := self.mix_loss(cost, point)) < loss:
                return best, loss
            best, loss, stretch = point, lower, 2 * stretch

    def _blocks(self) -> list[slice]:
        return [slice(row, row + BLOCK_ROWS) for row in range(0, len(self.errors), BLOCK_ROWS)]

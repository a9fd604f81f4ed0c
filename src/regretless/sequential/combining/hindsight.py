"""What could have been achieved knowing the outcomes: the yardsticks for a combination."""

import numpy as np

from regretless.base.arrays import Floats
from regretless.convex.quadratic import minimize_on_simplex
from regretless.sequential.combining.kinked import BLOCK_ROWS, least_kinked_loss
from regretless.sequential.combining.losses import ErrorCost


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
        if cost.is_squared:
            return weights
        errors = self.errors / abs(self.outcomes[:, None]) if cost.is_relative else self.errors
        weights = least_kinked_loss(errors, cost.over, cost.under, weights)
        # That stops just short of a corner, which must not look better than the best mix.
        corner = np.eye(1, len(weights), int(self.expert_losses(cost).argmin()))[0]
        return min(corner, weights, key=lambda mix: self.mix_loss(cost, mix))

    def _blocks(self) -> list[slice]:
        return [slice(row, row + BLOCK_ROWS) for row in range(0, len(self.errors), BLOCK_ROWS)]

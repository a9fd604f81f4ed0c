"""What a forecast's error costs."""

from typing import Any, NamedTuple

from regretless.base.checks import finite, unknown

LOSSES = ("squared", "absolute", "percentage", "pinball")


class ErrorCost(NamedTuple):
    """A convex loss. Its methods take numbers or arrays."""

    is_squared: bool
    is_relative: bool
    over: float  # otherwise, the cost of each unit too high
    under: float

    def slope(self, error: Any, outcome: Any) -> Any:
        """The derivative in the forecast, where `error` is forecast - outcome."""
        if self.is_squared:
            return 2.0 * error
        slope = (error > 0) * self.over - (error < 0) * self.under
        return slope / abs(outcome) if self.is_relative else slope

    def value(self, error: Any, outcome: Any) -> Any:
        return error * error if self.is_squared else error * self.slope(error, outcome)


def named_loss(loss: str | None, quantile: float | None) -> tuple[str, float | None]:
    """The loss and its quantile, checked. A quantile alone means the pinball loss."""
    name = str(loss).lower() if loss is not None else "squared" if quantile is None else "pinball"
    if name not in LOSSES:
        raise unknown("loss", loss, LOSSES)
    if name != "pinball":
        if quantile is not None:
            raise ValueError(f"A quantile belongs to the pinball loss, not the {name} loss.")
        return name, None
    level = 0.5 if quantile is None else finite(quantile, "quantile")
    if not 0 < level < 1:
        raise ValueError(f"quantile must be above 0 and below 1, such as 0.9, not {level:g}.")
    return name, level


def error_cost(loss: str, quantile: float | None) -> ErrorCost:
    over, under = (1.0, 1.0) if quantile is None else (1 - quantile, quantile)
    return ErrorCost(loss == "squared", loss == "percentage", over, under)

"""Loss estimates: from one arm's loss, an unbiased guess at every arm's."""

from regretless.bandits.contract import Decision, Turn
from regretless.base.arrays import Floats
from regretless.kernel import add_at, kernel, where


@kernel
def charge(losses: Floats, turn: Turn, decision: Decision, loss: float) -> None:
    """Add the importance-weighted estimate of this round's losses to `losses`."""
    add_at(losses, decision.arm, loss / decision.probability)
    charge_absent(losses, turn, loss)


@kernel
def charge_absent(losses: Floats, turn: Turn, loss: float) -> None:
    """Charge disallowed arms the loss that was seen. Charging 0 would reward their absence."""
    if turn.restricted:
        for arm in range(len(losses)):
            losses[arm] += where(turn.allows(arm), 0.0, loss)

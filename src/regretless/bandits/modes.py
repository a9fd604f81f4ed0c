"""Running an algorithm in the fastest way that its code allows."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from regretless.kernel import CompileError, Mode, Packed
from regretless.kernel.packing import layout

State = TypeVar("State")

_slowed: dict[Any, Mode] = {}


def fastest(
    state: State, mode: Mode, prepare: Callable[[Packed[State]], object], name: str
) -> Packed[State]:
    """`state` packed in `mode`, or in the next slower one for which `prepare` can compile it.

    The user is told once why `name` is slow.
    """
    identity, modes = (layout(state), mode), list(Mode)
    packed, obstacle = None, ""
    for attempt in modes[modes.index(_slowed.get(identity, mode)) :]:
        try:
            prepare(packed := Packed(state, attempt))
            break
        except CompileError as error:
            obstacle = f"It cannot run {attempt.value}: {error}"
    assert packed is not None  # plain Python always runs
    if obstacle:
        _slowed[identity] = packed.mode
        logging.getLogger("regretless").warning("%s is slower than it could be. %s", name, obstacle)
    return packed

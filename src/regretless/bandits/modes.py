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
    identity = layout(state), mode
    modes = list(Mode)
    for attempt in modes[modes.index(_slowed.get(identity, mode)) : -1]:
        try:
            packed = Packed(state, attempt)
            prepare(packed)
        except CompileError as error:
            _slowed[identity] = modes[modes.index(attempt) + 1]
            logging.getLogger("regretless").warning(
                "%s is slower than it could be: it cannot run %s. The cause: %s",
                *(name, attempt.value, error),
            )
        else:
            return packed
    return Packed(state, Mode.PYTHON)

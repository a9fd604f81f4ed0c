"""Packed states that are used again. Packing one costs as much as playing a short job."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from regretless.kernel import Mode, Packed
from regretless.kernel.packing import is_ours, is_state

MOST_SPARES = 256  # for each thread
MOST_WORDS = 2**14  # a larger state takes longer to play than to pack


class Refillable(Packed[Any]):
    """Compiled state that can take on the values of any other of the same form."""

    def __init__(self, state: Any, mode: Mode) -> None:
        self._places: list[tuple[Any, int]] = []  # each field's copy, and its place in the header
        super().__init__(state, mode)
        owners: Any = self._address.owners
        self._header, self._reals = owners[0], owners[0].view(np.float64)

    def _describe(self, part: Any) -> Any:
        if not is_state(part) and part is not None:
            is_own = isinstance(part, np.ndarray) and part.flags.writeable
            self._places.append((part.view(np.ndarray) if is_own else None, len(self._words)))
        return super()._describe(part)

    def refill(self, fields: list[Any]) -> None:
        self._fields = fields  # the header points into their shared arrays
        for field, (copy, place) in zip(fields, self._places, strict=True):
            if copy is not None:
                copy[...] = field[..., None] if type(field) is np.ndarray else field[..., None, :]
            elif isinstance(field, np.ndarray):
                self._header[place] = field.ctypes.data
            elif isinstance(field, float | np.floating):
                self._reals[place] = field
            else:
                self._header[place] = field


class Spares(threading.local):
    """Each thread's own, so what it is lent is good until it borrows again."""

    def __init__(self) -> None:
        self._by_form: dict[tuple[Any, ...], Refillable | None] = {}  # None if met only once

    def borrow(self, state: Any, pack: Callable[[Any], Packed[Any]]) -> Packed[Any]:
        """`state` packed for lanes: in a spare if one fits, and otherwise by `pack`."""
        form: list[Any] = []
        fields: list[Any] = []
        _survey(state, form, fields)
        if spare := self._by_form.get(key := tuple(form)):
            spare.refill(fields)
            return spare
        packed = pack(state)
        # Users' code may have changed since it was compiled, which only packing notices.
        if packed.mode is Mode.LANES and packed.body.size <= MOST_WORDS and is_ours(state):
            if len(self._by_form) == MOST_SPARES:
                self._by_form.clear()
            self._by_form[key] = Refillable(state, packed.mode) if key in self._by_form else None
        return packed


def _survey(state: Any, form: list[Any], fields: list[Any]) -> None:
    for field in state:
        form.append(type(field))
        if isinstance(field, tuple):
            _survey(field, form, fields)
        elif field is not None:
            fields.append(field)
            if isinstance(field, np.ndarray):
                form += field.shape, field.dtype, field.flags.num

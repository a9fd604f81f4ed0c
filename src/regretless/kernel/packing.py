"""State laid out flat, so that it is cheap to pass to compiled code, to copy and to widen."""

import copy
import enum
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numba import typeof, types
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, unbox
from numpy.typing import ArrayLike, NDArray

from regretless.kernel.frozen import frozen_values, is_our_code
from regretless.kernel.jit import JIT_IS_ON, CompileError, dispatcher, entry_point
from regretless.kernel.lanes import FLAG, INTEGER, REAL, WIDTH, Lanes
from regretless.kernel.octets import Octets
from regretless.kernel.primitives import to_bits
from regretless.kernel.tables import LaneArray

State = TypeVar("State")
ITEMS = {np.dtype(np.float64): REAL, np.dtype(np.int64): INTEGER}
WORDS_IN_A_CACHE_LINE = 8


class Mode(enum.Enum):
    """How code runs, fastest first."""

    LANES = "on vector instructions"
    SINGLE = "compiled"
    PYTHON = "as plain Python"


def shared(values: ArrayLike, dtype: type = np.float64) -> NDArray[Any]:
    """`values` as a read-only array. In a state, all runs share it and it is never copied."""
    view: NDArray[Any] = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


class Packed(Generic[State]):
    """A copy of `state`, ready to run in the given `mode`.

    A state is a `NamedTuple` of constants (numbers or None), float64 and int64 arrays, and other
    such tuples. Only arrays change; a number that must change is an array of length 1.

    Attributes:
        state: the copy. In lanes, each writable array has a last axis over runs.
        body: the memory behind all its writable arrays.
    """

    def __init__(self, state: State, mode: Mode, width: int = WIDTH) -> None:
        self.mode = mode if JIT_IS_ON else Mode.PYTHON
        self.width = width if self.mode is Mode.LANES else 1
        self._ours = is_ours(state)
        self._words: list[int] = []
        self.body = _aligned_words(self.width * words_in(state))
        self._free = self.body
        self.state: State = rebuild(state, self._place)
        if self.mode is not Mode.PYTHON:
            self._type = self._describe(self.state)
            header = np.array(self._words, np.int64)
            self._address = _Address(header.ctypes.data)
            self._address.owners = header, self.state

    def bind(self, function: Callable[..., Any], *examples: Any, long: bool = False) -> Any:
        """`function` with this state as its first argument.

        Later arguments must always have the types of `examples`: calls do not check them. A `long`
        function releases the GIL. Users' own code is compiled with bounds checks.

        Raises:
            CompileError: if the function cannot run in this mode.
        """
        if self.mode is Mode.PYTHON:
            return functools.partial(function, self.state)
        code = _code(function, self._ours, long, self._type, *map(typeof, examples))
        return functools.partial(code, self._address)

    def _place(self, leaf: Any) -> Any:
        if not _is_own(leaf):
            return leaf if is_constant(leaf) else copy.deepcopy(leaf)
        size = leaf.size * self.width
        words, self._free = self._free[:size].view(leaf.dtype), self._free[size:]
        if self.mode is not Mode.LANES:
            view = words.reshape(leaf.shape)
            view[...] = leaf
        elif isinstance(leaf, Octets):
            view = words.reshape(len(leaf), self.width, -1)
            view[...] = leaf[:, None]
        else:
            view = words.reshape(*leaf.shape, self.width)
            view[...] = leaf[..., None]
        return view.view(type(leaf))

    def _describe(self, part: Any) -> Any:
        """The Numba type of `part`. What `_read` needs to rebuild it joins the header."""
        if isinstance(part, np.ndarray) and part.dtype in ITEMS and part.flags.c_contiguous:
            shape, own, octets = list(part.shape), part.flags.writeable, isinstance(part, Octets)
            if own and self.mode is Mode.LANES:
                del shape[-2 if octets else -1]
            self._words += [part.ctypes.data, *shape]
            width = self.width if self.mode is Mode.LANES else None
            return _array_type(part.dtype, len(shape), own, octets, width)
        if is_state(part):
            fields = tuple(self._describe(field) for field in part)
            cls: type = type(part)
            return _tuple_type(cls, frozen_values(cls), fields)
        if part is None:
            return types.none
        if isinstance(part, bool | int | float | np.bool_ | np.integer | np.floating):
            is_real = isinstance(part, float | np.floating)
            self._words.append(to_bits(float(part)) if is_real else int(part))
            return REAL if is_real else FLAG if isinstance(part, bool | np.bool_) else INTEGER
        held = f"{part.dtype} array" if isinstance(part, np.ndarray) else type(part).__name__
        raise CompileError(f"its state holds a {held}, not a number or a 64-bit array")


# Making Numba's types would be most of the cost of packing, so they are kept.
@functools.cache
def _array_type(dtype: Any, ndim: int, own: bool, octets: bool, width: int | None) -> Any:
    if width is None:
        return types.Array(ITEMS[dtype], ndim, "C", readonly=not own)
    return LaneArray(Lanes(ITEMS[dtype], width) if own else ITEMS[dtype], ndim, octets)


@functools.cache
def _tuple_type(cls: type, _frozen: int, fields: tuple[Any, ...]) -> Any:
    return _Tuple(fields, cls)


def is_state(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def rebuild(state: Any, change: Callable[[Any], Any]) -> Any:
    """`state` with `change` applied to each field that is not itself a state."""
    if not is_state(state):
        return change(state)
    return tuple.__new__(type(state), [rebuild(field, change) for field in state])


def leaves(state: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each field that is not itself a state, with its dotted name."""
    if not is_state(state):
        yield path, state
        return
    for name, field in zip(state._fields, state, strict=True):
        yield from leaves(field, f"{path}.{name}" if path else name)


def layout(state: Any) -> Any:
    """The classes of `state` and of all its parts, as a key."""
    return (type(state), *map(layout, state)) if is_state(state) else type(state)


def words_in(state: Any) -> int:
    """How many 8-byte numbers one run of `state` needs."""
    if is_state(state):
        return sum(map(words_in, state))
    return int(state.size) if _is_own(state) else 0


def is_ours(state: Any) -> bool:
    """Whether all the code in `state` is this library's own."""
    if not is_state(state):
        return True
    return is_our_code(type(state)) and all(map(is_ours, state))


def is_flat(state: Any) -> bool:
    """Whether all that can change in `state` lies in a packed copy's `body`."""
    return all(_is_own(leaf) or is_constant(leaf) for _, leaf in leaves(state))


def is_constant(leaf: Any) -> bool:
    if isinstance(leaf, np.ndarray):
        return not leaf.flags.writeable
    return (
        leaf is None or isinstance(leaf, bool | int | float | np.generic) or inspect.isroutine(leaf)
    )


def _is_own(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray) and leaf.flags.writeable and leaf.dtype in ITEMS


def _aligned_words(count: int) -> NDArray[np.int64]:
    words = np.zeros(count + WORDS_IN_A_CACHE_LINE, np.int64)
    start = -words.ctypes.data // 8 % WORDS_IN_A_CACHE_LINE
    return words[start : start + count]


@functools.cache
def _code(function: Callable[..., Any], ours: bool, long: bool, state: Any, *others: Any) -> Any:
    return entry_point(_dispatcher(function, ours, long), (_PackedTuple(state), *others))


@functools.cache
def _dispatcher(function: Callable[..., Any], ours: bool, long: bool) -> Any:
    # Users' code may allocate, index wrongly, or change with no change in our source.
    return dispatcher(function, cache=ours, nogil=long, _nrt=not ours, boundscheck=not ours)


class _Address(int):
    """Where a header lies. It keeps the header and the arrays alive."""

    owners: object


class _Tuple(types.NamedTuple):  # type: ignore[misc]
    """Caches go by a type's name, so here it tells modules, and users' changes, apart."""

    def __init__(self, fields: Any, cls: type) -> None:
        super().__init__(fields, cls)
        spelled = ", ".join(map(str, fields))
        self.name = f"{cls.__module__}.{cls.__qualname__}({spelled})#{frozen_values(cls)}"

    @property
    def key(self) -> Any:
        return self.instance_class, self.name

    def __bool__(self) -> bool:
        return True  # Numba passes no `self` to the methods of a false type, such as an empty one


class _PackedTuple(_Tuple):
    """A state that Python passes as the address of its header."""

    def __init__(self, state: Any) -> None:
        super().__init__(state.types, state.instance_class)


register_model(_Tuple)(models.TupleModel)
register_model(_PackedTuple)(models.TupleModel)


@unbox(_PackedTuple)  # type: ignore[untyped-decorator]
def _unbox(kind: Any, address: Any, unboxer: Any) -> Any:
    builder = unboxer.builder
    header = builder.bitcast(unboxer.pyapi.long_as_voidptr(address), cgutils.intp_t.as_pointer())

    def words() -> Iterator[Any]:
        position = 0
        while True:
            yield builder.load(cgutils.gep(builder, header, position))
            position += 1

    return NativeValue(_read(unboxer.context, builder, kind, words()))


def _read(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, _Tuple):
        fields = [_read(context, builder, field, words) for field in kind]
        return context.make_tuple(builder, kind, fields)
    if kind == types.none:
        return context.get_dummy_value()
    if kind == REAL:
        return builder.bitcast(next(words), context.get_value_type(REAL))
    if kind in (INTEGER, FLAG):
        return context.cast(builder, next(words), INTEGER, kind)
    array = context.make_helper(builder, kind)
    array.data = builder.inttoptr(next(words), array.data.type)
    shape = [next(words) for _ in range(kind.ndim)]
    array.shape = cgutils.pack_array(builder, shape)
    if isinstance(kind, types.Array):
        strides = [cgutils.intp_t(8)]
        for length in reversed(shape):
            strides.insert(0, builder.mul(strides[0], length))
        array.itemsize, array.nitems = strides[-1], builder.sdiv(strides[0], strides[-1])
        array.strides = cgutils.pack_array(builder, strides[1:])
    return array._getvalue()

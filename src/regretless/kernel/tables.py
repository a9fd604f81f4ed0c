"""Arrays that hold lanes, and indexing with a different position in each run."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, make_attribute_wrapper, models, register_model

from regretless.kernel.lanes import (
    HAS_AVX512,
    INTEGER,
    REAL,
    any_lane,
    convert,
    define_typing,
    is_numeric,
    is_wide,
    item_of,
    repeat,
    shaped,
)

# Up to this length, visiting every row under a mask beats going to each run's own row.
FEW_ROWS = 10


class LaneArray(types.Type):  # type: ignore[misc]
    """An array as lanes see it.

    If `dtype` is lanes, memory has one more axis, the last, over runs. If it is a plain number,
    all runs share the array and only read it. With `octets`, runs are the last axis but one.
    """

    mutable = True

    def __init__(self, dtype: Any, ndim: int, octets: bool = False) -> None:
        self.dtype, self.ndim, self.octets = dtype, ndim, octets
        super().__init__(f"{'octets' if octets else 'array'}({dtype}, {ndim}d)")


@register_model(LaneArray)
class _LaneArrayModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LaneArray) -> None:
        members = [
            ("data", types.CPointer(kind.dtype)),
            ("shape", types.UniTuple(INTEGER, kind.ndim)),
        ]
        super().__init__(manager, kind, members)


make_attribute_wrapper(LaneArray, "shape", "shape")


def _parts(index: Any) -> tuple[Any, ...]:
    return tuple(index) if isinstance(index, types.BaseTuple) else (index,)


def _fits(table: Any, index: Any) -> bool:
    parts = _parts(index)
    return (
        isinstance(table, LaneArray)
        and len(parts) == table.ndim
        and all(is_numeric(part) and item_of(part) == INTEGER for part in parts)
    )


def _get_rule(table: Any, index: Any) -> Any:
    if not _fits(table, index):
        return None
    return shaped(item_of(table.dtype), table.dtype, *_parts(index))(table, types.unliteral(index))


def _set_rule(table: Any, index: Any, value: Any) -> Any:
    if _fits(table, index) and is_wide(table.dtype) and is_numeric(value):
        return types.none(table, types.unliteral(index), types.unliteral(value))
    return None


class _Access:
    """One indexing of a table, as a position among its rows taken flat."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder = context, builder
        table, index = signature.args[:2]
        self.per_run = is_wide(table.dtype)
        self.kind = shaped(item_of(table.dtype), table.dtype, *_parts(index))
        self.vector_type = context.get_value_type(self.kind)
        helper = context.make_helper(builder, table, values[0])
        self.data, self.ndim = helper.data, table.ndim
        shape = cgutils.unpack_tuple(builder, helper.shape)
        self.length = shape[0]
        tupled = isinstance(index, types.BaseTuple)
        parts = cgutils.unpack_tuple(builder, values[1]) if tupled else [values[1]]
        self.octets = getattr(table, "octets", False)
        self.scattered = self.octets or is_wide(*_parts(index))
        self.position = self._spread(cgutils.intp_t(0))
        for part, kind, length in zip(parts, _parts(index), shape, strict=True):
            step = self._checked(part, kind, length)
            self.position = builder.add(builder.mul(self.position, self._spread(length)), step)

    def _spread(self, scalar: Any) -> Any:
        return repeat(self.builder, scalar, self.kind.width) if self.scattered else scalar

    def _checked(self, part: Any, kind: Any, length: Any) -> Any:
        builder = self.builder
        if not is_wide(kind):
            part = self.context.cast(builder, part, kind, INTEGER)
            from_end = builder.icmp_signed("<", part, part.type(0))
            part = self._spread(builder.select(from_end, builder.add(part, length), part))
        if self.context.enable_boundscheck:
            outside = any_lane(builder, builder.icmp_unsigned(">=", part, self._spread(length)))
            with cgutils.if_unlikely(builder, outside):
                message = ("index is out of bounds",)
                self.context.call_conv.return_user_exc(builder, IndexError, message)
        return part

    def _row(self, position: Any) -> Any:
        return self.builder.gep(self.data, [position])

    def _load_row(self, position: Any) -> Any:
        row = self.builder.load(self._row(position), align=8)
        return row if self.per_run else self._spread(row)

    def _addresses(self) -> Any:
        """Each run's own address, as a vector of pointers."""
        builder, width = self.builder, self.kind.width
        offsets = self.position

        def each(number: Callable[[int], int]) -> Any:
            return self.position.type([number(run) for run in range(width)])

        if self.per_run:
            together = 8 if self.octets else 1
            within = builder.and_(offsets, each(lambda _: together - 1))
            offsets = builder.mul(builder.sub(offsets, within), each(lambda _: width))
            offsets = builder.add(builder.add(offsets, within), each(lambda run: run * together))
        offsets = builder.mul(offsets, each(lambda _: 8))
        start = repeat(builder, builder.ptrtoint(self.data, cgutils.intp_t), width)
        pointers = ir.VectorType(self.vector_type.element.as_pointer(), width)
        return builder.inttoptr(builder.add(start, offsets), pointers)

    def _masked(self, name: str, result: Any, *arguments: Any) -> Any:
        width = self.kind.width
        suffix = f"v{width}{'i64' if self.kind.item == INTEGER else 'f64'}.v{width}p0"
        return _call(self.builder, f"llvm.masked.{name}.{suffix}", result, *arguments)

    def _is_short(self, rows: int) -> Any:
        return self.builder.icmp_signed(
            "<=", self.length, self.length.type(rows * (self.ndim == 1))
        )

    def _merge(self, row: Any, yes: Any, no: Any) -> Any:
        is_here = self.builder.icmp_signed("==", self.position, self._spread(row))
        return self.builder.select(is_here, yes, no)

    def _change_rows(self, change: Callable[[Any], Any]) -> None:
        with cgutils.for_range(self.builder, self.length) as loop:
            old = self._load_row(loop.index)
            self.builder.store(self._merge(loop.index, change(old), old), self._row(loop.index), 8)

    def _permuted(self) -> Any:
        """Look up a shared table of up to 16 rows in two registers, eight runs at a time."""
        builder, item = self.builder, self.vector_type.element
        register, indices = ir.VectorType(item, 8), ir.VectorType(cgutils.intp_t, 8)
        halves = []
        for start in (0, 8):
            rows = indices(list(range(start, start + 8)))
            inside = builder.icmp_signed("<", rows, repeat(builder, self.length, 8))
            address = builder.bitcast(self._row(cgutils.intp_t(start)), register.as_pointer())
            arguments = address, cgutils.int32_t(8), inside, register(None)
            halves.append(_call(builder, "llvm.masked.load.v8f64.p0", register, *arguments))
        result = cgutils.alloca_once(builder, self.vector_type)
        for start in range(0, self.kind.width, 8):
            picks = ir.VectorType(cgutils.int32_t, 8)(list(range(start, start + 8)))
            part = builder.shuffle_vector(self.position, self.position, picks)
            found = _call(
                builder, "llvm.x86.avx512.vpermi2var.pd.512", register, halves[0], part, halves[1]
            )
            place = builder.bitcast(result, register.as_pointer())
            builder.store(found, cgutils.gep(builder, place, start // 8))
        return builder.load(result)

    def get(self) -> Any:
        builder = self.builder
        if not self.scattered:
            return self._load_row(self.position)
        permutes = HAS_AVX512 and not self.per_run and self.kind.item == REAL
        result = cgutils.alloca_once_value(builder, self.vector_type(None))
        with builder.if_else(self._is_short(16 if permutes else FEW_ROWS)) as (short, long):
            with short:
                if permutes:
                    builder.store(self._permuted(), result)
                else:
                    with cgutils.for_range(builder, self.length) as loop:
                        row = self._load_row(loop.index)
                        builder.store(self._merge(loop.index, row, builder.load(result)), result)
            with long:
                everywhere = repeat(builder, cgutils.true_bit, self.kind.width)
                arguments = self._addresses(), cgutils.int32_t(8), everywhere, builder.load(result)
                builder.store(self._masked("gather", self.vector_type, *arguments), result)
        return builder.load(result)

    def set(self, value: Any) -> None:
        builder = self.builder
        if not self.scattered:
            builder.store(value, self._row(self.position), align=8)
            return
        with builder.if_else(self._is_short(FEW_ROWS)) as (short, long):
            with short:
                self._change_rows(lambda _: value)
            with long:
                everywhere = repeat(builder, cgutils.true_bit, self.kind.width)
                arguments = value, self._addresses(), cgutils.int32_t(8), everywhere
                self._masked("scatter", ir.VoidType(), *arguments)

    def add(self, value: Any) -> None:
        builder = self.builder
        plus = builder.fadd if item_of(self.kind) == REAL else builder.add
        if not self.scattered:
            self.set(plus(self.get(), value))
            return
        with builder.if_else(self._is_short(FEW_ROWS)) as (short, long):
            with short:
                self._change_rows(lambda old: plus(old, value))
            with long:
                addresses, amounts = spilled(builder, self._addresses()), spilled(builder, value)
                with cgutils.for_range(builder, cgutils.intp_t(self.kind.width)) as loop:
                    address = builder.load(builder.gep(addresses, [loop.index]))
                    amount = builder.load(builder.gep(amounts, [loop.index]))
                    builder.store(plus(builder.load(address), amount), address)


def spilled(builder: Any, vector: Any) -> Any:
    slot = cgutils.alloca_once(builder, vector.type)
    builder.store(vector, slot)
    return builder.bitcast(slot, vector.type.element.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def add_at(table: Any, index: int | tuple[int, ...], amount: float) -> None:
    """`table[index] += amount`, but cheaper where each run has its own index."""
    table[index] += amount


def _add_rule(table: Any, index: Any, amount: Any) -> Any:
    if isinstance(table, types.Array):
        return types.none(table, types.unliteral(index), table.dtype)
    return _set_rule(table, index, amount)


def _add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    access = _Access(context, builder, signature, values)
    access.add(convert(context, builder, values[2], signature.args[2], access.kind))
    return context.get_dummy_value()


def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _Access(context, builder, signature, values).get()


def _set(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    access = _Access(context, builder, signature, values)
    access.set(convert(context, builder, values[2], signature.args[2], access.kind))
    return context.get_dummy_value()


def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    shape = context.make_helper(builder, signature.args[0], values[0]).shape
    return builder.extract_value(shape, 0)


define_typing(operator.getitem, _get_rule)
define_typing(operator.setitem, _set_rule)
define_typing(len, lambda table: INTEGER(table) if isinstance(table, LaneArray) else None)
lower_builtin(operator.getitem, LaneArray, types.Any)(_get)
lower_builtin(operator.setitem, LaneArray, types.Any, types.Any)(_set)
lower_builtin(len, LaneArray)(_length)
define_typing(add_at, _add_rule)
lower_builtin(add_at, types.Any, types.Any, types.Any)(_add)

"""Arrays that hold lanes, and indexing with a different position in each run."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, make_attribute_wrapper, models, register_model

from regretless.kernel.lanes import (
    INTEGER,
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
FEW_ROWS = 8


class LaneArray(types.Type):  # type: ignore[misc]
    """An array as lanes see it.

    If `dtype` is lanes, memory has one more axis, the last, over runs. If it is a plain number,
    all runs share the array and only read it.
    """

    mutable = True

    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"array({dtype}, {ndim}d)")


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
        self.kind = table.dtype if self.per_run else signature.return_type
        self.vector_type = context.get_value_type(self.kind)
        helper = context.make_helper(builder, table, values[0])
        self.data, self.ndim = helper.data, table.ndim
        shape = cgutils.unpack_tuple(builder, helper.shape)
        self.length = shape[0]
        tupled = isinstance(index, types.BaseTuple)
        parts = cgutils.unpack_tuple(builder, values[1]) if tupled else [values[1]]
        self.scattered = is_wide(*_parts(index))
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
        integers = self.position.type
        offsets = builder.mul(self.position, integers([8 * width if self.per_run else 8] * width))
        if self.per_run:
            offsets = builder.add(offsets, integers([8 * run for run in range(width)]))
        start = repeat(builder, builder.ptrtoint(self.data, cgutils.intp_t), width)
        pointers = ir.VectorType(self.vector_type.element.as_pointer(), width)
        return builder.inttoptr(builder.add(start, offsets), pointers)

    def _masked(self, name: str, result: Any, *arguments: Any) -> Any:
        width = self.kind.width
        suffix = f"v{width}{'i64' if self.kind.item == INTEGER else 'f64'}.v{width}p0"
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        module = self.builder.module
        function = cgutils.get_or_insert_function(module, signature, f"llvm.masked.{name}.{suffix}")
        return self.builder.call(function, arguments)

    def _has_few_rows(self) -> Any:
        few = FEW_ROWS if self.ndim == 1 else -1
        return self.builder.icmp_signed("<=", self.length, self.length.type(few))

    def _merge(self, row: Any, yes: Any, no: Any) -> Any:
        is_here = self.builder.icmp_signed("==", self.position, self._spread(row))
        return self.builder.select(is_here, yes, no)

    def get(self) -> Any:
        builder = self.builder
        if not self.scattered:
            return self._load_row(self.position)
        result = cgutils.alloca_once_value(builder, self.vector_type(None))
        with builder.if_else(self._has_few_rows()) as (few, many):
            with few, cgutils.for_range(builder, self.length) as loop:
                found = self._merge(loop.index, self._load_row(loop.index), builder.load(result))
                builder.store(found, result)
            with many:
                everywhere = repeat(builder, cgutils.true_bit, self.kind.width)
                arguments = self._addresses(), cgutils.int32_t(8), everywhere, builder.load(result)
                builder.store(self._masked("gather", self.vector_type, *arguments), result)
        return builder.load(result)

    def set(self, value: Any) -> None:
        builder = self.builder
        if not self.scattered:
            builder.store(value, self._row(self.position), align=8)
            return
        with builder.if_else(self._has_few_rows()) as (few, many):
            with few, cgutils.for_range(builder, self.length) as loop:
                merged = self._merge(loop.index, value, self._load_row(loop.index))
                builder.store(merged, self._row(loop.index), align=8)
            with many:
                everywhere = repeat(builder, cgutils.true_bit, self.kind.width)
                arguments = value, self._addresses(), cgutils.int32_t(8), everywhere
                self._masked("scatter", ir.VoidType(), *arguments)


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

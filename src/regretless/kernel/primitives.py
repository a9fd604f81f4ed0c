"""Operations that take plain numbers or lanes. Each has a Python body and its instructions."""

import math
import struct
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin

from regretless.kernel.inlining import kernel
from regretless.kernel.lanes import (
    FLAG,
    INTEGER,
    REAL,
    Emit,
    any_lane,
    common,
    define_typing,
    intrinsic,
    is_numeric,
    item_of,
    select_by,
    shaped,
)

Function = TypeVar("Function", bound=Callable[..., Any])
Number = TypeVar("Number", bool, int, float)


def primitive(rule: Callable[..., Any], emit: Emit) -> Callable[[Function], Function]:
    """Compile a function as `emit(builder, *values)`, with the signature from `rule`."""

    def define(function: Function) -> Function:
        define_typing(function, lambda *kinds: rule(*kinds) if is_numeric(*kinds) else None)
        lower_builtin(function, types.VarArg(types.Any))(
            lambda _context, builder, _signature, values: emit(builder, *values)
        )
        return function

    return define


def alike(least: Any) -> Callable[..., Any]:
    """The rule for arguments and a result of one type, no narrower than `least`."""
    return lambda *kinds: common(*kinds, least=least)(*[common(*kinds, least=least)] * len(kinds))


def _where_rule(mask: Any, yes: Any, no: Any) -> Any:
    result = shaped(item_of(common(yes, no)), mask, yes, no)
    return result(shaped(FLAG, mask), result, result)


def _changes(item: Any, result: Any) -> Callable[[Any], Any]:
    return lambda kind: shaped(result, kind)(shaped(item, kind))


def _as(instruction: str, item: str) -> Emit:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.DoubleType() if item == "real" else ir.IntType(64)
        if isinstance(value.type, ir.VectorType):
            kind = ir.VectorType(kind, value.type.count)
        return getattr(builder, instruction)(value, kind)

    return emit


@primitive(_where_rule, lambda builder, *values: builder.select(*values))
def where(condition: Any, yes: Number, no: Number) -> Number:
    """`yes` in the runs where `condition` holds, and `no` in the others."""
    return yes if condition else no


@primitive(lambda mask: FLAG(shaped(FLAG, mask)), any_lane)
def any_of(condition: Any) -> bool:
    """Whether `condition` holds in any run. What it guards must leave the other runs alone."""
    return bool(condition)


@primitive(alike(INTEGER), select_by(">"))
def maximum(a: Number, b: Number) -> Number:
    return a if a > b else b


@primitive(alike(INTEGER), select_by("<"))
def minimum(a: Number, b: Number) -> Number:
    return a if a < b else b


@primitive(alike(REAL), intrinsic("fma"))
def fma(a: float, b: float, c: float) -> float:
    """`a * b + c`, rounded once when compiled."""
    return a * b + c


@primitive(alike(REAL), intrinsic("sqrt"))
def sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0 else math.nan


@primitive(_changes(REAL, INTEGER), _as("fptosi", "integer"))
def truncate(x: float) -> int:
    """`int(x)`, for finite `x`."""
    return int(x)


@primitive(_changes(REAL, INTEGER), _as("bitcast", "integer"))
def to_bits(x: float) -> int:
    return int(struct.unpack("q", struct.pack("d", x))[0])


@primitive(_changes(INTEGER, REAL), _as("bitcast", "real"))
def from_bits(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("Q", int(bits) % 2**64))[0])


@primitive(alike(INTEGER), lambda builder, a, b, c: builder.add(builder.mul(a, b), c))
def wrapping_fma(a: int, b: int, c: int) -> int:
    """`a * b + c` in 64 bits."""
    return (int(a) * int(b) + int(c) + 2**63) % 2**64 - 2**63


@primitive(alike(INTEGER), lambda builder, bits, places: builder.lshr(bits, places))
def shift_right(bits: int, places: int) -> int:
    """`bits >> places` with zeros shifted in, whatever the sign."""
    return int(bits) % 2**64 >> places


@kernel
def given(optional: object) -> bool:
    """`optional is not None`, settled at compile time."""
    return optional is not None


@kernel
def entry(optional: Any, index: int, default: float) -> float:
    """`optional[index]`, or `default` if the array is None; then it costs nothing."""
    if optional is None:
        return default
    value: float = optional[index]
    return value

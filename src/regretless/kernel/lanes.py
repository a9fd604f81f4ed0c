"""A Numba value that holds one number for each of several runs, and its operators."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.core.typeconv import Conversion
from numba.core.typing import templates
from numba.extending import lower_builtin, lower_cast, models, register_model

_FEATURES = config.CPU_FEATURES
HAS_AVX512 = "+avx512f" in (codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES)
# Four registers wide, so that one run's latency hides behind the others'.
WIDTH = 32 if HAS_AVX512 else 16

REAL, INTEGER, FLAG = types.float64, types.int64, types.boolean
RANKS = (FLAG, INTEGER, REAL)

Emit = Callable[..., Any]


class Lanes(types.Type):  # type: ignore[misc]
    """A plain number turns into lanes where it meets them, so `total = 0.0` can start a sum."""

    def __init__(self, item: Any, width: int) -> None:
        self.item, self.width = item, width
        super().__init__(f"lanes({item} x {width})")

    def unify(self, _context: Any, other: Any) -> Any:
        return common(self, other) if is_numeric(other) else None

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if is_numeric(other) and common(self, other) == self else None


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        item = manager.lookup(lanes.item).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.width))


def is_wide(*kinds: Any) -> bool:
    return any(isinstance(kind, Lanes) for kind in kinds)


def is_numeric(*kinds: Any) -> bool:
    return all(isinstance(k, Lanes | types.Boolean | types.Integer | types.Float) for k in kinds)


def item_of(kind: Any) -> Any:
    if isinstance(kind, Lanes):
        return kind.item
    return {types.Boolean: FLAG, types.Float: REAL}.get(type(types.unliteral(kind)), INTEGER)


def shaped(item: Any, *kinds: Any) -> Any:
    """`item`, in lanes if any of `kinds` is."""
    return next((Lanes(item, kind.width) for kind in kinds if isinstance(kind, Lanes)), item)


def common(*kinds: Any, least: Any = FLAG) -> Any:
    """The type that holds all of `kinds`, as in Python: flags, then integers, then reals."""
    return shaped(max(least, *map(item_of, kinds), key=RANKS.index), *kinds)


def convert(context: Any, builder: Any, value: Any, kind: Any, result: Any) -> Any:
    """`value`, whose type is `kind`, as the type `result`."""
    if not is_wide(kind):
        scalar = context.cast(builder, value, kind, item_of(result))
        return repeat(builder, scalar, result.width) if is_wide(result) else scalar
    if kind.item == result.item:
        return value
    instruction = {
        (FLAG, INTEGER): builder.zext,
        (FLAG, REAL): builder.uitofp,
        (INTEGER, REAL): builder.sitofp,
        (REAL, INTEGER): builder.fptosi,
    }[kind.item, result.item]
    return instruction(value, context.get_value_type(result))


def repeat(builder: Any, scalar: Any, width: int) -> Any:
    blank = ir.VectorType(scalar.type, width)(ir.Undefined)
    first = builder.insert_element(blank, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(cgutils.int32_t, width)(None))


def any_lane(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(getattr(mask.type, "count", 1)))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def is_real(value: Any) -> bool:
    return isinstance(getattr(value.type, "element", value.type), ir.DoubleType)


def intrinsic(name: str) -> Emit:
    """Emit a call of LLVM's `name`, whose arguments and result have one type."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        lanes = f"v{kind.count}" if isinstance(kind, ir.VectorType) else ""
        full_name = f"llvm.{name}.{lanes}{'f64' if is_real(values[0]) else 'i64'}"
        signature = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, values)

    return emit


def compare(sign: str) -> Emit:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        if not is_real(left):
            return builder.icmp_signed(sign, left, right)
        return (builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered)(sign, left, right)

    return emit


def select_by(sign: str) -> Emit:
    return lambda builder, a, b: builder.select(compare(sign)(builder, a, b), a, b)


def define_typing(function: Any, rule: Callable[..., Any]) -> None:
    """`rule(*argument types)` gives a call's signature, or None to leave it to Numba."""

    class Template(templates.AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return None if keywords else rule(*arguments)

    templates.infer_global(function, types.Function(Template))


def _extend(
    functions: tuple[Any, ...],
    arity: int,
    emit: Emit,
    least: Any = INTEGER,
    most: Any = REAL,
    result: Any = None,
) -> None:
    """Let Python's own `functions` take lanes, with items from `least` up to `most`."""

    def rule(*kinds: Any) -> Any:
        if len(kinds) != arity or not is_wide(*kinds) or not is_numeric(*kinds):
            return None
        operand = common(*kinds, least=least)
        allowed = RANKS.index(operand.item) <= RANKS.index(most)
        return shaped(result or operand.item, operand)(*[operand] * arity) if allowed else None

    for function in functions:
        define_typing(function, rule)
        lower_builtin(function, *[Lanes] * arity)(
            lambda _context, builder, _signature, values: emit(builder, *values)
        )


def _instruction(name: str) -> Emit:
    return lambda builder, a, b: getattr(builder, f"f{name}" if is_real(a) else name)(a, b)


def _negate(builder: Any, value: Any) -> Any:
    return builder.fneg(value) if is_real(value) else builder.sub(value.type(None), value)


def _magnitude(builder: Any, value: Any) -> Any:
    if is_real(value):
        return intrinsic("fabs")(builder, value)
    return select_by(">")(builder, value, _negate(builder, value))


@lower_cast(types.Number, Lanes)  # type: ignore[untyped-decorator]
@lower_cast(types.Boolean, Lanes)  # type: ignore[untyped-decorator]
@lower_cast(Lanes, Lanes)  # type: ignore[untyped-decorator]
def _widen(context: Any, builder: Any, kind: Any, result: Any, value: Any) -> Any:
    return convert(context, builder, value, kind, result)


_extend((operator.add, operator.iadd), 2, _instruction("add"))
_extend((operator.sub, operator.isub), 2, _instruction("sub"))
_extend((operator.mul, operator.imul), 2, _instruction("mul"))
_extend((operator.truediv, operator.itruediv), 2, _instruction("div"), least=REAL)
_extend((operator.and_, operator.iand), 2, _instruction("and_"), least=FLAG, most=INTEGER)
_extend((operator.or_, operator.ior), 2, _instruction("or_"), least=FLAG, most=INTEGER)
_extend((operator.xor, operator.ixor), 2, _instruction("xor"), least=FLAG, most=INTEGER)
_extend((operator.lshift, operator.ilshift), 2, _instruction("shl"), most=INTEGER)
_extend((operator.rshift, operator.irshift), 2, _instruction("ashr"), most=INTEGER)
_extend((operator.pow,), 2, intrinsic("pow"), least=REAL)
_extend((operator.neg,), 1, _negate)
_extend((abs,), 1, _magnitude)
_extend((max,), 2, select_by(">"))
_extend((min,), 2, select_by("<"))
_extend((float,), 1, lambda _builder, value: value, least=REAL)
for _name in ("sqrt", "exp", "log"):
    _extend((getattr(math, _name), getattr(np, _name)), 1, intrinsic(_name), least=REAL)
for _name, _sign in dict(lt="<", le="<=", gt=">", ge=">=", eq="==", ne="!=").items():  # noqa: C408
    _extend((getattr(operator, _name),), 2, compare(_sign), result=FLAG)

"""Tables with rows of eight numbers, from which each run can read a whole row of its own.

Each run's row lies together in memory, so eight runs take eight loads and a transposition. That
is five times cheaper than gathering the numbers one by one, and suits the nodes of a tree.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin

from regretless.base.arrays import Floats
from regretless.kernel.lanes import INTEGER, REAL, define_typing, shaped
from regretless.kernel.tables import LaneArray, spilled

REGISTER = ir.VectorType(ir.DoubleType(), 8)


class Octets(np.ndarray[Any, np.dtype[np.float64]]):
    pass


def octets(rows: int) -> Floats:
    """A table of zeros for `octet` to read. Its numbers are also at `[row, column]`."""
    return np.zeros((rows, 8)).view(Octets)


def octet(table: Floats, row: int) -> tuple[float, ...]:
    """The eight numbers in `row`."""
    return tuple(table[row])


def _rule(table: Any, row: Any) -> Any:
    if isinstance(table, types.Array):
        return types.UniTuple(REAL, 8)(table, INTEGER)
    if isinstance(table, LaneArray) and table.octets:
        return types.UniTuple(table.dtype, 8)(table, shaped(INTEGER, table.dtype))
    return None


def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table = signature.args[0]
    data = builder.bitcast(
        context.make_helper(builder, table, values[0]).data, REGISTER.as_pointer()
    )
    if isinstance(table, types.Array):
        row = builder.load(builder.gep(data, [values[1]]), align=8)
        columns = [builder.extract_element(row, cgutils.int32_t(column)) for column in range(8)]
        return context.make_tuple(builder, signature.return_type, columns)
    width = table.dtype.width
    places = spilled(builder, builder.mul(values[1], values[1].type([width] * width)))
    rows = []
    for run in range(width):
        place = builder.add(builder.load(cgutils.gep(builder, places, run)), cgutils.intp_t(run))
        rows.append(builder.load(builder.gep(data, [place]), align=8))
    groups = [_transposed(builder, rows[start : start + 8]) for start in range(0, width, 8)]
    columns = [_joined(builder, list(parts)) for parts in zip(*groups, strict=True)]
    return context.make_tuple(builder, signature.return_type, columns)


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Swap the off-diagonal blocks of size 1, then 2, then 4."""
    for size in (1, 2, 4):
        upper = [i - size + 8 if i & size else i for i in range(8)]
        lower = [i + 8 if i & size else i + size for i in range(8)]
        rows = [
            _shuffled(builder, rows[i & ~size], rows[i | size], lower if i & size else upper)
            for i in range(8)
        ]
    return rows


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        every = list(range(2 * parts[0].type.count))
        parts = [_shuffled(builder, parts[i], parts[i + 1], every) for i in range(0, len(parts), 2)]
    return parts[0]


def _shuffled(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(picks))(picks))


define_typing(octet, _rule)
lower_builtin(octet, types.Any, types.Any)(_read)

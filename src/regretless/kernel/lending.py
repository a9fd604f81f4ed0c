"""Returning one of a state's arrays from a method.

Our own code is compiled without reference counts, and Numba then refuses to return an array.
"""

from typing import Any

from numba import types
from numba.core import targetconfig
from numba.extending import lower_builtin

from regretless.base.arrays import Floats
from regretless.kernel.lanes import define_typing
from regretless.kernel.tables import LaneArray


def lent(array: Floats) -> Floats:
    """`array`, for the caller to read by index."""
    return array


def _rule(array: Any) -> Any:
    if isinstance(array, types.Array) and not targetconfig.ConfigStack().top().nrt:
        return LaneArray(array.dtype, array.ndim)(array)
    return array(array)


def _lend(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    [kind], [array] = signature.args, values
    if signature.return_type == kind:
        if context.enable_nrt:
            context.nrt.incref(builder, kind, array)
        return array
    whole = context.make_helper(builder, kind, array)
    view = context.make_helper(builder, signature.return_type)
    view.data, view.shape = whole.data, whole.shape
    return view._getvalue()


define_typing(lent, _rule)
lower_builtin(lent, types.Any)(_lend)

"""The compiled fast path, and the only package that knows Numba's internals.

One source runs three ways: as plain Python, compiled for one run, and compiled for many runs at
once, one to each *lane* of a vector register. To run in lanes, code keeps to operators,
indexing, `len`, loops whose length all runs share, and the functions here; where runs may
disagree it chooses with `where`, not `if`. One run gives the same bits alone and in lanes.

- `@compiled` marks a function that Python calls, and `@kernel` one that compiled code calls.
  Methods of a `NamedTuple` need no mark.
- `Packed` lays a `NamedTuple` of numbers and arrays out for either kind of compiled code.
"""

from regretless.kernel.elementary import exp, log
from regretless.kernel.inlining import kernel
from regretless.kernel.jit import CompileError, compiled
from regretless.kernel.lanes import WIDTH
from regretless.kernel.octets import octet, octets
from regretless.kernel.packing import Mode, Packed, shared
from regretless.kernel.primitives import (
    any_of,
    entry,
    fma,
    given,
    maximum,
    minimum,
    sqrt,
    truncate,
    where,
)
from regretless.kernel.random import normal, random_bits, stream_key, uniform
from regretless.kernel.tables import add_at

__all__ = [
    "WIDTH",
    "CompileError",
    "Mode",
    "Packed",
    "add_at",
    "any_of",
    "compiled",
    "entry",
    "exp",
    "fma",
    "given",
    "kernel",
    "log",
    "maximum",
    "minimum",
    "normal",
    "octet",
    "octets",
    "random_bits",
    "shared",
    "sqrt",
    "stream_key",
    "truncate",
    "uniform",
    "where",
]

"""Entry points: compiled functions that Python calls."""

import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from regretless.base.collector import collector_paused
from regretless.kernel.cache import DiskCache, source_digest
from regretless.kernel.frozen import is_our_code
from regretless.kernel.inlining import REFUSALS, failures

Function = TypeVar("Function", bound=Callable[..., Any])

JIT_IS_ON = not numba.config.DISABLE_JIT
source_digest()  # taken now, so that it describes the source that was imported


class CompileError(Exception):
    """Numba cannot compile some code in the way that was asked. The message says why."""


def compiled(function: Function) -> Function:
    """Compile `function` on its first call, and keep the machine code for later starts.

    It releases the GIL, divides by zero as NumPy does, and checks no bounds. Pass it arrays and
    numbers; for a `NamedTuple`, use `Packed`.
    """
    return cast(Function, dispatcher(function, cache=True, nogil=True) if JIT_IS_ON else function)


def compiled_in_place(function: Function) -> Function:
    """`compiled`, for a function that makes no arrays, and so need not count references to any."""
    if not JIT_IS_ON:
        return function
    return cast(Function, dispatcher(function, cache=True, nogil=True, _nrt=False))


def dispatcher(function: Callable[..., Any], cache: bool, **options: bool) -> Any:
    result = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if cache and is_our_code(function):
        result._cache = DiskCache(function, options)
    return result


def entry_point(function: Any, argument_types: tuple[Any, ...]) -> Callable[..., Any]:
    """A dispatcher's machine code for one signature. Calling it skips the check of types."""
    with global_compiler_lock, collector_paused():
        failures.clear()
        try:
            code: Callable[..., Any] = function.compile(argument_types)
        except REFUSALS as error:
            raise CompileError(_cause(failures[0] if failures else error)) from error
    return code


def _cause(error: BaseException) -> str:
    """The reason and place, out of Numba's long account."""
    lines = re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()
    reason = next((line for line in lines if line and not line.startswith("Failed in")), "")
    if "function truth" in reason or "<class 'bool'>" in reason:
        reason = "`if`, `and` or `or` tests a value that differs between runs; use `where`"
    place = getattr(error, "loc", None)
    return f"{reason.rstrip(':')} ({place.filename}, line {place.line})" if place else reason

"""Entry points: compiled functions that Python calls."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from regretless.kernel.cache import PACKAGE, DiskCache, source_digest
from regretless.kernel.frozen import is_our_code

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


def dispatcher(function: Callable[..., Any], cache: bool, **options: bool) -> Any:
    result = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if cache and is_our_code(function):
        result._cache = DiskCache(function, options)
    return result


def entry_point(function: Any, argument_types: tuple[Any, ...]) -> Callable[..., Any]:
    """A dispatcher's machine code for one signature. Calling it skips the check of types."""
    try:
        code: Callable[..., Any] = function.compile(argument_types)
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError) as error:
        raise CompileError(_cause(error)) from error
    return code


def _cause(error: BaseException) -> str:
    """The innermost reason and place, out of Numba's long account."""
    account = re.sub(r"\x1b\[\d+m", "", str(error))
    reasons = re.findall(r"(?:Failed in .*\n|TypingError: (?!Failed in))\s*(.+)", account)
    reason = reasons[-1] if reasons else account.strip().partition("\n")[0]
    if "<class 'bool'>" in reason:
        reason = "`if`, `and` or `or` tests a value that differs between runs; use `where`"
    places = re.findall(r'File "(.+)", line (\d+)', account)
    libraries = PACKAGE, Path(numba.__file__).parent
    for file, line in places:
        if not any(map(Path(file).resolve().is_relative_to, libraries)):
            return f"{reason.rstrip(':')} ({file}, line {line})"
    return reason

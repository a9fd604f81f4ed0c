"""Functions and `NamedTuple` methods that compiled code calls.

Numba would optimize each and generate its machine code, and then do both again in every caller.
These are only translated, and inlined into the entry point, which compiles several times faster.
"""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from numba import typeof, types
from numba.core import codegen, compiler, errors, registry, targetconfig
from numba.core.typing import templates
from numba.extending import lower_builtin

from regretless.kernel.frozen import frozen_values, is_our_code

Function = TypeVar("Function", bound=Callable[..., Any])

REFUSALS = (errors.NumbaError, errors.UnsupportedBytecodeError, NotImplementedError)
# Why users' functions failed to compile, innermost first. Numba buries that in its own errors.
failures: list[Exception] = []


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. It stays an ordinary function for Python."""
    templates.infer_global(function, types.Function(_template(function)))
    return function


class _InlineLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@functools.cache
def _translate(
    function: Any, _frozen: int, arguments: tuple[Any, ...], allocates: bool, checks: bool
) -> Any:
    if "random" in function.__code__.co_names:
        raise errors.TypingError(
            f"{function.__qualname__} draws from a generator that the seed does not fix. "
            "Use turn.uniform or turn.normal."
        )
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.error_model, flags.nrt, flags.boundscheck = "numpy", allocates, checks
    target = registry.cpu_target
    library = _InlineLibrary(target.target_context.codegen(), function.__qualname__)
    contexts = target.typing_context, target.target_context
    return compiler.compile_extra(*contexts, function, arguments, None, flags, {}, library)


def _translation(function: Any, arguments: tuple[Any, ...]) -> Any:
    """A callee counts references and checks bounds exactly when its caller does."""
    caller = targetconfig.ConfigStack().top()
    options = bool(caller.nrt), bool(caller.boundscheck)
    try:
        return _translate(function, frozen_values(function), arguments, *options)
    except REFUSALS as error:
        if not is_our_code(function):
            failures.append(error)
        raise


@functools.cache
def _template(function: Any) -> Any:
    class Call(templates.AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            receiver = (self.this,) if hasattr(self, "this") else ()
            parameters = inspect.signature(function)
            folded = templates.fold_arguments(
                parameters,
                (*receiver, *arguments),
                keywords,
                normal_handler=lambda _index, _parameter, kind: types.unliteral(kind),
                default_handler=lambda _index, _parameter, default: typeof(default),
                stararg_handler=None,
            )
            result = _translation(function, folded).signature.return_type
            signature = result(*folded).replace(pysig=parameters)
            return signature.as_method() if receiver else signature

    @lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = _translation(function, tuple(signature.args))
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, values)

    return Call


@templates.infer_getattr
class _Methods(templates.AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(self, state: Any, name: str) -> Any:
        method = getattr(state.instance_class, name, None)
        if isinstance(method, FunctionType) and not name.startswith("__"):
            return types.BoundFunction(_template(method), state)
        return None

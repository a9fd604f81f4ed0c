"""Machine code kept on disk between starts.

Numba's own cache goes stale when only a callee's file changes, and two processes that save at
once can mix up its index. Here each entry is one file, named by all that it depends on.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from regretless.base.output import replacing

PACKAGE = Path(__file__).resolve().parents[1]
NEVER_COMPILED = ("cli", "live", "plots", "studies")


class DiskCache(caching.NullCache):  # type: ignore[misc]
    """Does nothing where no folder is writable: the code then compiles at each start."""

    def __init__(self, function: Callable[..., Any], options: object) -> None:
        self._function, self._options = function, options

    @functools.cached_property
    def _store(self) -> Any:
        try:
            return caching.CompileResultCacheImpl(self._function)
        except RuntimeError:
            return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._store:
            with contextlib.suppress(OSError, pickle.UnpicklingError, EOFError):
                saved = pickle.loads(self._path(signature, context.codegen()).read_bytes())
                # Numba would import its whole library here, and SciPy; loading needs neither.
                rtsys.initialize(context)
                return self._store.rebuild(context, saved)
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._store or not self._store.check_cachable(result):
            return
        path = self._path(signature, result.codegen)
        with contextlib.suppress(OSError):
            for other in path.parent.glob(f"{self._name}.*.code"):
                if source_digest() not in other.name:
                    other.unlink()
            with replacing(path) as draft:
                draft.write_bytes(serialize.dumps(self._store.reduce(result)))

    @property
    def _name(self) -> str:
        return f"{self._function.__module__}.{self._function.__name__}"

    def _path(self, signature: Any, codegen: Any) -> Path:
        build = (self._store.filename_base, numba.__version__, numba.config.BOUNDSCHECK)
        key = _digest(repr((signature, self._options, codegen.magic_tuple(), build)).encode())
        folder = self._store.locator.get_cache_path()
        return Path(folder, f"{self._name}.{source_digest()}.{key}.code")


@functools.cache
def source_digest() -> str:
    """A fingerprint of all our source that compiled code can reach."""
    folders = (path for path in sorted(PACKAGE.iterdir()) if path.name not in NEVER_COMPILED)
    sources = (path for folder in folders for path in sorted(folder.rglob("*.py")))
    return _digest(b"".join(path.read_bytes() for path in sources))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("regretless").info("Compiling for this machine. Later runs will not wait.")

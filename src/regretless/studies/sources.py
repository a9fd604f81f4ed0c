"""The source files of users' modules, and of whatever those import."""

import ast
import contextlib
import hashlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

# Our own source has one digest, and these others do not decide a result.
KNOWN = sys.stdlib_module_names | {"regretless", "numpy", "scipy", "numba", "llvmlite"}


class Sources:
    """Reads each file once.

    Attributes:
        files: each module met that is not installed, by its path for import.
    """

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._read: dict[str, tuple[bytes, list[str]]] = {}

    def digest(self, modules: Iterable[str]) -> bytes:
        found, waiting = {}, list(modules)
        while waiting:
            # A script changes with the study that it holds, so it goes by its code alone.
            if (name := waiting.pop()) in found or name in ("", "__main__") or is_known(name):
                continue
            if name not in self._read:
                self._read[name] = self._module(name)
            found[name], imported = self._read[name]
            waiting += imported
        return b"".join(found[name] for name in sorted(found))

    def _module(self, name: str) -> tuple[bytes, list[str]]:
        """Its digest, and the other modules that it needs."""
        parent = name.rpartition(".")[0]
        if (path := _path(name)) is None or (is_installed(name) and parent):
            return b"", [parent]
        is_package, imported = path.stem == "__init__", [parent]
        if is_installed(name):
            files = sorted(path.parent.rglob("*.py")) if is_package else [path]
            source = b"".join(map(Path.read_bytes, files))
        else:
            place = name.replace(".", "/") + "/__init__" * is_package + path.suffix
            self.files[place] = source = path.read_bytes()
            imported += _imports(source, name if is_package else parent)
        return hashlib.sha256(source).digest(), imported


def is_known(module: str) -> bool:
    return module.partition(".")[0] in KNOWN


def is_installed(module: str) -> bool:
    path = None if module == "__main__" else _path(module)
    return path is not None and not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _path(module: str) -> Path | None:
    """Its file, whether or not it has been imported yet."""
    file = getattr(sys.modules.get(module), "__file__", None)
    with contextlib.suppress(ImportError, ValueError):
        if not file and (spec := importlib.util.find_spec(module)) and spec.has_location:
            file = spec.origin
    return Path(file) if file and Path(file).is_file() else None


def _imports(source: bytes, package: str) -> Iterator[str]:
    with contextlib.suppress(SyntaxError, ValueError, ImportError):  # it may be machine code
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)

"""Names for jobs that change whenever their numbers might, and are the same in every process."""

import functools
import hashlib
import logging
import pickle
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from regretless.kernel.cache import source_digest
from regretless.kernel.frozen import is_our_code
from regretless.simulation.job import Job

# Our own source has one digest, and these others do not decide a result.
KNOWN = sys.stdlib_module_names | {"regretless", "numpy", "scipy", "numba", "llvmlite"}
GENERATED = {"__new__", "__init__", "__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__"}
PLAIN = {str, bytes, int, float, bool, type(None), tuple, list, dict}


class Fingerprints:
    """Each job's key: from its settings, its environment's data, and all the code that it reaches.

    Attributes:
        modules: the source of each module of the user's that was met, by its path for import.
    """

    def __init__(self) -> None:
        self.modules: dict[str, bytes] = {}
        self._parts: dict[int, tuple[str, bool, Any]] = {}
        self._packages: dict[str, str] = {}

    def key(self, job: Job) -> str:
        algorithm, foreign_algorithm, _ = self._part(job.algorithm)
        world, foreign_world, _ = self._part(job.environment)
        parts = [source_digest(), algorithm, world, repr(job.rules)]
        if foreign_algorithm or foreign_world:
            # Users' `start` may read anything, and its state may be of any class.
            match = job.match()
            parts.append(self._digest((match.learner, match.world), job.algorithm.name)[0])
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:32]

    def _part(self, part: Any) -> tuple[str, bool, Any]:
        if id(part) not in self._parts:
            self._parts[id(part)] = (*self._digest(part, part.name), part)
        return self._parts[id(part)]

    def _digest(self, value: Any, name: str) -> tuple[str, bool]:
        """A digest of `value`, and whether it holds users' code."""
        digest = hashlib.sha256()
        walker = _Walker(digest)
        try:
            walker.dump(value)
        except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
            logging.getLogger("regretless").warning(
                "Runs of %s will not be reused, since changes to it cannot be seen: %s", name, error
            )
            digest.update(secrets.token_bytes())
        for module in sorted(_with_imports(walker.modules)):
            digest.update(self._source(module))
        return digest.hexdigest(), bool(walker.modules)

    def _source(self, name: str) -> bytes:
        path = _path(name)
        if path is None or name == "__main__":  # a script changes with the study that it holds
            return b""
        if _is_installed(name):
            top = name.partition(".")[0]
            if top not in self._packages:
                folders = getattr(sys.modules[top], "__path__", [])
                files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
                source = b"".join(map(Path.read_bytes, files or [path]))
                self._packages[top] = hashlib.sha256(source).hexdigest()
            return self._packages[top].encode()
        place = name.replace(".", "/") + ("/__init__" * (path.stem == "__init__")) + path.suffix
        return self.modules.setdefault(place, path.read_bytes())


class _Walker(pickle.Pickler):
    """Pickles into a digest, with users' code by its content and not by its name."""

    def __init__(self, digest: Any) -> None:
        super().__init__(SimpleNamespace(write=digest.update), protocol=5)
        self.fast = True  # no memo, which would tell equal objects from identical ones
        self.modules: set[str] = set()
        self._seen: dict[int, Any] = {}

    def persistent_id(self, value: Any) -> Any:
        if type(value) in PLAIN:
            return None
        match value:
            case set() | frozenset():
                return sorted(value, key=repr)
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names]
            case ModuleType():
                self._is_walked(value.__name__)
                return value.__name__
            case type() | FunctionType():
                return self._definition(value)
            case property():
                return [value.fget]
            case functools.cached_property():
                return [value.func]
        return [value.__wrapped__] if hasattr(value, "__wrapped__") else None

    def _is_walked(self, module: str) -> bool:
        if module.partition(".")[0] in KNOWN:
            return False
        self.modules.add(module)
        return not _is_installed(module)

    def _definition(self, value: type | FunctionType) -> list[Any]:
        parts: list[Any] = [value.__module__, value.__qualname__]
        if is_our_code(value) or id(value) in self._seen:
            return parts
        self._seen[id(value)] = value
        if not self._is_walked(str(value.__module__)):
            return parts
        if isinstance(value, type):
            return [*parts, value.__bases__, sorted(filter(_is_written, vars(value).items()))]
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        names = sorted(set(_names(value.__code__)))
        read = [value.__globals__[name] for name in names if name in value.__globals__]
        read += [sys.modules[name] for name in names if _path(name)]  # imported within it
        for item in read:  # grows as it goes, for `package.module.value`
            if isinstance(item, ModuleType) and self._is_walked(item.__name__):
                found = (vars(item)[name] for name in names if name in vars(item))
                read += [part for part in found if all(part is not old for old in read)]
        read = [item for item in read if not _is_known_module(item)]
        return [*parts, value.__code__, value.__defaults__, value.__kwdefaults__, closure, read]


def _is_known_module(value: Any) -> bool:
    return isinstance(value, ModuleType) and value.__name__.partition(".")[0] in KNOWN


def _is_written(member: tuple[str, Any]) -> bool:
    """Whether a class has this member from its author, and not from Python."""
    name, value = member
    if name.startswith("__") and name.endswith("__"):
        return isinstance(value, FunctionType) and name not in GENERATED
    return name != "_abc_impl"


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _with_imports(modules: set[str]) -> set[str]:
    """`modules`, their packages, and the other modules of the user's that they import."""
    found, waiting = set(), list(modules)
    while waiting:
        name = waiting.pop()
        if name in found or name not in sys.modules or name.partition(".")[0] in KNOWN:
            continue
        found.add(name)
        if name != "__main__" and not _is_installed(name):
            waiting.append(name.rpartition(".")[0])
            for value in vars(sys.modules[name]).values():
                is_module = isinstance(value, ModuleType)
                waiting.append(str(getattr(value, "__name__" if is_module else "__module__", "")))
    return found


def _path(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file else None


def _is_installed(module: str) -> bool:
    path = _path(module)
    is_among_packages = path and {"site-packages", "dist-packages"} & set(path.parts)
    return module != "__main__" and bool(is_among_packages)

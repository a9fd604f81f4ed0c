"""Names for jobs that change whenever their numbers might, and are the same in every process."""

import dataclasses
import dis
import functools
import hashlib
import logging
import pickle
import secrets
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from regretless.kernel.cache import source_digest
from regretless.kernel.frozen import is_our_code
from regretless.simulation.job import Job
from regretless.studies.sources import Sources, is_installed, is_known

GENERATED = {"__new__", "__init__", "__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__"}
PLAIN = {str, bytes, int, float, bool, type(None), tuple, list, dict}


class Fingerprints:
    """A job's key comes from its settings, its environment, and all the code that it reaches."""

    def __init__(self) -> None:
        self.sources = Sources()
        self._parts: dict[int, tuple[str, bool, Any]] = {}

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
        digest.update(self.sources.digest(walker.modules))
        return digest.hexdigest(), bool(walker.modules)


class _Walker(pickle.Pickler):
    """Pickles into a digest, with users' code by its content and not by its name."""

    def __init__(self, digest: Any) -> None:
        super().__init__(SimpleNamespace(write=digest.update), protocol=5)
        self.fast = True  # no memo, which would tell equal objects from identical ones
        self.modules: set[str] = set()
        self._seen: dict[int, tuple[int, Any]] = {}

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
            case MethodType() | functools.partial():
                return None  # what they wrap would leave out what they are bound to
        if hasattr(value, "__wrapped__") and not self._is_walked(type(value).__module__):
            return [value.__wrapped__]
        return None

    def _is_walked(self, module: str) -> bool:
        if is_known(module):
            return False
        self.modules.add(module)
        return not is_installed(module)

    def _definition(self, value: type | FunctionType) -> list[Any]:
        parts: list[Any] = [value.__module__, value.__qualname__]
        if is_our_code(value):
            return parts
        if id(value) in self._seen:
            return [self._seen[id(value)][0]]  # by its number, since names may be shared
        self._seen[id(value)] = len(self._seen), value
        if not self._is_walked(str(value.__module__)):
            return parts
        if isinstance(value, type):
            written = (member for member in vars(value).items() if _is_written(value, *member))
            return [*parts, value.__bases__, sorted(written)]
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        codes = list(_codes(value.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        read = [value.__globals__[name] for name in names if name in value.__globals__]
        steps = (step for code in codes for step in dis.get_instructions(code))
        self.modules.update(step.argval for step in steps if step.opname == "IMPORT_NAME")
        for item in read:  # grows as it goes, for `package.module.value`
            if isinstance(item, ModuleType) and self._is_walked(item.__name__):
                found = (vars(item)[name] for name in names if name in vars(item))
                read += [part for part in found if all(part is not old for old in read)]
        return [*parts, value.__code__, value.__defaults__, value.__kwdefaults__, closure, read]


def _is_written(cls: type, name: str, value: Any) -> bool:
    """Whether a class has this member from its author, and not from Python."""
    if name.startswith("__") and name.endswith("__"):
        is_generated = name in GENERATED and dataclasses.is_dataclass(cls)
        return isinstance(value, FunctionType) and not is_generated
    return name != "_abc_impl"


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)

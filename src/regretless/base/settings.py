"""Immutable settings, and their spelling on the command line: `name:key=value,key=value`."""

import dataclasses
import importlib
import inspect
import re
import sys
import tomllib
from pathlib import Path
from typing import Any, TypeVar, dataclass_transform

from regretless.base.checks import unknown
from regretless.base.saving import Saveable

Kind = TypeVar("Kind")


@dataclass_transform(frozen_default=True)
@dataclasses.dataclass(frozen=True)
class Settings(Saveable):
    """A value with no state. A subclass is a frozen dataclass; it checks in `__post_init__`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclasses.dataclass(frozen=True)(cls)

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def name(self) -> str:
        """The command line's spelling, with the settings that differ from their defaults."""
        changed = [
            f"{field.name}={_spell(value)}"
            for field in dataclasses.fields(self)
            if _spell(value := getattr(self, field.name)) != _spell(field.default)
        ]
        return command_name(type(self)) + (":" + ",".join(changed) if changed else "")


def command_name(cls: type) -> str:
    """`ExploreThenCommit` is `explore-then-commit`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()


def catalogue(kind: type[Kind]) -> dict[str, type[Kind]]:
    """Every public subclass of `kind` by its command name. This imports all the library."""
    package = importlib.import_module("regretless")
    classes = (getattr(package, name) for name in package.__all__ if name[0].isupper())
    return {command_name(cls): cls for cls in classes if _is_concrete(cls, kind)}


def parse(text: str, kind: type[Kind], noun: str = "algorithm") -> Kind:
    """The settings that `text` spells. A name with dots, `my_file.MyClass`, is imported."""
    name, _, settings = text.strip().partition(":")
    cls = find(name.strip(), kind, noun)
    values = {}
    # A comma inside brackets belongs to a list.
    for pair in filter(None, re.split(r",(?![^=]*\])", settings)):
        key, equals, value = pair.partition("=")
        if not equals:
            raise ValueError(f"In {text!r}, write the setting {pair!r} as key=value.")
        values[key.strip()] = _read(value.strip())
    return build(cls, values)


def build(cls: type[Kind], values: dict[str, Any]) -> Kind:
    """`cls(**values)`, with a clear error for a key that is unknown or missing."""
    signature = inspect.signature(cls)
    values = {key.replace("-", "_"): value for key, value in values.items()}
    for key, value in values.items():
        if key not in signature.parameters:
            raise unknown(f"{command_name(cls)} setting", key, signature.parameters)
        if isinstance(signature.parameters[key].default, bool) and not isinstance(value, bool):
            raise ValueError(f"{command_name(cls)}: {key} must be true or false, not {value!r}.")
    try:
        signature.bind(**values)
    except TypeError as error:
        raise ValueError(f"{command_name(cls)}: {error}.") from None
    return cls(**values)


def find(name: str, kind: type[Kind], noun: str) -> type[Kind]:
    """The subclass of `kind` that `name` stands for."""
    if "." in name:
        cls = import_named(name)
    else:
        package = importlib.import_module("regretless")
        exported = {export.lower(): export for export in package.__all__ if export[0].isupper()}
        cls = getattr(package, exported.get(re.sub("[-_]", "", name.lower()), ""), None)
    if not _is_concrete(cls, kind):
        raise unknown(noun, name, catalogue(kind))
    found: type[Kind] = cls
    return found


def _is_concrete(cls: Any, kind: type) -> bool:
    return isinstance(cls, type) and issubclass(cls, kind) and not inspect.isabstract(cls)


def import_named(path: str) -> Any:
    module, _, name = path.rpartition(".")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise ValueError(f"Cannot import {path}: {error}.") from None


def _read(text: str) -> Any:
    """A number, truth value or list if `text` spells one, and otherwise the text."""
    if re.fullmatch(r"[-+]?\d*\.\d*([eE][-+]?\d+)?", text) and re.search(r"\d", text):
        return float(text)  # TOML has no ".5"
    if text.lower() in ("true", "false", "none"):
        return {"true": True, "false": False, "none": None}[text.lower()]
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _spell(value: Any) -> str:
    match value:
        case None | bool():
            return str(value).lower()
        case float():
            return repr(float(value)).removesuffix(".0")
        case list() | tuple():
            return "[" + ",".join(map(_spell, value)) + "]"
    return getattr(value, "__name__", None) or str(value)

"""Saved state: versioned JSON, for any class that derives from `Saveable`.

Loading runs no code from the text and imports no module that it names.
"""

import base64
import importlib
import json
import math
from typing import Any

import numpy as np

FORMAT = "regretless"
VERSION = 1
TAG = "$"

_classes: dict[str, type["Saveable"]] = {}


class Saveable:
    """Deriving from this lets `dumps` write an object, and `loads` rebuild it.

    What is saved is `__getstate__()`, as for pickle. It may hold numbers, text, arrays, lists,
    tuples, dicts and other saveable objects. Its keys are part of the stored format.
    """

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        _classes[_saved_name(cls)] = cls

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


def dumps(learner: Saveable) -> str:
    """Everything that decides what `learner` will do next, as JSON text for `loads`."""
    saved = {"format": FORMAT, "version": VERSION, "value": _encode(learner)}
    return json.dumps(saved, separators=(",", ":"), allow_nan=False)


def loads(text: str | bytes) -> Any:
    """The learner that `dumps` saved. It goes on exactly as the original would have."""
    try:
        saved = json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"This is not a whole saved regretless learner: {error}.") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise ValueError("This JSON is not a saved regretless learner.")
    if saved.get("version") != VERSION:
        raise ValueError(
            f"This learner was saved in format version {saved.get('version')!r}, and this "
            f"release reads version {VERSION}. Upgrade regretless."
        )
    try:
        return _decode(saved["value"])
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"This saved learner is damaged: {error!r}.") from error


def _saved_name(cls: type) -> str:
    """Our own classes go by name alone, so that they can move between modules."""
    ours = cls.__module__.startswith("regretless.")
    return cls.__qualname__ if ours else f"{cls.__module__}:{cls.__qualname__}"


def _encode(value: Any) -> Any:
    match value:
        case np.generic():
            return _encode(value.item())
        case float() if not math.isfinite(value):
            return {TAG: "float", "text": repr(value)}
        case None | int() | float() | str():
            return value
        case np.ndarray() if value.dtype.kind in "biuf":
            data = base64.b64encode(value.tobytes()).decode()
            return {TAG: "array", "dtype": value.dtype.str, "shape": value.shape, "data": data}
        case list():
            return [_encode(item) for item in value]
        case tuple():
            return {TAG: "tuple", "items": _encode(list(value))}
        case dict() if all(isinstance(key, str) and key != TAG for key in value):
            return {key: _encode(item) for key, item in value.items()}
        case dict():
            return {TAG: "dict", "items": _encode([list(pair) for pair in value.items()])}
        case Saveable():
            return {TAG: _saved_name(type(value)), "state": _encode(value.__getstate__())}
    raise ValueError(f"{value!r} cannot be saved as JSON. Use pickle for a learner that holds it.")


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    match value.get(TAG):
        case None:
            return {key: _decode(item) for key, item in value.items()}
        case "float":
            return float(value["text"])
        case "array":
            data = bytearray(base64.b64decode(value["data"], validate=True))
            return np.frombuffer(data, value["dtype"]).reshape(value["shape"])
        case "tuple":
            return tuple(_decode(value["items"]))
        case "dict":
            return dict(_decode(value["items"]))
        case name:
            restored = object.__new__(_find_class(name))
            restored.__setstate__(_decode(value["state"]))
            return restored


def _find_class(name: str) -> type[Saveable]:
    if name not in _classes:
        # Public names are imported on first use, and a class registers when it is imported.
        getattr(importlib.import_module("regretless"), name, None)
    if name not in _classes:
        raise ValueError(f"This learner uses the class {name}. Import it before loading.")
    return _classes[name]

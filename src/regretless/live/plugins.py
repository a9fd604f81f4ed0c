"""Users' own algorithms. A store names its algorithm's class, and never causes an import."""

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path


def import_modules(names: Iterable[str]) -> None:
    for name in names:
        if (folder := str(Path.cwd())) not in sys.path:
            sys.path.append(folder)
        try:
            importlib.import_module(name.removesuffix(".py"))
        except (ImportError, SyntaxError, TypeError) as error:
            raise ValueError(f"Cannot import {name}: {error}.") from None

"""Where a plot can be saved; apart from `style`, so that asking does not load Matplotlib."""

from pathlib import Path

from regretless.base.output import PathLike, writable

SUFFIXES = (".png", ".svg", ".pdf")


def plot_path(path: PathLike) -> Path:
    target = writable(path)
    if target.suffix.lower() not in SUFFIXES:
        raise ValueError(f"Cannot plot to {target}: end its name in {', '.join(SUFFIXES)}.")
    return target

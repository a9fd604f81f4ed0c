"""A progress bar that appears only once work has proved long, and only to a person."""

import sys
import time
from types import TracebackType
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

PATIENCE = 0.7  # seconds


class Progress:
    def __init__(self, description: str, total: float, enabled: bool = True) -> None:
        self._description, self._total = description, total
        self._enabled = enabled and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._began = time.monotonic()
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, done: float) -> None:
        if not self._enabled or time.monotonic() - self._began < PATIENCE:
            return
        if self._bar is None:
            from rich import console, progress

            self._bar = progress.Progress(console=console.Console(stderr=True), transient=True)
            self._bar.add_task(self._description, total=self._total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done)

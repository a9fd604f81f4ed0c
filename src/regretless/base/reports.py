"""Results that show themselves in a terminal and in a notebook."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Grid(NamedTuple):
    """A table of text. The first `labels` columns align left, and the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1


class Report(ABC):
    """A result. `to_dict()` is what its command prints with `--json`."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, fit for strict JSON: None where there is no finite number."""

    @abstractmethod
    def blocks(self) -> Sequence[str | Grid]:
        """The paragraphs and tables to show, as plain text."""

    def __repr__(self) -> str:
        return "\n\n".join(
            _printable(block) if isinstance(block, str) else _grid_text(block)
            for block in self.blocks()
        )

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(block)}</p>" if isinstance(block, str) else _grid_html(block)
            for block in self.blocks()
        )


def figure(value: float | None, digits: int = 4) -> str:
    """`value` to about `digits` significant digits, for people to read.

    >>> [figure(value) for value in (12345.678, 1.23456, 0.000123456, None)]
    ['12,346', '1.235', '0.0001235', '-']
    """
    if value is None:
        return "-"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _printable(text: str) -> str:
    """Names come from users' files, and a terminal would obey their escape codes."""
    return CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], text)


def _grid_text(grid: Grid) -> str:
    rows = [[_printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < grid.labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def _grid_html(grid: Grid) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        sides = ["left"] * grid.labels + ["right"] * len(cells)
        return "".join(
            f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=False)
        )

    body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in grid.rows)
    return f"<table><thead><tr>{row(grid.header, 'th')}</tr></thead><tbody>{body}</tbody></table>"

"""The one plot style. Importing this loads Matplotlib, so import it only to draw."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from regretless.base.output import PathLike, replacing
from regretless.plots.formats import plot_path

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three darker tones.
COLORS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#6A3D9A", "#8C564B", "#7F7F00"),
)
GREY = "#666666"
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "savefig.dpi": 130,
    "svg.hashsalt": "regretless",
    "text.parse_math": False,  # names from users' files stay text
}


class Plot(Figure):
    """A Matplotlib figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        with BytesIO() as image, matplotlib.rc_context(STYLE):
            self.savefig(image, format="png")
            return image.getvalue()


@contextmanager
def drawing(path: PathLike | None, size: tuple[float, float] = (8, 4.8)) -> Iterator[Plot]:
    """Yield a figure in our style, and save it afterwards if there is a `path`."""
    target = None if path is None else plot_path(path)
    with matplotlib.rc_context(STYLE):
        plot = Plot(figsize=size, layout="constrained")
        yield plot
        if target:
            with replacing(target) as draft:
                plot.savefig(draft)


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]

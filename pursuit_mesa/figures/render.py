"""Figures as files. They are made without pyplot, so that threads can draw them and nothing piles up."""

from io import BytesIO
from threading import Lock

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pursuit_mesa.figures import palette

drawing = Lock()  # matplotlib's fonts and text caches are shared


class Picture(Figure):
    """A figure that shows itself in a notebook."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        return render(self, dpi=90)


def render(figure: Figure, format_: str = "png", dpi: int = 130) -> bytes:
    with drawing:
        figure.savefig(buffer := BytesIO(), format=format_, dpi=dpi)
    return buffer.getvalue()


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color=palette.LINE, linewidth=0.5)
    axes.set_axisbelow(True)

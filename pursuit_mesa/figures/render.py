"""Figures as files. They are made without pyplot, so that threads can draw them and nothing piles up."""

from functools import cache
from io import BytesIO
from textwrap import fill
from threading import Lock

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text

from pursuit_mesa.figures import palette

# Fonts of Linux, macOS and Windows with the Japanese, Chinese and Korean characters that matplotlib's own lacks.
FALLBACK_FONTS = (
    "Noto Sans CJK JP,Noto Sans JP,IPAexGothic,IPAGothic,TakaoGothic,VL Gothic,Droid Sans Fallback,WenQuanYi Zen Hei,"
    "Hiragino Sans,PingFang SC,Apple SD Gothic Neo,Arial Unicode MS,Yu Gothic,Meiryo,MS Gothic,"
    "Microsoft YaHei,Malgun Gothic"
)

drawing = Lock()  # matplotlib's fonts and text caches are shared


class Picture(Figure):
    """A figure that shows itself in a notebook."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), layout="constrained")

    def heading(self, text: str) -> None:
        """As written, on as many lines as it takes. Matplotlib's own wrapping would read $…$ as mathematics."""
        self.suptitle(fill(text, int(11 * self.get_figwidth())), size=11, parse_math=False)

    def draw(self, renderer: RendererBase) -> None:
        for text in self.findobj(Text):
            if max(text.get_text(), default="") > "\u2e7f":
                text.set_fontfamily([*rcParams["font.family"], *_installed_fallbacks()])
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return render(self, dpi=90)


@cache
def _installed_fallbacks() -> list[str]:
    """Matplotlib complains of each font in its list that is not there."""
    return [name for name in FALLBACK_FONTS.split(",") if name in font_manager.get_font_names()]


def render(figure: Figure, format_: str = "png", dpi: int = 130) -> bytes:
    with drawing:
        figure.savefig(buffer := BytesIO(), format=format_, dpi=dpi)
    return buffer.getvalue()


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color=palette.LINE, linewidth=0.5)
    axes.set_axisbelow(True)

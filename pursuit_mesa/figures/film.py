"""Animations."""

from collections.abc import Iterable, Sequence
from io import BytesIO

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from pursuit_mesa.figures.render import drawing
from pursuit_mesa.support.cancel import checkpoint


class Camera:
    """Takes pictures of a figure, redrawing only the artists that move."""

    def __init__(self, figure: Figure, moving: Sequence[Artist]) -> None:
        self.figure, self.moving, self.canvas = figure, moving, FigureCanvasAgg(figure)
        with drawing:
            self.canvas.draw()  # settles the layout
            figure.set_layout_engine("none")
            for artist in moving:
                artist.set_animated(True)
            self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(figure.bbox)

    def shoot(self) -> Image.Image:
        checkpoint()
        with drawing:
            self.canvas.restore_region(self.background)
            for artist in self.moving:
                self.figure.draw_artist(artist)
        return Image.frombuffer("RGBA", self.canvas.get_width_height(), self.canvas.buffer_rgba()).convert("RGB")


def gif(frames: Iterable[Image.Image], milliseconds: list[int]) -> bytes:
    first, *rest = (frame.quantize(128, Image.Quantize.FASTOCTREE) for frame in frames)
    duration = milliseconds if rest else milliseconds[0]
    first.save(
        buffer := BytesIO(),
        "GIF",
        save_all=True,
        append_images=rest,
        duration=duration,
        loop=0,
        optimize=False,
    )
    return buffer.getvalue()

"""A ready picture as part of a figure."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.transforms import Affine2D, BboxBase
from PIL import Image


class Picture(Artist):
    """A picture that fills a box. ``imshow`` resamples it even when it fits, which is slow."""

    def __init__(self, picture: Image.Image, box: BboxBase) -> None:
        super().__init__()
        self._picture, self._box = picture, box

    def draw(self, renderer: RendererBase) -> None:
        picture, box, pen = self._picture, self._box, renderer.new_gc()
        if renderer.option_scale_image():  # SVG and PDF
            stretch = Affine2D().scale(box.width, box.height)
            renderer.draw_image(pen, box.x0, box.y0, _upside_down(picture), stretch)
        else:
            size_px = max(round(box.width), 1), max(round(box.height), 1)
            picture = picture.resize(size_px, Image.Resampling.HAMMING)
            renderer.draw_image(pen, round(box.x0), round(box.y0), _upside_down(picture))
        pen.restore()


def _upside_down(picture: Image.Image) -> np.ndarray:
    return np.array(picture.convert("RGBA"))[::-1]

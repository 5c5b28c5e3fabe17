"""The eye camera's picture, assembled from the lines and marks that the Host sends."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

# By pylink's colour number: corneal cross, pupil cross, pupil box, search limits, pointer.
_COLOURS = {1: "white", 2: "white", 3: "lime", 4: "red", 5: "red", 6: "lime", 7: "red"}


class CameraImage:
    def __init__(self, screen_px: tuple[int, int]) -> None:
        self._screen_px = screen_px
        self._palette = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
        self._indices = np.zeros((1, 1), np.int64)
        self._picture = Image.new("RGB", (1, 1))
        self.marked_size = (1, 1)
        """The size that cross hairs and the pointer refer to; the lines may come in another."""

    def set_palette(self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]) -> None:
        self._palette = np.column_stack([red, green, blue]).astype(np.uint8)

    def add_line(self, width: int, line: int, lines: int, indices: Sequence[int]) -> bool:
        """Take one line, numbered from 1, and tell whether it completes a picture."""
        if self._indices.shape != (lines, width):
            self._indices = np.zeros((lines, width), np.int64)
        self._indices[line - 1] = list(indices)[:width]
        if line < lines:
            return False
        scale = min(0.7 * self._screen_px[0] / width, 0.6 * self._screen_px[1] / lines)
        picture = Image.fromarray(self._palette.take(self._indices, axis=0, mode="clip"))
        size_px = (round(scale * width), round(scale * lines))
        self._picture = picture.resize(size_px, Image.Resampling.BILINEAR)
        return True

    def line(self, x1: float, y1: float, x2: float, y2: float, colour: int) -> None:
        if min(x1, y1, x2, y2) >= 0:  # The cross of a lost pupil or reflection is negative.
            ends = [*self._place(x1, y1), *self._place(x2, y2)]
            ImageDraw.Draw(self._picture).line(ends, _COLOURS.get(colour, "grey"))

    def lozenge(self, x: float, y: float, width: float, height: float, colour: int) -> None:
        if min(width, height) > 0:
            box = [*self._place(x, y), *self._place(x + width, y + height)]
            radius = min(self._place(width, height)) / 2
            pen = ImageDraw.Draw(self._picture)
            pen.rounded_rectangle(box, radius, outline=_COLOURS.get(colour, "grey"))

    def to_image_px(self, x_px: float, y_px: float) -> tuple[int, int]:
        """Return the camera pixel under a point of the screen."""
        left_px = (self._screen_px[0] - self._picture.width) / 2
        top_px = (self._screen_px[1] - self._picture.height) / 2
        return (
            round((x_px - left_px) * self.marked_size[0] / self._picture.width),
            round((y_px - top_px) * self.marked_size[1] / self._picture.height),
        )

    def _place(self, x: float, y: float) -> tuple[int, int]:
        return (
            round(x * self._picture.width / self.marked_size[0]),
            round(y * self._picture.height / self.marked_size[1]),
        )

    @property
    def rgb(self) -> NDArray[np.uint8]:
        return np.asarray(self._picture)

"""Thousands of translucent circles, painted by counting how many cover each pixel."""

import functools

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eyespy.gaze.maps import Indices, split_by

_WIDEST_PX = 512
_SHADES = 2  # of one circle's cover, to soften its edge
_AT_ONCE = 2048


def circles_mask(
    place_px: NDArray[np.float64],
    across_px: NDArray[np.float64],
    size_px: tuple[int, int],
    opacity: float,
) -> Image.Image:
    """Return how opaque each pixel is under circles of one opacity, each with a rim of the same.

    Only the steps along a circle's rows are added, and one running sum then fills all circles.
    """
    on_screen = ((place_px >= 0) & (place_px < size_px)).all(axis=1)
    whole_px = np.rint(across_px[on_screen]).clip(1, _WIDEST_PX).astype(np.intp)
    margin = int(whole_px.max(initial=0)) // 2 + 3
    width, height = (side + 2 * margin for side in size_px)
    x_px, y_px = place_px[on_screen].astype(np.intp).T + margin
    centres, cover = y_px * width + x_px, np.zeros(height * width, np.int32)
    for across, own in enumerate(split_by(whole_px, 2 * margin)):
        for first in range(0, len(own), _AT_ONCE):
            rows, columns, steps = _steps(across)
            some = centres[own[first : first + _AT_ONCE], None]
            np.add.at(cover, (some + (rows * width + columns)).ravel(), np.tile(steps, len(some)))
    np.cumsum(cover, out=cover)
    levels = 255.5 - 255 * (1 - opacity) ** (np.arange(6 * _SHADES / opacity) / _SHADES)
    seen = cover.reshape(height, width)[margin:-margin, margin:-margin]
    return Image.fromarray(levels.astype(np.uint8).take(seen, mode="clip"))


@functools.cache
def _steps(across_px: int) -> tuple[Indices, Indices, NDArray[np.int32]]:
    """Return where a circle's cover differs from that of the pixel to the left, and by how much."""
    reach = across_px // 2 + 2
    line_px = np.arange(-reach, reach + 1)
    outside_px = np.hypot(line_px, line_px[:, None]) - across_px / 2
    cover = np.rint(_SHADES * np.interp(outside_px, (-1.3, -0.4, 1.3), (1, 2, 0)))
    steps = np.diff(cover, prepend=0).astype(np.int32)
    rows, columns = steps.nonzero()
    return rows - reach, columns - reach, steps[rows, columns]

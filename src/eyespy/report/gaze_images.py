"""Heat maps over their stimulus as plain pictures, quickly and without matplotlib."""

import io
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from eyespy.gaze.maps import Floats, HeatMap
from eyespy.report.scene import Box, Scene, paint

# Yellow through red to purple, ever darker, so the order needs no colour vision.
HEAT_COLOURS = ((255, 237, 130), (253, 170, 50), (226, 85, 60), (150, 30, 110), (45, 15, 90))
_OPACITY = (150, 215)
_ORANGE, _BLUE = (213, 94, 0), (0, 114, 178)


def backdrop(path: Path | None, screen_px: tuple[int, int], grey: int = 240) -> Image.Image:
    """Return the screen with the picture at its centre; one larger than it is shrunk to fit."""
    return paint(Scene.of_picture(path, screen_px, grey))


def painted(values: Floats, under: Image.Image) -> Image.Image:
    """Return ``under`` with a map of the same size, from 0 to 1, drawn over it."""
    heat, result = heat_layer(values).convert("RGBA"), under.copy()
    result.paste(heat, mask=heat)
    return result


def heat_layer(values: Floats) -> Image.Image:
    """Return a map from 0 to 1 in the heat colours, transparent where it is 0."""
    share, anchors = np.linspace(0, 1, 256), np.linspace(0, 1, len(HEAT_COLOURS))
    channels = [np.interp(share, anchors, channel) for channel in zip(*HEAT_COLOURS, strict=True)]
    palette = np.column_stack([*channels, np.interp(share, (0, 1), _OPACITY) * (share > 0)])
    levels = Image.fromarray((values * 255 + 0.5).astype(np.uint8))
    levels.putpalette(palette.astype(np.uint8).tobytes(), "RGBA")
    return levels


def difference_layer(difference: Floats) -> Image.Image:
    """Return what is above 0 in orange and what is below in blue, opaque in step with its size."""
    share = difference / (np.abs(difference).max() or 1)
    colours = np.where(share[..., None] > 0, _ORANGE, _BLUE)
    return Image.fromarray(np.dstack([colours, 240 * np.abs(share)]).astype(np.uint8))


def thumbnail(
    heat: HeatMap | None, under: Image.Image, size_px: int = 240, box: Box | None = None
) -> bytes:
    """Return the map over its backdrop as a small WebP, cut to ``box``: see ``view_box``."""
    left, top, right, bottom = box = box or (0, 0, *under.size)
    longer_px = max(right - left, bottom - top)
    # Painting at about twice the final size is enough for smooth edges.
    step = max(1, longer_px // (2 * size_px))
    picture = under.reduce(step, box)
    if heat is not None:
        picture = painted(heat.values[top:bottom:step, left:right:step], picture)
    picture.thumbnail((size_px, size_px), Image.Resampling.HAMMING)
    return as_webp(picture)


def as_webp(picture: Image.Image) -> bytes:
    stream = io.BytesIO()
    picture.save(stream, "webp", quality=80, method=0)
    return stream.getvalue()


def drawn_box(screen: Image.Image) -> Box | None:
    """Return the box around all that differs from the background, or None on a blank screen."""
    plain = Image.new("RGB", screen.size, screen.getpixel((0, 0)))
    return ImageChops.difference(screen, plain).getbbox()


def view_box(under: Image.Image, lit: NDArray[np.bool_] | None = None) -> Box:
    """Return left, top, right and bottom of a square around the stimulus and any ``lit`` pixels.

    Where the screen is too small for the square, the screen's edges cut it.
    """
    boxes = [drawn_box(under)]
    boxes += [] if lit is None else [Image.fromarray(lit).getbbox()]
    corners = np.array([box for box in boxes if box] or [(0, 0, *under.size)]).reshape(-1, 2)
    low, high = corners.min(axis=0), corners.max(axis=0)
    sides = np.minimum(int(1.06 * (high - low).max()), under.size)
    left, top = np.clip((low + high - sides) // 2, 0, under.size - sides).tolist()
    return left, top, left + int(sides[0]), top + int(sides[1])

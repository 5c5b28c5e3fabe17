"""A stimulus in the form that the Host PC draws behind its gaze cursor."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from eyespy.study.settings.rig import Screen

BX_MAXCONTRAST = 4
_BEHIND = (255, 255, 255, 255)
_GREYS = np.fromiter(((grey,) * 3 for grey in range(256)), object)


def _inked_part(path: Path, screen: Screen) -> tuple[Image.Image, int, int]:
    """Return, in grey, what is not transparent in a centred image, and its left and top."""
    with Image.open(path) as opened:
        image = opened.convert("RGBA")
    x_px, y_px = (screen.width_px - image.width) // 2, (screen.height_px - image.height) // 2
    image = image.crop((-x_px, -y_px, screen.width_px - x_px, screen.height_px - y_px))
    box = image.getbbox() or (0, 0, 1, 1)
    image = image.crop(box)
    flat = Image.alpha_composite(Image.new("RGBA", image.size, _BEHIND), image)
    return flat.convert("L"), box[0], box[1]


def backdrop_arguments(path: Path, screen: Screen) -> tuple[Any, ...]:
    """Return the arguments of pylink's bitmapBackdrop for a centred image.

    Only the part that is not transparent is sent, since the transfer is slow. The contrast is
    stretched, or the Host's few greys would lose faint ink.
    """
    image, left_px, top_px = _inked_part(path, screen)
    rows = _GREYS[np.asarray(image)].tolist()
    return (*image.size, rows, 0, 0, *image.size, left_px, top_px, BX_MAXCONTRAST)

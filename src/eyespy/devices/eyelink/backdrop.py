"""A stimulus in the form that the Host PC draws behind its gaze cursor."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from eyespy.common.runs import true_runs
from eyespy.study.settings.rig import Screen

BX_MAXCONTRAST = 4
_SKETCH_CELLS = 32
_WHITE = 15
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


def sketch_commands(path: Path, screen: Screen) -> list[str]:
    """Return Host commands that draw the image's darker half as rows of white boxes."""
    image, left_px, top_px = _inked_part(path, screen)
    cell_px = -(-max(image.size) // _SKETCH_CELLS)
    greys = np.asarray(image)
    middle = (int(greys.min()) + int(greys.max())) / 2
    commands = []
    for row, dark in enumerate(np.asarray(image.reduce(cell_px)) <= middle):
        y_px = top_px + row * cell_px
        bottom_px = min(y_px + cell_px, top_px + image.height)
        for x_px, end_px in left_px + np.minimum(true_runs(dark) * cell_px, image.width):
            commands.append(f"draw_filled_box {x_px} {y_px} {end_px - 1} {bottom_px - 1} {_WHITE}")
    return commands

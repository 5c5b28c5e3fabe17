"""The user's own image files, and whether each is an ink drawing or a picture."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from eyespy.common.errors import InputError
from eyespy.common.pictures import read_rgba
from eyespy.stimuli.mnist.bitmaps import EIGHT_NEIGHBOURS


def read_picture(path: Path) -> Image.Image:
    """Return an image upright, in sRGB with alpha, and without its transparent margins."""
    picture = read_rgba(path)
    if (box := picture.getbbox()) is None:
        raise InputError(f"{path}: the whole image is transparent. Use another file.")
    return picture.crop(box)


def _on_white(picture: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)


def _ink_and_range(picture: Image.Image) -> tuple[NDArray[np.float32], float]:
    """Return each pixel's share of ink, and how many greys lie between paper and ink."""
    grey, alpha = np.moveaxis(np.asarray(picture.convert("LA")), 2, 0)
    solid = grey[alpha > 127]
    if alpha.min() == 0 and solid.size and np.ptp(solid) < 32:
        return alpha / np.float32(255), max(solid[0], 255 - solid[0])
    tone = np.asarray(_on_white(picture).convert("L"), np.float32)
    border = np.concatenate([tone[0], tone[-1], tone[:, 0], tone[:, -1]])
    middle = (tone.min() + tone.max()) / 2
    if np.mean(border < middle) > 0.9 and np.mean(tone < middle) > 0.5:
        tone, middle = 255 - tone, 255 - middle  # Light ink on dark paper, as MNIST has.
    if not (tone < middle).any():
        return np.zeros_like(tone), 0
    paper, ink = np.median(tone[tone >= middle]), np.median(tone[tone < middle])
    return ((paper - tone) / (paper - ink)).clip(0, 1), float(paper - ink)


def ink_share(picture: Image.Image) -> NDArray[np.float32]:
    """Return how much of each pixel is ink, from 0 to 1."""
    return _ink_and_range(picture)[0]


def is_ink_drawing(picture: Image.Image) -> bool:
    """Tell whether an image has no colour and two tones far apart, with others only at edges."""
    red, green, blue, _ = np.moveaxis(np.asarray(_on_white(picture), np.int16), 2, 0)
    if np.mean((np.abs(red - green) > 24) | (np.abs(blue - green) > 24)) > 0.0005:
        return False
    ink, tonal_range = _ink_and_range(picture)
    between = (ink > 0.15) & (ink < 0.85)
    shaded = ndimage.binary_erosion(between, EIGHT_NEIGHBOURS)
    return bool(tonal_range >= 160 and between.mean() < 0.2 and shaded.sum() <= 0.01 * ink.sum())

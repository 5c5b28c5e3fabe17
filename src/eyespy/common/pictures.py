"""Reading the image files that people bring: stimuli, backdrops and masks."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from eyespy.common.errors import InputError
from eyespy.common.files import folded, read_bytes

LIMIT_MB = 200
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def read_rgba(path: Path, *, as_stored: bool = False) -> Image.Image:
    """Return an image as a viewer shows it: upright, and in 8-bit sRGB with alpha.

    ``as_stored`` neither scales nor converts the values, for a mask whose colours are only labels.
    """
    raw = read_bytes(path, LIMIT_MB)
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            image = ImageOps.exif_transpose(Image.open(io.BytesIO(raw), formats=_FORMATS))
        return image.convert("RGBA") if as_stored else _in_srgb(image)
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        raise InputError(
            f"{path}: it has more than {Image.MAX_IMAGE_PIXELS:,} pixels. Save a smaller copy."
        ) from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(
            f"{path}: it is damaged, or not a PNG, JPEG, BMP, GIF, TIFF or WebP image of 8 or "
            "16 bits. Save it again as PNG."
        ) from None


def size_px(path: Path) -> tuple[int, int]:
    """Return a picture's upright width and height, as a rule without decoding it."""
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as image,
        ):
            if image.format != "TIFF" and "exif" not in image.info:
                return image.width, image.height
    except (OSError, ValueError, Image.DecompressionBombWarning, Image.DecompressionBombError):
        pass  # Reading it whole names the fault.
    return read_rgba(path, as_stored=True).size


def pictures_in(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> dict[str, Path]:
    """Return a folder's pictures by their ``folded`` names, with and without the suffix."""
    paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in suffixes]
    return {folded(name): path for path in paths for name in (path.stem, path.name)}


def _in_srgb(image: Image.Image) -> Image.Image:
    if image.mode in ("I", "F"):
        raise ValueError("32-bit greys have no agreed white")
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) / 257).round().astype(np.uint8))
    elif (profile := image.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "CMYK"):
        from PIL import ImageCms

        mode = "RGBA" if image.mode == "RGBA" else "RGB"
        try:
            profiles = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, *profiles, outputMode=mode) or image
        except ImageCms.PyCMSError as fault:
            raise ValueError("its colour profile is damaged") from fault
    return image.convert("RGBA")

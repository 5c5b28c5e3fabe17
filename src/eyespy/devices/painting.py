"""Several pictures as one, so that fifty take no longer to draw than one."""

from collections.abc import Sequence

from PIL import Image

from eyespy.common.errors import DeviceError
from eyespy.devices.interfaces import Picture


def painted(
    pictures: Sequence[Picture], screen_px: tuple[int, int]
) -> tuple[Image.Image, tuple[int, int]]:
    """Return the pictures in RGBA, each over those before it, and the top left corner of all."""
    layers = [_placed(picture, screen_px) for picture in pictures]
    if len(layers) == 1:
        return layers[0]
    left, top = (min(corner[axis] for _, corner in layers) for axis in (0, 1))
    right, bottom = (max(at[axis] + image.size[axis] for image, at in layers) for axis in (0, 1))
    whole = Image.new("RGBA", (right - left, bottom - top))
    for image, (x_px, y_px) in layers:
        whole.alpha_composite(image, (x_px - left, y_px - top))
    return whole, (left, top)


def _placed(picture: Picture, screen_px: tuple[int, int]) -> tuple[Image.Image, tuple[int, int]]:
    try:
        with Image.open(picture.path) as opened:
            image = opened.convert("RGBA")
    except OSError as fault:
        raise DeviceError(
            f"{picture.path}: the image cannot be read ({fault}). Run `eyespy stimuli build`."
        ) from None
    left, top, width, height = picture.box_px or (0, 0, *screen_px)
    return image, (left + (width - image.width) // 2, top + (height - image.height) // 2)

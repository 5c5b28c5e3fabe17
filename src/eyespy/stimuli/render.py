"""From a bitmap or a picture to the PNG files that the tasks show."""

import io
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from eyespy.stimuli.mnist.bitmaps import InkMask, Size, crop, fitted, nearest, size_of, topology
from eyespy.stimuli.mnist.digits import Greys
from eyespy.stimuli.mnist.smoothing import disk_filter, smooth_contour, smooth_disk
from eyespy.stimuli.sheets import THUMBNAIL_PX
from eyespy.study.timeline import Box


class Look(NamedTuple):
    """A condition with its grey worked out."""

    name: str
    smoothed: bool
    ink_grey: int | None


@dataclass(frozen=True)
class Layout:
    """The settings of a build, in pixels."""

    screen_px: Size
    limit_px: Size
    small_px: int
    background_grey: int
    plain_ink_grey: int
    disk: bool
    disk_radius_px: int
    looks: Sequence[Look]

    def centred(self, size: Size) -> Box:
        return (self.screen_px[0] - size[0]) // 2, (self.screen_px[1] - size[1]) // 2, *size


class Rendered(NamedTuple):
    condition: str
    png: bytes
    box: Box
    thumbnail: Image.Image


def png_bytes(image: Image.Image, **options: object) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "PNG", compress_level=3, icc_profile=None, **options)
    return stream.getvalue()


def render_ink(bitmap: InkMask, layout: Layout) -> Iterator[Rendered]:
    """Yield a cropped bitmap in each condition. Every pixel is ink or fully transparent."""
    size = fitted(size_of(bitmap), layout.limit_px)
    if size[0] < bitmap.shape[1] or size[1] < bitmap.shape[0]:
        bitmap = _reduced(bitmap, size)
    for smoothed in sorted({look.smoothed for look in layout.looks}):
        shape = _smoothed(bitmap, size, layout) if smoothed else nearest(bitmap, size)
        box = left, top, width, height = layout.centred(size_of(shape))
        screen = np.zeros(layout.screen_px[::-1], np.uint8)
        screen[top : top + height, left : left + width] = shape
        image = Image.fromarray(screen)
        image.putpalette(bytes(6))
        png = png_bytes(image, transparency=0)
        alpha = _thumbnail(Image.fromarray(shape * np.uint8(255)))
        for look in layout.looks:
            if look.smoothed == smoothed:
                grey = layout.plain_ink_grey if look.ink_grey is None else look.ink_grey
                thumbnail = Image.merge("LA", [Image.new("L", alpha.size, grey), alpha])
                recoloured = _with_palette(png, layout.background_grey, grey)
                yield Rendered(look.name, recoloured, box, thumbnail)


def _reduced(bitmap: InkMask, size: Size) -> InkMask:
    """Shrink a large drawing, thickening its lines only if they would otherwise break."""
    cover = Image.fromarray(bitmap.astype(np.float32)).resize(size, Image.Resampling.BOX)
    pieces = topology(bitmap)[0]
    for least in (0.5, 0.25, 1e-6):
        shape = crop(np.asarray(cover) >= least)
        if shape.size > 0.95 * size[0] * size[1] and topology(shape)[0] <= pieces:
            break
    return shape


def _smoothed(bitmap: InkMask, size: Size, layout: Layout) -> InkMask:
    if not layout.disk:
        return smooth_contour(bitmap, size)
    shape = crop(smooth_disk(bitmap, size, layout.disk_radius_px))
    if not shape.size:
        raise ValueError("the disk filter erases all of it. Lower disk_radius_deg in study.toml")
    return nearest(shape, fitted(size_of(shape), layout.limit_px))


def _with_palette(png: bytes, paper_grey: int, ink_grey: int) -> bytes:
    """Swap a two-colour PNG's palette, which spares compressing the same pixels for every grey."""
    start = png.index(b"\0\0\0\6PLTE") + 4
    chunk = b"PLTE" + bytes([paper_grey] * 3 + [ink_grey] * 3)
    return png[:start] + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[start + 14 :]


def _thumbnail(image: Image.Image) -> Image.Image:
    size = fitted(image.size, (THUMBNAIL_PX, THUMBNAIL_PX))
    return image.resize(size, Image.Resampling.BOX, reducing_gap=1.0)


def render_picture(picture: Image.Image, layout: Layout) -> Iterator[Rendered]:
    """Yield an RGBA picture in each condition, in its own colours."""
    size = fitted(picture.size, layout.limit_px)
    scaled, box = picture.resize(size, Image.Resampling.LANCZOS), layout.centred(size)
    paper, soft = layout.background_grey, None
    for look in layout.looks:
        shown = scaled
        if look.smoothed:
            shown = soft = soft or blurred(scaled, layout.disk_radius_px)
        shown = faded(shown, look.ink_grey, paper)
        screen = Image.new("RGBA", layout.screen_px, (paper, paper, paper, 0))
        screen.paste(shown, box[:2])
        png = png_bytes(screen, compress_type=zlib.Z_RLE)  # packs photographs twice as fast
        yield Rendered(look.name, png, box, _thumbnail(shown))


def faded(picture: Image.Image, ink_grey: int | None, paper: int) -> Image.Image:
    """Fade an RGBA picture towards the background, by as much as turns black into ``ink_grey``."""
    if ink_grey is None:
        return picture
    gain = abs(paper - ink_grey) / max(paper, 255 - paper)
    levels = [round(paper + (level - paper) * gain) for level in range(256)]
    return picture.point([*levels * 3, *range(256)])


def blurred(picture: Image.Image, radius_px: int) -> Image.Image:
    """Blur the colours and keep the outline, so that the box is that of the other conditions."""
    *colours, alpha = np.moveaxis(np.asarray(picture, np.float32), 2, 0)
    weight = np.maximum(disk_filter(alpha, radius_px), 1e-3)
    means = [disk_filter(colour * alpha, radius_px) / weight for colour in colours]
    return Image.fromarray(np.dstack([*means, alpha]).round().clip(0, 255).astype(np.uint8))


def small_ink(ink: Greys, size: Size, layout: Layout) -> bytes:
    """Return the manual task's image of plain ink, whose opacity is ``ink``."""
    alpha = Image.fromarray(ink).resize(size, Image.Resampling.LANCZOS)
    return _evenly_sided(Image.merge("LA", [Image.new("L", size, layout.plain_ink_grey), alpha]))


def small_picture(picture: Image.Image, size: Size) -> bytes:
    return _evenly_sided(picture.resize(size, Image.Resampling.LANCZOS))


def _evenly_sided(image: Image.Image) -> bytes:
    width, height = (side + side % 2 for side in image.size)
    return png_bytes(image.crop((0, 0, width, height)))


def noise(screen_px: Size) -> bytes:
    """Return the white noise that the viewing task shows around each picture; always the same."""
    raw = np.random.PCG64(0).random_raw(screen_px[0] * screen_px[1])
    return png_bytes(Image.fromarray((raw >> 56).astype(np.uint8).reshape(screen_px[::-1])))

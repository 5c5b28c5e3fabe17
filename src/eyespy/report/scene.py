"""What a screen showed, and the one painter that draws it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image, ImageDraw

from eyespy.common.pictures import read_rgba

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in screen pixels."""

_INK_CONTRAST = 90
_MOST_INK_COLOURS = 4096  # its shades of opacity, and whatever its transparent pixels hold
_AREA_COLOUR = (0, 158, 115)


@dataclass(frozen=True)
class Layer:
    """A picture, or a colour that clears the screen. Copies of one picture are equal layers."""

    image: Path | None = field(default=None, compare=False)
    content: str = ""
    """What tells this picture from others, such as a digest."""
    colour: str | None = None
    corner_px: tuple[int, int] | None = None
    """Without it the picture is centred, and shrunk if it is larger than the screen."""
    size_px: tuple[int, int] | None = None


@dataclass(frozen=True)
class Outline:
    """An area: a polygon's corners, or two corners of a rectangle's or an ellipse's box."""

    shape: str
    corners_px: tuple[tuple[float, float], ...]
    name: str = ""


@dataclass(frozen=True)
class Scene:
    """Layers in the order of painting, on a screen of one grey."""

    screen_px: tuple[int, int]
    grey: int = 240
    layers: tuple[Layer, ...] = ()
    outlines: tuple[Outline, ...] = ()
    grey_ink: bool = True
    """Grey ink on a transparent ground gets one middle grey, so that it shows under a map however
    faint or black it was. Without this, only ink that would be hard to see gets it."""

    @classmethod
    def of_picture(cls, path: Path | None, screen_px: tuple[int, int], grey: int = 240) -> Self:
        return cls(screen_px, grey, (Layer(path, str(path)),) if path else ())

    @property
    def has_picture(self) -> bool:
        return any(layer.image for layer in self.layers)


def paint(scene: Scene) -> Image.Image:
    """Return the screen with its areas outlined. Without a picture they also show their names."""
    screen = Image.new("RGB", scene.screen_px, (scene.grey,) * 3)
    for layer in scene.layers:
        if layer.image:
            picture = read_rgba(layer.image)
            _paste(screen, picture, _legible_ink(picture, _grey_of(screen), scene.grey_ink), layer)
        elif layer.colour:
            screen = Image.new("RGB", scene.screen_px, layer.colour)
    pen = ImageDraw.Draw(screen)
    for outline in scene.outlines:
        corners_px = np.array(outline.corners_px)
        (left, top), (right, bottom) = corners_px.min(axis=0), corners_px.max(axis=0)
        if outline.shape == "polygon":
            pen.polygon(outline.corners_px, outline=_AREA_COLOUR)
        elif outline.shape == "ellipse":
            pen.ellipse((left, top, right, bottom), outline=_AREA_COLOUR)
        else:
            pen.rectangle((left, top, right, bottom), outline=_AREA_COLOUR)
        if not scene.has_picture:
            fitting_px = min(22, 1.7 * (right - left) / max(len(outline.name), 1))
            middle = (left + right) / 2, (top + bottom) / 2
            ink = "black" if _grey_of(screen) > 127 else "white"
            pen.text(middle, outline.name, ink, anchor="mm", font_size=max(fitting_px, 9))
    return screen


def _grey_of(screen: Image.Image) -> int:
    return int(np.asarray(screen.crop((0, 0, 1, 1)).convert("L"))[0, 0])


def _legible_ink(picture: Image.Image, grey: int, grey_ink: bool) -> tuple[int, ...] | None:
    """Return the grey in which to paint a picture of one grey ink; None keeps its own colours."""
    colours: list[Any] = [colour for _, colour in picture.getcolors(_MOST_INK_COLOURS) or ()]
    inks = {colour[:3] for colour in colours if colour[3]}
    if len(inks) != 1 or all(colour[3] for colour in colours):
        return None
    (ink,) = inks
    if len(set(ink)) > 1:
        return None  # its colour may be the point, as in a Stroop word
    if not grey_ink and abs(ink[0] - grey) >= _INK_CONTRAST:
        return None
    return (grey - _INK_CONTRAST if grey > 127 else grey + _INK_CONTRAST,) * 3


def _paste(
    screen: Image.Image, picture: Image.Image, ink: tuple[int, ...] | None, layer: Layer
) -> None:
    if ink:
        picture = picture.getchannel("A")
    if layer.size_px:
        picture = picture.resize(layer.size_px)
    elif not layer.corner_px:
        picture.thumbnail(screen.size)
    centred_px = (screen.width - picture.width) // 2, (screen.height - picture.height) // 2
    left, top = layer.corner_px or centred_px
    if drawn := picture.getbbox():
        picture = picture.crop(drawn)
        screen.paste(ink or picture, (left + drawn[0], top + drawn[1]), picture)

"""The ink of one word, shaped and drawn by HarfBuzz.

Pillow can shape text only with a system library that Windows and macOS lack.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import uharfbuzz as hb
from PIL import Image

from eyespy.stimuli.fonts import Face, outlines

_STEPS_PER_PX = 64
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "9", "AN": "9", "NSM": "m", "CS": ",", "ET": "%"}
"""Unicode's bidirectional classes, a character each: letters, digits, marks, signs in numbers."""
_AGAINST_RIGHT = re.compile(r"L[^R]*[L9m]|L|%*9(?:,?9)*%*")
_AGAINST_LEFT = re.compile(r"R[^L9]*[Rm]|R")


class Ink(NamedTuple):
    mask: Image.Image
    left: int
    top: int
    """Where the mask begins, from the left of the word's width and from the baseline."""
    width: int
    """The word's advance, widened to any ink that overhangs."""


def _kinds(text: str) -> str:
    return "".join(_KINDS.get(unicodedata.bidirectional(character), " ") for character in text)


def reads_from_right(text: str) -> bool | None:
    """Tell by the first letter; None if there is none."""
    first = re.search("[LR]", _kinds(text))
    return first and first[0] == "R"


def _runs(word: str, from_right: bool) -> Iterator[tuple[str, bool]]:
    """Yield a word's stretches of one direction: a number runs from the left in any script."""
    done = 0
    for run in (_AGAINST_RIGHT if from_right else _AGAINST_LEFT).finditer(_kinds(word)):
        yield word[done : run.start()], from_right
        yield word[run.start() : run.end()], not from_right
        done = run.end()
    yield word[done:], from_right


@functools.lru_cache(4096)
def ink_of(word: str, face: Face, size_px: int, from_right: bool) -> Ink:
    font, raster = hb.Font(outlines(face)), hb.RasterDraw()
    font.scale = (size_px * _STEPS_PER_PX,) * 2
    runs, pen, step = [run for run in _runs(word, from_right) if run[0]], 0, 1 / _STEPS_PER_PX
    for text, backwards in reversed(runs) if from_right else runs:
        glyphs = hb.Buffer()
        glyphs.add_str(text)
        glyphs.direction = "rtl" if backwards else "ltr"
        glyphs.language = "und"  # Not this computer's, so that every computer draws alike.
        glyphs.guess_segment_properties()
        hb.shape(font, glyphs)
        for glyph, place in zip(glyphs.glyph_infos, glyphs.glyph_positions, strict=True):
            x, y = (pen + place.x_offset) * step, place.y_offset * step
            # The raster's rows run upwards, so drawing upside down gives an image's order.
            raster.transform = (step, 0, 0, -step, x, -y)
            raster.draw_glyph(font, glyph.codepoint)
            pen += place.x_advance
    drawn = raster.render()
    left, top, width, height, stride = drawn.extents
    mask = Image.frombytes("L", (width, height), drawn.buffer, "raw", "L", stride)
    return Ink(mask, max(left, 0), top, max(left + width, round(pen * step), 1) - min(left, 0))

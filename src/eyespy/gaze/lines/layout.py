"""Finding lines of text among a screen's areas."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eyespy.gaze.interest.hits import BOX, Indices, Numbers, numbers

_MARGIN = 2.5
"""A fixation more than this many line spacings from the text is on no line."""
_FEWEST_IN_A_LINE = 3


@dataclass(frozen=True)
class Text:
    """The middle of each word in reading order, and the line that it stands on.

    Distances are in line spacings, and x grows in the direction of reading.
    """

    word_x: Numbers
    word_line: Indices
    line_y: Numbers
    line_start: Numbers
    line_end: Numbers

    @cached_property
    def width(self) -> float:
        return float(self.line_end.max() - self.line_start.min())


@dataclass(frozen=True)
class Layout:
    """A text, and how screen pixels become its units."""

    text: Text
    spacing_px: float
    direction: int
    """1 for left to right, and -1 for right to left."""

    @property
    def line_y_px(self) -> Numbers:
        return self.text.line_y * self.spacing_px

    def near(self, x_px: Numbers, y_px: Numbers) -> tuple[Indices, Numbers, Numbers]:
        """Return which points are on or near the text, and their places in its units."""
        x, y, text = self.direction * x_px / self.spacing_px, y_px / self.spacing_px, self.text
        beside = np.maximum(text.line_start.min() - x, x - text.line_end.max())
        beyond = np.maximum(text.line_y[0] - y, y - text.line_y[-1])
        near = np.flatnonzero((beside <= _MARGIN) & (beyond <= _MARGIN))
        return near, x[near], y[near]


def find_text(areas: pd.DataFrame, *, is_read: bool = False) -> Layout | None:
    """Return the layout of areas that are in the order of their ids, if they are a text.

    They are if they are rectangles whose ids run along rows, top to bottom, and that stand close
    together and differ in width, as words do. A regular grid may be searched in any order, so it
    counts only if ``is_read`` says that it was read.
    """
    if len(areas) < 2 or ("shape" in areas and areas["shape"].isin(["ellipse", "polygon"]).any()):
        return None
    left, top, right, bottom = (numbers(areas, side) for side in BOX)
    x_px, y_px, height_px = (left + right) / 2, (top + bottom) / 2, float(np.median(bottom - top))
    breaks = np.diff(y_px) > height_px / 2
    line = np.append(0, breaks.cumsum())
    line_y_px, steps_px = np.bincount(line, y_px) / np.bincount(line), np.diff(x_px)[~breaks]
    in_rows = (abs(y_px - line_y_px[line]) < height_px / 4).all()
    if not (in_rows and len(steps_px) and abs(np.sign(steps_px).sum()) == len(steps_px)):
        return None
    widths_px = right - left
    gaps_px = abs(steps_px) - (widths_px[1:] + widths_px[:-1])[~breaks] / 2
    like_words = (
        np.bincount(line).max() >= _FEWEST_IN_A_LINE
        and np.median(gaps_px) < height_px / 2
        and widths_px.std() > 0.1 * widths_px.mean()
        and (abs(bottom - top - height_px) <= height_px / 2).all()
    )
    if not (is_read or like_words):
        return None
    spacing_px = float(np.median(np.diff(line_y_px))) if breaks.any() else height_px
    direction, starts = int(np.sign(steps_px[0])), np.flatnonzero(np.append(True, breaks))
    x, half = direction * x_px / spacing_px, widths_px / 2 / spacing_px
    edges = np.minimum.reduceat(x - half, starts), np.maximum.reduceat(x + half, starts)
    return Layout(Text(x, line, line_y_px / spacing_px, *edges), spacing_px, direction)

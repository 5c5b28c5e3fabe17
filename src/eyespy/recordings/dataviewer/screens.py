"""What was drawn, from ``!V IMGLOAD`` and ``!V CLEAR`` messages and from .vcl files."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eyespy.recordings.dataviewer.commands import (
    NUMBER,
    file_lines,
    first_word,
    leading_offsets,
    spelt_path,
)

Box = tuple[float, float, float, float]
"""Left, top, width and height in pixels."""
_ANCHORS = ("FILL", "CENTER", "TOP_LEFT")


class Drawing(NamedTuple):
    """A picture, or else a colour that clears the screen."""

    time_ms: float
    picture: str | None = None
    colour: str | None = None
    anchor: str = "FILL"
    place_px: tuple[float, ...] = ()
    """The anchor's x and y, and then the width and height, as far as they are given."""

    def box(self, own_px: tuple[int, int], screen_px: tuple[int, int]) -> Box:
        """Return where a picture of the size ``own_px`` lies."""
        if self.anchor == "FILL":
            return 0, 0, *screen_px
        given_px = self.place_px[2:]
        width, height = given_px if given_px and min(given_px) > 0 else own_px
        if self.anchor == "TOP_LEFT":
            left, top = self.place_px[:2] or (0, 0)
            return left, top, width, height
        x, y = self.place_px[:2] or (screen_px[0] / 2, screen_px[1] / 2)
        return x - width / 2, y - height / 2, width, height


def parse_drawing(time_ms: float, verb: str, rest: str) -> Drawing | None:
    """Read an IMGLOAD or a CLEAR; None for any other command, or a malformed one."""
    if verb == "CLEAR":
        levels = rest.replace(",", " ").split()[:3]
        if len(levels) < 3 or not all(re.fullmatch(NUMBER, level) for level in levels):
            return None
        digits = "".join(f"{min(max(round(float(level)), 0), 255):02x}" for level in levels)
        return Drawing(time_ms, colour=f"#{digits}")
    anchor, path = first_word(rest)
    if verb != "IMGLOAD" or anchor.upper() not in _ANCHORS or not path:
        return None
    place_px: tuple[float, ...] = ()
    # A path may hold spaces, so the numbers are taken from the end.
    for n_numbers in (4, 2):
        head, *numbers = path.rsplit(maxsplit=n_numbers)
        if len(numbers) == n_numbers and all(re.fullmatch(NUMBER, each) for each in numbers):
            path, place_px = head, tuple(map(float, numbers))
            break
    return Drawing(time_ms, spelt_path(path), None, anchor.upper(), place_px)


def read_vcl(path: Path) -> list[Drawing]:
    """Return a draw list's pictures and clearings, timed from its message."""
    drawings = []
    for _, line in file_lines(path):
        offsets_ms, text = leading_offsets(line)
        delay_ms = -offsets_ms[0] if offsets_ms else 0
        drawings.append(parse_drawing(delay_ms, *first_word(text.removeprefix("!V"))))
    return [drawing for drawing in drawings if drawing]


def rarest(pictures: Sequence[Sequence[str]]) -> list[str | None]:
    """Pick each trial's picture that is shown least, so that a fixation cross never wins.

    Rare feedback does not win either: it follows a picture that is the rarest in other trials.
    """
    shown = Counter(picture for of_trial in pictures for picture in set(of_trial))
    least = [min(of_trial, key=shown.__getitem__, default=None) for of_trial in pictures]
    wins, n_trials = Counter(least), sum(map(bool, pictures))
    items = {each for each, n in shown.items() if n < n_trials and n <= 2 * wins[each]}
    return [
        next((each for each in of_trial if each in items or each == winner), None)
        for of_trial, winner in zip(pictures, least, strict=True)
    ]

"""Interest areas, from ``!V IAREA`` messages and from .ias files."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eyespy.recordings.dataviewer.commands import NUMBER, file_lines, leading_offsets
from eyespy.recordings.shapes import Shape

_ID = r"(\d{1,9})(?:\.0*)?"
_POINT = rf"({NUMBER})\s*,\s*({NUMBER})"
_BOX = re.compile(rf"(RECTANGLE|ELLIPSE)\s+{_ID}" + rf"[\s,]+({NUMBER})" * 4 + r"(?:\s+(.*))?")
_FREEHAND = re.compile(rf"FREEHAND\s+{_ID}((?:\s+{NUMBER}\s*,\s*{NUMBER}(?!\S)){{3,}})(?:\s+(.*))?")
_SAME_SCREEN_MS = 20
"""Areas that appear within about a frame of each other belong to one screen."""


class TimedArea(NamedTuple):
    """A missing start or end is the trial's own."""

    area_id: int
    shape: Shape
    start_ms: float = math.nan
    end_ms: float = math.nan

    def after(self, zero_ms: float) -> "TimedArea":
        return self._replace(start_ms=self.start_ms + zero_ms, end_ms=self.end_ms + zero_ms)


def parse_area(line: str) -> TimedArea | None:
    """Read ``[start [end]] SHAPE id ... [label]``; None if the line is no area.

    The times are offsets, so -1000 is one second after the message.
    """
    offsets_ms, text = leading_offsets(line)
    corners_px: tuple[tuple[float, float], ...]
    if box := _BOX.fullmatch(text):
        kind, area_id, *sides, label = box.groups()
        x_px, y_px = sorted(map(float, sides[::2])), sorted(map(float, sides[1::2]))
        corners_px = tuple(zip(x_px, y_px, strict=True))
    elif freehand := _FREEHAND.fullmatch(text):
        kind, (area_id, points, label) = "polygon", freehand.groups()
        corners_px = tuple((float(x), float(y)) for x, y in re.findall(_POINT, points))
    else:
        return None
    label = (label or "").strip() or None
    shape = Shape(label or str(int(area_id)), kind.lower(), corners_px, text=label)
    return TimedArea(int(area_id), shape, *(0 - offset_ms for offset_ms in offsets_ms))


def read_ias(path: Path) -> tuple[list[TimedArea], list[int]]:
    """Return a file's areas, timed from its message, and the numbers of its unreadable lines."""
    parsed = [(number, parse_area(line)) for number, line in file_lines(path)]
    return [area for _, area in parsed if area], [number for number, area in parsed if not area]


def screen_by_screen(files: Sequence[tuple[float, Sequence[TimedArea]]]) -> list[TimedArea]:
    """Time the areas of a trial's files, each given with the time of its message.

    Experiment Builder lists a later screen's areas under an offset, and never ends those of the
    screen before. Here they end, or a fixation would count on both screens.
    """
    timed, lasting = [], []
    for zero_ms, areas in files:
        for area in areas:
            if math.isnan(area.end_ms):
                delay_ms = 0 if math.isnan(area.start_ms) else area.start_ms
                lasting.append((zero_ms + delay_ms, delay_ms > _SAME_SCREEN_MS, area))
            else:
                timed.append(area.after(zero_ms))
    screens_ms: list[float] = []
    for time_ms in sorted({time_ms for time_ms, _, _ in lasting}):
        if not screens_ms or time_ms - screens_ms[-1] > _SAME_SCREEN_MS:
            screens_ms.append(time_ms)
    ends_ms = [*screens_ms[1:], math.nan]
    for time_ms, delayed, area in lasting:
        screen = bisect_right(screens_ms, time_ms) - 1
        start_ms = time_ms if screen or delayed else math.nan
        timed.append(area._replace(start_ms=start_ms, end_ms=ends_ms[screen]))
    return timed


def one_by_one(sent: Sequence[tuple[float, TimedArea]]) -> list[TimedArea]:
    """Time the areas of a trial's messages. Each lasts the trial, unless its id is sent again."""
    areas: list[TimedArea] = []
    latest: dict[int, tuple[int, float]] = {}
    for time_ms, given in sent:
        area = given.after(time_ms)
        if math.isnan(area.start_ms):
            if area.area_id in latest:
                row, sent_ms = latest[area.area_id]
                if areas[row].shape == area.shape:
                    continue
                if time_ms > sent_ms and _moved(areas[row].shape, area.shape, time_ms - sent_ms):
                    areas[row] = areas[row]._replace(end_ms=time_ms)
                    area = area._replace(start_ms=time_ms)
            latest[area.area_id] = len(areas), time_ms
        areas.append(area)
    return areas


def _moved(before: Shape, now: Shape, after_ms: float) -> bool:
    """Some scripts give one id to every area of a screen, and only their labels differ."""
    return before.name == now.name or after_ms > _SAME_SCREEN_MS

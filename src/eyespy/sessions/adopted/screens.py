"""What each trial showed, from the recording's messages or from a folder of pictures."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeVar

import pandas as pd

from eyespy.common.files import composed, folded
from eyespy.common.pictures import SUFFIXES, size_px
from eyespy.recordings.dataviewer.commands import Command, commands, spelt_path
from eyespy.recordings.dataviewer.screens import Drawing, parse_drawing, read_vcl
from eyespy.recordings.trials import Trials
from eyespy.sessions.adopted.files import Files

_COLUMNS = ("image", "colour", "left_px", "top_px", "width_px", "height_px")
_ONE_SCREEN_MS, _JITTER_MS = 100, 4
_Named = TypeVar("_Named")


@dataclass(frozen=True)
class Shown:
    """One trial's screens, in time order on the tracker's clock."""

    drawings: list[Drawing]
    unseen: list[tuple[float, str]]
    """The time and name of each draw list that is missing or has no picture."""

    @property
    def pictures(self) -> list[str]:
        return [drawing.picture for drawing in self.drawings if drawing.picture]

    @property
    def first_ms(self) -> float:
        """When the first screen came that was not blank; NaN if none did."""
        times_ms = [drawing.time_ms for drawing in self.drawings if drawing.picture]
        return min([*times_ms, *(time_ms for time_ms, _ in self.unseen)], default=float("nan"))

    @property
    def events(self) -> list[tuple[float, str]]:
        """A clearing is an event only where nothing is drawn on it at once."""
        named = [(each.time_ms, each.picture) for each in self.drawings if each.picture]
        named += self.unseen
        busy_ms = {time_ms for time_ms, _ in named}
        blanks = [(each.time_ms, "blank") for each in self.drawings if each.time_ms not in busy_ms]
        return [(time_ms, PurePosixPath(name).name) for time_ms, name in named] + blanks


def shown_in(trials: Trials, files: Files) -> list[Shown]:
    """Return what the messages and their draw lists say of each trial."""
    verbs = ("CLEAR", "IMGLOAD", "DRAW_LIST")
    # Verbs are shared out apart: a picture may come ahead of its trial, and a clearing after it.
    shares = [trials.share([(c.position, c) for c in commands(trials.messages, v)]) for v in verbs]
    shown = []
    for clearings, pictures, lists in zip(*shares, strict=True):
        drawings, unseen = [], []
        for _, time_ms, verb, rest in _cleared_first(sorted(clearings + pictures + lists)):
            if verb == "DRAW_LIST" and rest:
                listed = files.read(files.find(spelt_path(rest), "draw list"), read_vcl) or []
                drawings += [each._replace(time_ms=time_ms + each.time_ms) for each in listed]
                if not any(each.picture for each in listed):
                    unseen.append((time_ms, spelt_path(rest)))
            elif drawing := parse_drawing(time_ms, verb, rest):
                drawings.append(drawing)
        shown.append(Shown(sorted(drawings, key=lambda each: each.time_ms), unseen))
    return shown


def _cleared_first(sent: list[Command]) -> list[Command]:
    """A CLEAR with no offset must not wipe the picture that is sent just after it with one."""
    dated = [
        command._replace(time_ms=after.time_ms)
        if command.verb == "CLEAR" and 0 < command.time_ms - after.time_ms < _ONE_SCREEN_MS
        else command
        for command, after in zip(sent, sent[1:] + sent[-1:], strict=True)
    ]
    # What is drawn for one flip keeps its order, however the link has jittered its times.
    for at in reversed(range(len(dated) - 1)):
        if abs(dated[at + 1].time_ms - dated[at].time_ms) <= _JITTER_MS:
            dated[at] = dated[at]._replace(time_ms=dated[at + 1].time_ms)
    return dated


def stimulus_name(picture: str) -> str:
    """Folders stay in the name, since upright/face.png is not inverted/face.png."""
    return re.sub(r"^(?:\.\.?/)+", "", composed(picture))


def named_by(stimulus: str | None, named: Mapping[str, _Named]) -> _Named | None:
    """Look up a stimulus among ``folded`` names: whole, or without its folders or suffix."""
    whole = folded(spelt_path(stimulus or ""))
    bare = whole.rpartition("/")[2]
    names = (whole, without_suffix(whole), bare, without_suffix(bare))
    return next((named[name] for name in names if name and name in named), None)


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name


def painted(
    drawings: list[Drawing], end_ms: float, screen_px: tuple[int, int], files: Files
) -> list[tuple[object, ...]]:
    """Return start, end and ``_COLUMNS`` for each drawing, which lasts until one hides it."""
    rows: list[tuple[object, ...]] = []
    for drawing in reversed(drawings):
        path = files.find(drawing.picture, "picture") if drawing.picture else None
        own_px = files.read(path, size_px)
        left, top, width, height = box = drawing.box(own_px or (0, 0), screen_px)
        if (own_px or drawing.colour) and drawing.time_ms < end_ms:
            rows.append((drawing.time_ms, end_ms, path, drawing.colour, *box))
        if max(left, top) <= 0 and left + width >= screen_px[0] and top + height >= screen_px[1]:
            end_ms = min(end_ms, drawing.time_ms)
    return rows[::-1]


def centred(
    path: Path, span_ms: tuple[float, float], screen_px: tuple[int, int], files: Files
) -> list[tuple[object, ...]]:
    """Return ``painted``'s row for a picture whose place no message gives."""
    if (own_px := files.read(path, size_px)) is None:
        return []
    scale = min(1, screen_px[0] / own_px[0], screen_px[1] / own_px[1])
    width, height = own_px[0] * scale, own_px[1] * scale
    corner_px = (screen_px[0] - width) / 2, (screen_px[1] - height) / 2
    return [(*span_ms, path, None, *corner_px, width, height)]


def screens_table(rows: list[list[tuple[object, ...]]]) -> pd.DataFrame:
    """Join the trials' rows."""
    numbered = [(trial, *row) for trial, of_trial in enumerate(rows, 1) for row in of_trial]
    return pd.DataFrame(numbered, columns=["trial", "start_ms", "end_ms", *_COLUMNS])

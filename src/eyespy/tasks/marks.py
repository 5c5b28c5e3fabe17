"""A trial's events for the journal, and all that the tracker's own file is told of it."""

import hashlib
import heapq
import itertools
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PIL import Image

from eyespy.common.files import replacing
from eyespy.devices.interfaces import Picture
from eyespy.devices.painting import painted
from eyespy.recordings.trials import column_names
from eyespy.study.keys import FIRST_SESSION
from eyespy.study.records import EVERY_WORD, IMAGES, WINDOW_VARIABLE, Event, EventKind, Planned
from eyespy.study.timeline import Box, ByHand, Played, Shown, Span, Timeline
from eyespy.tasks.playback import Items
from eyespy.tasks.stage import Stage

JITTER_MS = 2
"""Messages that are sent closer together may get their stamps in either order."""
_FINDABLE = re.compile(r"[A-Za-z0-9_./-]{1,64}")
"""With its offset and place, such a path fits into a message, whatever Data Viewer's encoding."""
_BACKDROP = ".backdrop.png"


class Marks:
    """Messages are dated back and sent one on each frame, since a burst is slow and gets lost."""

    def __init__(self, stage: Stage) -> None:
        self.events: list[Event] = []
        self._stage = stage
        self._waiting: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._paths: dict[str, str] = {}
        self._show: Sequence[Shown] = ()

    def load(self, timeline: Timeline) -> None:
        self._paths = {name: self._findable(name) for name in timeline.files}
        self._show = timeline.show

    def event(self, kind: EventKind, name: str, at_ms: float) -> None:
        self._stage.triggers.send(name, at_ms)
        self.events.append(Event(kind=kind, name=name, local_ms=at_ms))
        self._later(at_ms, lambda: self._stage.tracker.message(name, at_ms))

    def press(self, by: ByHand, answer: str, at_ms: float, *, is_event: bool) -> None:
        name = f"{by.upper()} {answer}"
        self._stage.triggers.mark(name, at_ms)
        self.events += [Event(kind=by, name=name, local_ms=at_ms)] if is_event else []
        self._later(at_ms, lambda: self._stage.tracker.message(name, at_ms))

    def edge(self, name: str, flip_ms: float) -> None:
        """Mark the onset or the end at once, for programs that ignore a message's offset."""
        self._stage.triggers.send(name, flip_ms)
        self.events.append(Event(kind="screen", name=name, local_ms=flip_ms))
        if self._stage.tracked:
            self._stage.tracker.message(name, flip_ms)

    def screen(self, before: Items, after: Items, flip_ms: float) -> None:
        """Have Data Viewer draw a new screen. Items that come or go at a time of their own are
        events too, numbered as in the timeline."""
        show = self._show
        before, after = (tuple(n for n in items if show[n].marked) for items in (before, after))
        if before == after:
            return
        # Dated a little sooner, or the link's jitter could put it after the pictures.
        clear_ms = flip_ms - (JITTER_MS if after else 0)
        self._later(flip_ms, lambda: self._stage.tracker.clear_image(clear_ms))
        for number in after:
            self._later(flip_ms, partial(self._draw, number, flip_ms))
        for number in sorted({*before} ^ {*after}):
            if show[number].from_ms if number in after else show[number].to_ms:
                verb = "SHOW" if number in after else "HIDE"
                self.event("screen", f"{verb} {number + 1}", flip_ms)

    def sound(self, number: int, played: Played, at_ms: float) -> None:
        self.event("sound", f"{'SOUND' if played.sound else 'BEEP'} {number}", at_ms)
        if played.sound:
            self._later(at_ms, partial(self._play, played.sound, number, at_ms))

    def wav(self, name: str, sample: int, at_ms: float) -> None:
        self._later(at_ms, lambda: self._stage.tracker.mark_wav(name, sample, at_ms))

    def area(self, number: int, box_px: Box, label: str, span_ms: Span | None = None) -> None:
        left, top, width, height = box_px
        sides = left, top, left + width, top + height
        now_ms = self._stage.clock.now_ms()
        self._later(
            now_ms, lambda: self._stage.tracker.interest_area(number, sides, label, span_ms)
        )

    def cancel_after(self, at_ms: float) -> None:
        """Forget the sounds that never came, because the trial ended first."""
        self._stage.triggers.cancel()
        self.events = [event for event in self.events if event.local_ms <= at_ms]
        self._waiting = sorted(each for each in self._waiting if each[0] <= at_ms)

    def send_one(self) -> None:
        if self._waiting and self._waiting[0][0] <= self._stage.clock.now_ms():
            heapq.heappop(self._waiting)[2]()

    def send_all(self) -> None:
        while self._waiting:
            heapq.heappop(self._waiting)[2]()
            self._stage.clock.sleep_ms(JITTER_MS)

    def _later(self, due_ms: float, send: Callable[[], object]) -> None:
        if self._stage.tracked:
            heapq.heappush(self._waiting, (due_ms, next(self._order), send))

    def _draw(self, number: int, flip_ms: float) -> None:
        shown = self._show[number]
        if shown.image:
            self._stage.tracker.show_image(self._paths[shown.image], flip_ms, shown.box_px)

    def _play(self, sound: str, number: int, at_ms: float) -> None:
        self._stage.tracker.mark_sound(self._paths[sound], number, at_ms)

    def _findable(self, name: str) -> str:
        """Return the file's path from the recording, or that of a copy with a plainer name."""
        path, folder = f"{IMAGES}/{name}", self._stage.log.folder
        if _FINDABLE.fullmatch(path) or not self._stage.tracked:
            return path
        copy = f"{IMAGES}/{hashlib.sha256(name.encode()).hexdigest()[:16]}{Path(name).suffix}"
        if not (folder / copy).exists():
            with replacing(folder / copy) as draft:
                shutil.copyfile(self._stage.file(name), draft)
        return copy


def backdrop_of(stage: Stage, pictures: Sequence[Picture]) -> Path | None:
    """Return a screen-sized picture for the operator."""
    if stage.devices.unattended or not pictures:
        return None
    if len(pictures) == 1 and pictures[0].box_px == (0, 0, *stage.display.size_px):
        return pictures[0].path
    whole = Image.new("RGBA", stage.display.size_px)
    whole.paste(*painted(pictures, stage.display.size_px))
    whole.save(stage.log.folder / _BACKDROP, compress_level=1)
    return stage.log.folder / _BACKDROP


def tracker_variables(
    stage: Stage, planned: Planned, timeline: Timeline, own: Mapping[str, str]
) -> dict[str, str]:
    """Return our variables and the trial's own. One that contradicts ours gets ``var_``."""
    start = stage.log.start
    ours = {
        "participant": start.participant,
        "session": None if start.session == FIRST_SESSION else start.session,
        "block": planned.block,
        "stimulus": planned.stimulus,
        "label": planned.label,
        "condition": planned.condition,
    }
    given = {name: value for name, value in ours.items() if value is not None}
    for prompt, window in enumerate(timeline.listen, 1):
        # A text to read is too long for a message. Its words are the areas' labels.
        asks = EVERY_WORD if window.every_word else f"answer {window.expect or ''}"
        given[f"{WINDOW_VARIABLE}{prompt}"] = f"{window.opens_ms:g} {window.closes_ms:g} {asks}"
    names = column_names(own, [name for name in given if own.get(name) != given[name]])
    return given | {names[name]: value for name, value in own.items()}

"""One trial, fully worked out: what is shown and played when, and how it is answered.

Times count from the trial's onset, and may lie before it. Pixels count from the screen's top left.
Files are named from the study's stimuli/ folder, with forward slashes; a session keeps a copy of
each under the same name in its own images/ folder.
"""

import math
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict

Box = tuple[int, int, int, int]
"""Left, top, width and height."""
PRACTICE = "practice"
LISTEN_ON_MS = 2000
ByHand = Literal["key", "button", "click"]
Ending = Literal["voice"] | ByHand
Span = tuple[float, float]


def is_among(answer: str | None, expect: str) -> bool:
    return answer == expect or answer in expect.split("|")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid")


class Area(Frozen):
    """A rectangle of interest. Areas count from 1 in the order of the timeline's ``show``."""

    name: str
    box_px: Box
    text: str | None = None
    """The word that stands there, or that the picture there is called."""


class Shown(Frozen):
    """An image file, pixel for pixel and with its transparency; or else a fixation cross.

    An image is centred in its box, and painted over earlier ones. Text is an image by now.
    """

    box_px: Box
    image: str | None = None
    from_ms: float = 0
    to_ms: float | None = None
    """Without it, the item stays until the trial ends."""
    areas: tuple[Area, ...] = ()
    """They last as long as the item."""
    marked: bool = True
    """If not, the item is only a mask or a cross, and is no screen or event of the results."""


def frame_span(shown: Shown, zero_ms: float, frame_ms: float) -> tuple[int, float]:
    """Return the frames, from ``zero_ms``, at which an item comes and goes, at least 1 apart."""

    def nearest(at_ms: float) -> int:
        return math.ceil((at_ms - zero_ms) / frame_ms - 0.5)

    first = nearest(shown.from_ms)
    return first, math.inf if shown.to_ms is None else max(nearest(shown.to_ms), first + 1)


class Played(Frozen):
    """A sound file, or else a tone."""

    sound: str | None = None
    tone_hz: float | None = None
    from_ms: float = 0
    to_ms: float | None = None
    """A tone needs it. A file is cut off there; without it, it plays to its end."""


class Window(Frozen):
    """When a spoken answer is wanted."""

    opens_ms: float
    closes_ms: float
    expect: str | None = None
    """The right answer, as in "sofa|couch"; with ``every_word``, the words in order. Without it,
    ``every_word`` expects the texts of the trial's areas."""
    every_word: bool = False


class Timeline(Frozen):
    show: tuple[Shown, ...] = ()
    play: tuple[Played, ...] = ()
    listen: tuple[Window, ...] = ()
    start: Literal["gaze", "button", "none"] = "button"
    """gaze: a held look at the dot. button: the tracker's drift check on the dot."""
    start_px: tuple[int, int] | None = None
    """Where the dot is; without it, at the centre."""
    baseline_ms: float = 0
    """The trial begins this long before its onset, or with its earliest item if that is sooner."""
    end: tuple[Ending, ...] = ()
    """What ends the trial before ``timeout_ms``."""
    timeout_ms: float
    pause_ms: float = 500
    """The voice ends the trial when it has been followed by this much silence."""
    listen_on_ms: float = LISTEN_ON_MS
    """After the voice has ended the trial, a single answer's window stays open up to this long."""
    audio_tail_ms: float = 0
    """The WAV runs this long past the trial's end."""
    keys: dict[str, str] = {}
    """The answer that each key gives. Without any, ``end`` by key means Space. The tracker's button
    answers "button", and a click answers the name of the area under it."""
    expect: str | None = None
    """The right answer by key or click."""
    error_tone: tuple[float, float] | None = None
    """Pitch in Hz and length in ms of a sound that follows a window in which no voice was heard."""
    feedback: bool = False
    """A sound tells whether the answer by key or click was right."""
    blank_ms: float = 0
    """An empty screen follows the trial for this long."""
    gaze_window_px: tuple[int, int] | None = None
    """The radius and the soft edge of a window around the gaze, outside which nothing shows."""

    @property
    def areas(self) -> list[tuple[Area, Shown]]:
        """Each area in the order of its id, with the item that it belongs to."""
        return [(area, shown) for shown in self.show for area in shown.areas]

    def timed_areas(
        self, shown_ms: Mapping[int, Span], onset_ms: float, end_ms: float
    ) -> list[tuple[int, Area, Span | None]]:
        """Return the id of each area that appeared, and its span unless that is the whole trial.

        ``shown_ms`` gives the span of each item that appeared, by its place in ``show``.
        """
        spans = [(area, shown_ms.get(n)) for n, item in enumerate(self.show) for area in item.areas]
        return [
            (area_id, area, None if span == (onset_ms, end_ms) else span)
            for area_id, (area, span) in enumerate(spans, 1)
            if span
        ]

    @property
    def answered_by(self) -> ByHand | None:
        """How the trial asks for an answer by hand. A press that only ends speech is none."""
        if self.keys or "click" in self.end:
            return "key" if self.keys else "click"
        return None if self.listen else next((by for by in self.end if by != "voice"), None)

    @property
    def has_sound(self) -> bool:
        return bool(self.listen or self.play or self.feedback)

    @property
    def sound_span_ms(self) -> float:
        """For how long the sound card must hold the trial; 0 if it neither listens nor plays."""
        times_ms = [ms for window in self.listen for ms in (window.opens_ms, window.closes_ms)]
        times_ms += [ms or 0 for played in self.play for ms in (played.from_ms, played.to_ms)]
        if not times_ms:
            return 0
        times_ms += [s.to_ms or 0 for s in self.show if s.from_ms >= self.timeout_ms]
        return max(*times_ms, self.timeout_ms + self.audio_tail_ms) - min(*times_ms, 0)

    @property
    def files(self) -> list[str]:
        names = [*(shown.image for shown in self.show), *(played.sound for played in self.play)]
        return list(dict.fromkeys(filter(None, names)))


class Trial(Frozen):
    """One row of a task's trial list, ready to run."""

    row: int
    """Its place in the list, counted from 1."""
    block: str = "test"
    """The practice block is left out of the results. Any other name counts."""
    stimulus: str
    label: str | None = None
    """The right answer, if there is one."""
    condition: str | None = None
    variables: dict[str, str] = {}
    """Every column of the row, as text."""
    timeline: Timeline

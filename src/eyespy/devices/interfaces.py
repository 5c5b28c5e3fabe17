"""What tasks ask of a clock, a display and a keyboard, real or simulated.

Audio has one implementation, over a module shaped like sounddevice; the tracker is in tracker.py.
All times are milliseconds on the one Clock. Pixels count from the top left.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from eyespy.study.records import Planned
from eyespy.study.timeline import Box

Point = tuple[float, float]
CLICK = "click"
QUIT_KEY = "q"
ELSEWHERE = "typed in another window"
"""Stands for any key while the window lacks the focus. Which key is nobody's business."""


class QuitRequested(Exception):
    """The experimenter pressed the quit key."""


class Clock(Protocol):
    def now_ms(self) -> float: ...

    def sleep_ms(self, duration_ms: float) -> None: ...


@dataclass(frozen=True)
class Picture:
    """An image file, shown pixel for pixel. It is centred in its box, or else on the screen."""

    path: Path
    box_px: Box | None = None


@dataclass(frozen=True)
class Text:
    """Wrapped and centred text; ``y`` is its middle as a share of the screen's height."""

    text: str
    y: float = 0.5
    size: float = 1.0
    """Letter height, relative to that of instructions."""


@dataclass(frozen=True, eq=False)
class Bitmap:
    """Pixels of shape (height, width, 3), top row first, centred and shown as they are."""

    rgb: NDArray[np.uint8]


@dataclass(frozen=True)
class Target:
    """The dot of calibration and drift correction."""

    centre_px: Point


@dataclass(frozen=True)
class Cross:
    """A fixation cross, by default at the centre."""

    size_px: int
    centre_px: Point | None = None


@dataclass(frozen=True)
class Drawn:
    """Whatever a script's own function draws in the display's ``window``."""

    draw: Callable[[], object]


@dataclass(frozen=True)
class GazeWindow:
    """Hides the items before it, but for a soft-edged hole at the gaze given to ``show``."""

    radius_px: int
    edge_px: int


Item = Picture | Text | Bitmap | Target | Cross | Drawn | GazeWindow


@dataclass(frozen=True)
class Cue:
    """What a screen asks of whoever sits before it. Only a simulated participant reads this."""

    asks: str = ""
    """button, say_continue, key, setup, calibration_target, drift_target, held_look, same_trial,
    or at a trial's onset the name of its task."""
    trial: int | None = None
    stimulus: str | None = None
    key: str | None = None
    planned: Planned | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Scene:
    """A screen that is ready to show without loading anything."""

    items: tuple[Item, ...]
    cue: Cue
    drawables: tuple[object, ...] = ()


class Display(Protocol):
    @property
    def size_px(self) -> tuple[int, int]: ...

    @property
    def frame_ms(self) -> float: ...

    @property
    def window(self) -> Any:
        """PsychoPy's window, for a script to draw in; None where nothing is drawn."""

    def prepare(self, *items: Item, cue: Cue | None = None) -> Scene:
        """Load a screen. This is slow, so it never happens inside a trial."""

    def show(self, scene: Scene, gaze_px: Point | None = None) -> float:
        """Draw ``scene``, wait for the next frame, and return the time of the flip."""

    def pointer_px(self) -> Point: ...

    def show_pointer(self, wanted: bool) -> None:
        """While it is wanted, the pointer shows, and each click comes as a press of ``CLICK``."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class KeyPress:
    """A key going down. Names are lower case; keypad digits are '0' to '9' like the top row's."""

    name: str
    time_ms: float
    at_px: Point | None = None
    """Where a click was."""


class Keys(Protocol):
    def poll(self) -> list[KeyPress]:
        """Return each press since the last poll, once."""

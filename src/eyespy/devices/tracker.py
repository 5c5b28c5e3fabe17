"""What tasks and the doctor ask of an eye tracker, whatever its make.

A tracker keeps its own recording, which is fetched when it has been closed, and sends gaze over a
link meanwhile. Every fault is a DeviceError. ``makes.py`` chooses the driver.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal, Protocol

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.interfaces import Clock, Cue, Display, Keys, Point
from eyespy.study.settings.rig import Rig
from eyespy.study.settings.tasks import Procedure
from eyespy.study.settings.texts import OperatorTexts
from eyespy.study.timeline import Box

CALL_LOG = logging.getLogger("eyespy.tracker_calls")
"""While this takes debug messages, a driver tells it each call of its library, and the reply."""


class TrialAborted(DeviceError):
    """The operator ended the recording at the tracker, to repeat the trial or to ``skip`` it."""

    def __init__(self, message: str, *, skip: bool) -> None:
        super().__init__(message)
        self.skip = skip


@dataclass(frozen=True)
class Calibration:
    message: str
    """The tracker's own words. The recording holds the full result."""
    error_deg: float | None


@dataclass(frozen=True)
class Drift:
    error_deg: float | None
    recalibrated: bool
    unvalidated: bool = False
    """The operator calibrated from the dot, and left without validating."""


@dataclass(frozen=True)
class LinkTrial:
    clock_pairs_ms: tuple[tuple[float, float], ...]
    """Simultaneous readings of the local clock and the tracker's."""
    gaze_lost_share: float
    """Of the frames on which the tracker was polled."""


class Tracker(Protocol):
    """The calls stand in the order of a session. ``at_ms`` dates a mark back to that local time."""

    @property
    def version_text(self) -> str:
        """What the tracker calls itself, once it is connected."""

    def connect(self) -> None:
        """Connect, and close whatever a killed process left recording."""

    def recording_name(self, *identity: object) -> str:
        """Return a file name that this tracker accepts, and that differs for each ``identity``."""

    def open_file(self, name: str, link_asc: Path | None, limits: Procedure | None = None) -> None:
        """Start a recording, and copy what comes over the link to ``link_asc``."""

    def calibrate(self, purpose: Literal["calibrate", "validate"] = "calibrate") -> Calibration: ...

    def begin_trial(self, trial: int, status: str, backdrop: Path | None = None) -> None:
        """Mark a trial's start, and show the operator its status and stimulus."""

    def drift_correct(
        self, cue: Cue | None = None, text: str = "", at_px: tuple[int, int] | None = None
    ) -> Drift:
        """Show a dot, by default at the centre, until the gaze is on it."""

    def start_recording(self) -> None: ...

    def poll(self) -> Point | None:
        """Return the gaze, or None while it is lost. Call it each frame. May raise TrialAborted."""

    def message(self, text: str, at_ms: float | None = None) -> None: ...

    def show_image(
        self, relative_path: PurePath | str, at_ms: float | None = None, box_px: Box | None = None
    ) -> None:
        """Mark where an image is, named from the recording; by default, at the centre."""

    def clear_image(self, at_ms: float | None = None) -> None: ...

    def interest_area(
        self,
        number: int,
        box_px: tuple[float, ...],
        label: str,
        span_ms: tuple[float, float] | None = None,
    ) -> None:
        """Mark a rectangle: left, top, right, bottom. Without a span it lasts the whole trial."""

    def mark_wav(self, name: str, sample: int, at_ms: float) -> None:
        """Mark when the microphone's file had its first sample, which is 0, or its last."""

    def mark_sound(self, relative_path: str, number: int, at_ms: float) -> None:
        """Mark the start of a trial's ``number``-th sound."""

    def stop_recording(self) -> None:
        """Stop taking gaze. The trial stays open to marks until ``end_trial``."""

    def end_trial(self, variables: Mapping[str, object], ok: bool = True) -> LinkTrial:
        """Stop recording and save the link's data. After a fault, ``ok=False`` raises no other."""

    def button(self) -> float | None:
        """Return when one of the tracker's buttons was pressed, if one was since the last call."""

    def close_file(self) -> None: ...

    def fetch(self, name: str, destination: Path) -> None:
        """Copy a closed recording from the tracker, whole or not at all."""

    def compare_with_link(self, recording: Path, link_asc: Path) -> tuple[bool, str]:
        """Return whether a fetched recording agrees with its link copy, and the finding."""

    def close(self) -> None: ...


class TrackerDriver(Protocol):
    """Makes a tracker that is not yet connected. Only calibration needs the other devices."""

    def __call__(
        self,
        rig: Rig,
        clock: Clock,
        display: Display | None = None,
        keys: Keys | None = None,
        audio: AudioStream | None = None,
        background: int = 240,
        texts: OperatorTexts | None = None,
    ) -> Tracker: ...

"""Gaze as it comes over the link, kept as an ASC file in case the EDF is lost."""

import math
import os
from array import array
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from eyespy.common.holds import open_to_write
from eyespy.devices.eyelink.commands import screen_corners
from eyespy.devices.interfaces import Point
from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.items import Blink, Fixation, Saccade, Setup
from eyespy.study.geometry import size_deg
from eyespy.study.settings.rig import Rig

ENDBLINK, ENDSACC, ENDFIX, SAMPLE_TYPE, MISSING_DATA = 4, 6, 8, 200, -32768
_ABSENT = (math.nan, math.nan, -1.0)
_EYES: Any = ("left", "right")


def newest_gaze_px(sample: Any) -> Point | None:
    """Return where a sample's eyes look, averaged; None if neither is tracked."""
    eyes = (sample.getLeftEye(), sample.getRightEye())
    points = [eye.getGaze() for eye in eyes if eye is not None and eye.getPupilSize() > 0]
    points = [point for point in points if abs(point[0]) < -MISSING_DATA]
    if not points:
        return None
    return (points[0][0] + points[-1][0]) / 2, (points[0][1] + points[-1][1]) / 2


def _known(*values: float) -> list[float]:
    return [value if abs(value) < -MISSING_DATA else math.nan for value in values]


class LinkFile:
    """Collects in memory during a trial, and writes between trials."""

    def __init__(self, path: Path, rig: Rig, version_text: str) -> None:
        self._path, self._rig = path, rig
        self._samples = array("d")
        self._events: list[Fixation | Saccade | Blink] = []
        self._messages: list[tuple[float, str]] = []
        path.parent.mkdir(parents=True, exist_ok=True)
        self._append(asc_writer.header(datetime.now(), (version_text, "RECORDED BY eyespy")))

    def note(self, tracker_ms: float, text: str) -> None:
        self._messages.append((tracker_ms, text))

    def drain(self, link: Any) -> None:
        """Take everything from the link's queue, which holds only a few seconds."""
        extend = self._samples.extend
        while kind := link.getNextData():
            if kind == SAMPLE_TYPE:
                sample = link.getFloatData()
                left, right = sample.getLeftEye(), sample.getRightEye()
                extend(
                    (
                        sample.getTime(),
                        *(_ABSENT if left is None else (*left.getGaze(), left.getPupilSize())),
                        *(_ABSENT if right is None else (*right.getGaze(), right.getPupilSize())),
                    )
                )
            elif kind in (ENDBLINK, ENDSACC, ENDFIX):
                self._events.append(_event(kind, link.getFloatData()))

    def save(self) -> None:
        """Append what has been collected, and return only once the disk has it."""
        rows = np.array(self._samples).reshape(-1, 7)
        messages, events = self._messages, self._events
        self._samples, self._messages, self._events = array("d"), [], []
        start_ms, end_ms = (rows[0, 0], rows[-1, 0]) if len(rows) else (math.inf, math.inf)
        self._append(
            *(asc_writer.message(*message) for message in messages if message[0] < start_ms),
            *(self._block(rows, events, messages) if len(rows) else ()),
            *(asc_writer.message(*message) for message in messages if message[0] > end_ms),
        )

    def _block(
        self, rows: Any, events: list[Fixation | Saccade | Blink], messages: list[tuple[float, str]]
    ) -> list[bytes]:
        tracker, time_ms = self._rig.tracker, rows[:, 0]
        if tracker.rate_hz == 2000:  # The link may give both samples of a millisecond one time.
            time_ms[1:] += np.where(np.diff(time_ms) == 0, 0.5, 0)
        eyes = rows[:, 1:].reshape(-1, 2, 3)
        present = (eyes[:, :, 2] != _ABSENT[2]).any(axis=0)
        eyes = eyes[:, present]
        eyes[(eyes[..., 2] <= 0) | (np.abs(eyes[..., 0]) >= -MISSING_DATA)] = np.nan
        setup = Setup(
            eyes=tuple(name for name, there in zip(_EYES, present, strict=True) if there),
            rate_hz=tracker.rate_hz,
            px_per_deg=(1 / size_deg(self._rig.screen, 1),) * 2,
            pupil_is_diameter=tracker.pupil_size == "diameter",
            corneal=tracker.model != "EyeLink II" or bool(tracker.corneal_reflection),
        )
        start_ms, end_ms = time_ms[0], time_ms[-1]
        inside = [(at_ms, text) for at_ms, text in messages if start_ms <= at_ms <= end_ms]
        # Some readers give a sample to the trial whose message they passed last, so the lines
        # go in time order.
        marks = [(at_ms, asc_writer.message(at_ms, text)) for at_ms, text in inside]
        marks += [(e.end_ms, asc_writer.event(setup, e)) for e in events if e.eye in setup.eyes]
        marks.sort(key=lambda mark: mark[0])
        text = asc_writer.samples(setup, time_ms, eyes[..., 0], eyes[..., 1], eyes[..., 2])
        lines = text.splitlines(keepends=True)
        for at_ms, mark in reversed(marks):
            lines.insert(int(np.searchsorted(time_ms, at_ms, side="right")), mark)
        corners = " ".join(f"{corner}.00" for corner in screen_corners(self._rig).split())
        return [
            asc_writer.message(start_ms, f"GAZE_COORDS {corners}"),
            asc_writer.start_block(start_ms, setup),
            b"".join(lines),
            asc_writer.end_block(math.floor(end_ms) + 1, setup),
        ]

    def _append(self, *pieces: bytes) -> None:
        with open_to_write(self._path, "ab") as stream:
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())


def _event(kind: int, event: Any) -> Fixation | Saccade | Blink:
    eye, start_ms, end_ms = _EYES[event.getEye()], event.getStartTime(), event.getEndTime()
    if kind == ENDFIX:
        x_px, y_px, pupil = _known(*event.getAverageGaze(), event.getAveragePupilSize())
        return Fixation(eye, start_ms, end_ms, x_px, y_px, pupil)
    if kind == ENDSACC:
        path = _known(*event.getStartGaze(), *event.getEndGaze(), event.getPeakVelocity())
        return Saccade(eye, start_ms, end_ms, *path)
    return Blink(eye, start_ms, end_ms)

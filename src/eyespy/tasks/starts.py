"""The dot that a trial starts from."""

import math
from collections.abc import Callable
from functools import partial
from statistics import fmean

from eyespy.common.errors import DeviceError
from eyespy.devices.interfaces import Cue, Point, Target
from eyespy.study.geometry import size_deg, size_px
from eyespy.study.timeline import Timeline
from eyespy.tasks.stage import Stage

HOLD_MS = 300
PATIENCE_MS = 5000
_CALIBRATIONS = 3


def start_trial(stage: Stage, timeline: Timeline, begin: Callable[[], object]) -> float | None:
    """Wait for the participant, leave the tracker recording, and return the drift if it is known.

    ``begin`` marks a trial's start in the recording.
    """
    width_px, height_px = stage.display.size_px
    dot_px = timeline.start_px or (width_px // 2, height_px // 2)
    if not stage.tracked:
        if timeline.start != "none":
            stage.wait_for_button(stage.display.prepare(Target(dot_px), cue=Cue("button")))
        return None
    if timeline.start == "gaze":
        return _start_by_gaze(stage, dot_px, begin)
    begin()
    drift_deg = None
    if timeline.start == "button":
        dot = partial(stage.tracker.drift_correct, at_px=dot_px)
        while (drift := stage.at_tracker(dot)).unvalidated:
            stage.insist_on_validation()
        drift_deg = drift.error_deg
    stage.tracker.start_recording()
    return drift_deg


def _start_by_gaze(stage: Stage, dot_px: Point, begin: Callable[[], object]) -> float:
    for attempt in range(1 + _CALIBRATIONS):
        if attempt:
            stage.tracker.end_trial({}, ok=False)
            stage.calibrate()
        begin()
        stage.tracker.start_recording()
        if (drift_deg := _held_look_deg(stage, dot_px)) is not None:
            return drift_deg
    raise DeviceError(
        "The gaze does not rest on the dot, even after calibrating. Check on the Host PC that the "
        "camera sees the eye, and remind the participant to look at the dot."
    )


def _held_look_deg(stage: Stage, dot_px: Point) -> float | None:
    """Return how far from the dot a held look lay; None if none came, or if C was pressed."""
    screen = stage.study.rig.screen
    limit_px = size_px(screen, 2 * stage.settings.procedure.drift_check_limit_deg) / 2
    held: list[Point] = []
    since_ms = 0.0
    scene = stage.display.prepare(Target(dot_px), cue=Cue("held_look"))
    for shown_ms, names in stage.frames_of(scene):
        gaze_px = stage.tracker.poll()
        if gaze_px is None or math.dist(gaze_px, dot_px) > limit_px:
            held, since_ms = [], shown_ms
        else:
            held.append(gaze_px)
        if shown_ms - since_ms >= HOLD_MS:
            mean_px = [fmean(axis) for axis in zip(*held, strict=True)]
            return round(size_deg(screen, math.dist(mean_px, dot_px)), 2)
        is_asked = "c" in names and "c" not in stage.answer_keys
        if is_asked or (shown_ms > PATIENCE_MS and not held):
            break
    return None

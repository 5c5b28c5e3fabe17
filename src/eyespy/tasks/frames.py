"""The frame loop of a trial. Nothing here loads, writes or collects garbage."""

import gc
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from eyespy.devices.interfaces import KeyPress, Point, Scene
from eyespy.tasks.stage import Stage


class CutShort(Exception):
    """The quit key was pressed twice. After one press the trial runs to its end."""


class Frames:
    """Shows a trial's scenes by the clock, watches the devices, and keeps account of the frames."""

    def __init__(self, stage: Stage, *, recording: bool, sounding: bool) -> None:
        self.presses: list[KeyPress] = []
        self.flip_ms = math.nan
        self.each_frame: Callable[[], object] | None = None
        self._stage, self._recording, self._sounding = stage, recording, sounding
        self._frame_ms = stage.display.frame_ms
        self.gaze_px: Point | None = None
        self._intervals_ms: list[float] = []
        self._work_ms: list[float] = []
        self._shown_ms = math.nan

    def __enter__(self) -> Self:
        self._collecting = gc.isenabled()
        gc.disable()
        return self

    def __exit__(self, *_: object) -> None:
        if self._collecting:
            gc.enable()

    def show(self, scene: Scene) -> float:
        """Show one frame, and return the time of its flip."""
        stage = self._stage
        self.presses += stage.poll()
        if stage.quit_presses > 1:
            raise CutShort
        if self._sounding:
            stage.audio.check()
        if self._recording:
            self.gaze_px = stage.tracker.poll()
        if self.each_frame:
            self.each_frame()
        self._work_ms.append(stage.clock.now_ms() - self._shown_ms)
        flip_ms = stage.display.show(scene, self.gaze_px)
        self._shown_ms = stage.clock.now_ms()
        self._intervals_ms.append(flip_ms - self.flip_ms)
        self.flip_ms = flip_ms
        return flip_ms

    def hold(self, scene: Scene, until_ms: float, ends: Callable[[], object] | None = None) -> bool:
        """Keep ``scene`` up until the next flip is the one nearest ``until_ms``.

        ``ends`` is called on each frame, and ends the wait by returning something true. The result
        tells whether it did.
        """
        while not (ends and ends()):
            if self.flip_ms + 1.5 * self._frame_ms >= until_ms:
                return False
            self.show(scene)
        return True

    def account(self) -> dict[str, Any]:
        work_ms = float(np.percentile(self._work_ms[1:], 99))
        frames = np.rint(np.divide(self._intervals_ms[1:], self._stage.display.frame_ms))
        dropped = int(np.sum(frames[frames > 1] - 1))
        return {"dropped_frames": dropped, "frame_work_ms": round(work_ms, 3)}

"""A display and keys with no hardware, and wrappers that open real ones to a participant."""

import heapq
import math
from collections.abc import Callable, Iterable
from typing import Any

from eyespy.common.errors import DeviceError
from eyespy.devices.interfaces import CLICK, Clock, Cue, Display, Item, KeyPress, Keys, Point, Scene
from eyespy.study.settings.rig import Screen

PATIENCE_MS = 600_000


class VirtualDisplay:
    """Draws nothing, and flips at every ``stride``-th refresh of the screen."""

    def __init__(self, clock: Clock, screen: Screen, stride: int = 1) -> None:
        self.size_px = (screen.width_px, screen.height_px)
        self.frame_ms = 1000 * stride / screen.refresh_hz
        self.window = None
        self._clock = clock
        self._scene: Scene | None = None
        self._since_ms = 0.0

    def prepare(self, *items: Item, cue: Cue | None = None) -> Scene:
        return Scene(items, cue or Cue())

    def show(self, scene: Scene, gaze_px: Point | None = None) -> float:
        now_ms = self._clock.now_ms()
        flip_ms = (math.floor(now_ms / self.frame_ms + 1e-6) + 1) * self.frame_ms
        self._clock.sleep_ms(flip_ms - now_ms)
        if scene is not self._scene:
            self._scene, self._since_ms = scene, flip_ms
        elif flip_ms - self._since_ms > PATIENCE_MS:
            raise DeviceError(
                "The simulated participant has waited ten minutes at a screen that it cannot get "
                f"past: {scene.items}. Check the study's timing."
            )
        return flip_ms

    def pointer_px(self) -> Point:
        return self.size_px[0] / 2, self.size_px[1] / 2

    def show_pointer(self, wanted: bool) -> None:
        """There is none to show."""

    def close(self) -> None:
        self._scene = None


class WatchedDisplay:
    """Any display, which also tells others what it prepares and when a new scene appears."""

    def __init__(self, display: Display) -> None:
        self.size_px, self.frame_ms = display.size_px, display.frame_ms
        self.previewers: list[Callable[[Scene], object]] = []
        self.watchers: list[Callable[[Scene, float], object]] = []
        self.shown: list[tuple[float, Scene]] = []
        """Each scene's first flip. The scenes here have no drawables, so memory stays flat."""
        self._display = display
        self._scene: Scene | None = None

    def prepare(self, *items: Item, cue: Cue | None = None) -> Scene:
        scene = self._display.prepare(*items, cue=cue)
        for previewer in self.previewers:
            previewer(scene)
        return scene

    def show(self, scene: Scene, gaze_px: Point | None = None) -> float:
        flip_ms = self._display.show(scene, gaze_px)
        if scene is not self._scene:
            self._scene = scene
            self.shown.append((flip_ms, Scene(scene.items, scene.cue)))
            for watcher in self.watchers:
                watcher(scene, flip_ms)
        return flip_ms

    def pointer_px(self) -> Point:
        return self._display.pointer_px()

    def close(self) -> None:
        self._display.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._display, name)


class VirtualKeys:
    """Key presses that were scheduled, together with those of a real keyboard if there is one."""

    def __init__(self, clock: Clock, real: Keys | None = None) -> None:
        self._clock, self._real = clock, real
        self._due: list[tuple[float, str, bool]] = []
        self.pointer_px: Point | None = None
        """Where a press of ``CLICK`` lands."""

    def press(self, name: str, at_ms: float | None = None) -> None:
        """Press a key at a time, or now."""
        heapq.heappush(self._due, (self._clock.now_ms() if at_ms is None else at_ms, name, False))

    def intend(self, name: str, times_ms: Iterable[float]) -> None:
        """Press a key at these times, unless ``relent`` comes first."""
        for at_ms in times_ms:
            heapq.heappush(self._due, (at_ms, name, True))

    def relent(self, from_ms: float) -> None:
        """Give up the intended presses from this time on."""
        self._due = sorted(due for due in self._due if due[0] < from_ms or not due[2])

    def poll(self) -> list[KeyPress]:
        presses = self._real.poll() if self._real else []
        while self._due and self._due[0][0] <= self._clock.now_ms():
            at_ms, name, _ = heapq.heappop(self._due)
            presses.append(KeyPress(name, at_ms, self.pointer_px if name == CLICK else None))
        return presses

"""The experiment's window in PsychoPy. Images reach the screen pixel for pixel."""

import math
from itertools import groupby
from typing import Any

import numpy as np
import pyglet
from PIL import Image
from psychopy import event, logging, monitors, visual

from eyespy.common.errors import DeviceError
from eyespy.devices.interfaces import (
    CLICK,
    Bitmap,
    Clock,
    Cross,
    Cue,
    Drawn,
    GazeWindow,
    Item,
    KeyPress,
    Picture,
    Point,
    Scene,
    Target,
    Text,
)
from eyespy.devices.painting import painted
from eyespy.devices.resolution import wrong_size
from eyespy.stimuli.text import render_slide
from eyespy.study.settings.rig import Screen

_LINES_ON_SCREEN = 30
_KEPT_DRAWABLES = 24
_LAST_LATIN = "\u017f"
_RETINA = (
    "macOS draws this monitor in Retina mode, so images would be resampled. Use an external "
    "monitor, and in Displays choose its native resolution or one marked 'low resolution'."
)


class PsychopyDisplay:
    def __init__(
        self, screen: Screen, clock: Clock, background: int, *, require_size: bool
    ) -> None:
        # PsychoPy keeps every message that any target accepts, and it logs each key press.
        logging.console.setLevel(logging.ERROR)
        self.size_px = (screen.width_px, screen.height_px)
        self._clock, self._background = clock, background
        self._ink = 0 if background >= 96 else 255
        self._kept: dict[Item, Any] = {}
        monitors_found = pyglet.canvas.get_display().get_screens()
        index = screen.index if screen.index < len(monitors_found) else 0
        monitor = monitors_found[index]
        self.monitor_px = (int(monitor.width), int(monitor.height))
        self.window = visual.Window(
            size=self.size_px,
            screen=index,
            fullscr=self.monitor_px == self.size_px,
            monitor=monitors.Monitor("eyespy", width=screen.width_mm / 10, autoLog=False),
            units="pix",
            color=(background,) * 3,
            colorSpace="rgb255",
            checkTiming=False,
            autoLog=False,
            title="eyespy",
        )
        # There PsychoPy draws in points, two pixels wide, but gives the pointer in pixels.
        self._is_retina = bool(self.window.useRetina)
        self.monitor_fault = _RETINA if self._is_retina else wrong_size(self.monitor_px, screen)
        """Why this monitor will not do for a real session, if it will not."""
        if index != screen.index:
            self.monitor_fault = (
                f"rig.toml asks for monitor {screen.index}, but there are {len(monitors_found)}, "
                "counted from 0. Connect it, or correct index under [screen]."
            )
        if require_size and self.monitor_fault:
            self.window.close()
            raise DeviceError(self.monitor_fault)
        self._mouse = event.Mouse(win=self.window, visible=not require_size)
        self._always_pointing, self._wants_clicks = not require_size, False
        self._clicks: list[KeyPress] = []
        self.window.winHandle.push_handlers(on_mouse_press=self._note_click)
        flips_ms = [self._flip() for _ in range(48)]
        measured_ms = _refresh_ms(flips_ms[8:])
        self.has_vsync = measured_ms is not None
        self.frame_ms = measured_ms or 1000 / screen.refresh_hz
        self._due_ms = flips_ms[-1]

    def prepare(self, *items: Item, cue: Cue | None = None) -> Scene:
        drawables: list[Any] = []
        for are_pictures, run in groupby(items, lambda item: isinstance(item, Picture)):
            alike: list[Any] = list(run)
            drawables += [self._pictures(alike)] if are_pictures else map(self._drawable, alike)
        # The first draw uploads textures and lays out text.
        for drawable in drawables:
            if not isinstance(drawable, Drawn):
                drawable.draw()
        self.window.clearBuffer()
        return Scene(items, cue or Cue(), tuple(drawables))

    def show(self, scene: Scene, gaze_px: Point | None = None) -> float:
        drawable: Any
        for drawable in scene.drawables:
            if isinstance(drawable, _Mask):
                drawable.follow(None if gaze_px is None else self._position(gaze_px))
            drawable.draw()
        # Where flips do not wait for the monitor, as on a virtual screen, keep its pace anyway.
        if not self.has_vsync:
            behind_ms = self._clock.now_ms() - self._due_ms
            self._due_ms += self.frame_ms * max(1, math.floor(behind_ms / self.frame_ms + 0.5))
            self._clock.sleep_ms(self._due_ms - self._clock.now_ms())
        return self._flip()

    def pointer_px(self) -> Point:
        x, y = self._mouse.getPos() / (2 if self._is_retina else 1)
        return float(x) + self.size_px[0] / 2, self.size_px[1] / 2 - float(y)

    def show_pointer(self, wanted: bool) -> None:
        self._wants_clicks = wanted
        # Where it always shows, it is the dummy tracker's gaze.
        if not self._always_pointing:
            self._mouse.setPos((0, 0))
            self._mouse.setVisible(wanted)

    def pump(self) -> list[KeyPress]:
        """Answer the system's events, or Windows soon declares the window hung; return clicks."""
        self.window.winHandle.dispatch_events()
        event.clearEvents("keyboard")
        clicks, self._clicks = self._clicks, []
        return clicks

    def _note_click(self, x: float, y: float, *_: object) -> None:
        if self._wants_clicks:
            self._clicks.append(KeyPress(CLICK, self._clock.now_ms(), (x, self.size_px[1] - y)))

    def close(self) -> None:
        self._kept.clear()
        self.window.close()

    def _flip(self) -> float:
        self.window.flip()
        return self._clock.now_ms()

    def _position(self, point_px: Point) -> Point:
        return point_px[0] - self.size_px[0] / 2, self.size_px[1] / 2 - point_px[1]

    def _pictures(self, pictures: list[Picture]) -> Any:
        image, (left_px, top_px) = painted(pictures, self.size_px)
        return self._image(image, (left_px + image.width / 2, top_px + image.height / 2))

    def _drawable(self, item: Text | Bitmap | Target | Cross | Drawn | GazeWindow) -> Any:
        if isinstance(item, Drawn):
            return item
        if isinstance(item, Bitmap):
            return self._image(Image.fromarray(item.rgb))
        drawable = self._kept.pop(item, None) or self._build(item)
        self._kept[item] = drawable
        if len(self._kept) > _KEPT_DRAWABLES:
            del self._kept[next(iter(self._kept))]
        return drawable

    def _build(self, item: Text | Target | Cross | GazeWindow) -> Any:
        width_px, height_px = self.size_px
        match item:
            case Text():
                return self._text(item)
            case Target():
                return self._image(self._dot(max(6, round(height_px / 80))), item.centre_px)
            case Cross():
                stroke = max(2, item.size_px // 20 * 2)
                bar = np.abs(np.arange(item.size_px) - (item.size_px - 1) / 2) < stroke / 2
                return self._image(_filled(self._ink, bar[:, None] | bar), item.centre_px)
            case GazeWindow():
                outer_px = item.radius_px + item.edge_px
                cover = (_distance_px(outer_px + 1) - item.radius_px) / max(item.edge_px, 1)
                hole = self._image(_filled(self._background, cover))
                reach_px = 4 * (width_px + height_px + outer_px)
                side = visual.Rect(
                    self.window, size=(reach_px, reach_px), lineWidth=0, lineColor=None
                )
                side.colorSpace = "rgb255"
                side.fillColor = (self._background,) * 3
                return _Mask(hole, side, outer_px + reach_px / 2, max(width_px, height_px))

    def _text(self, item: Text) -> Any:
        """Lay out text, smaller if it would run off the screen."""
        width_px, height_px = self.size_px
        room_px = 2 * min(item.y, 1 - item.y) * height_px
        letter_px = item.size * height_px / _LINES_ON_SCREEN
        wrap_px, up_px = round(0.8 * width_px), round((0.5 - item.y) * height_px)
        while True:
            # PsychoPy neither joins nor reorders letters, and its font has few scripts.
            if any(letter.isalpha() and letter > _LAST_LATIN for letter in item.text):
                image = render_slide(item.text, wrap_px, round(letter_px), self._ink)
                text = self._image(image, (width_px / 2, height_px / 2 - up_px))
                tall_px = image.height
            else:
                text = visual.TextStim(
                    self.window,
                    text=item.text or " ",
                    font="",
                    height=round(letter_px),
                    wrapWidth=wrap_px,
                    pos=(0, up_px),
                    color=(self._ink,) * 3,
                    colorSpace="rgb255",
                )
                tall_px = text.boundingBox[1]
            if tall_px <= room_px or letter_px < 10:
                return text
            letter_px *= 0.85

    def _dot(self, radius_px: int) -> Image.Image:
        """A disc with a small hole, which draws the eye to its very centre."""
        distance_px = _distance_px(radius_px + 1)
        from_edge_px = np.minimum(radius_px - distance_px, distance_px - radius_px / 4)
        return _filled(self._ink, from_edge_px + 0.5)

    def _image(self, image: Image.Image, centre_px: Point | None = None) -> Any:
        x_px, y_px = centre_px or (self.size_px[0] / 2, self.size_px[1] / 2)
        # An image is resampled unless its corner lies on a pixel's corner.
        left_px, top_px = math.floor(x_px - image.width / 2), math.floor(y_px - image.height / 2)
        position = self._position((left_px + image.width / 2, top_px + image.height / 2))
        return visual.ImageStim(
            self.window, image=image, size=image.size, pos=position, interpolate=False
        )


class _Mask:
    """A soft hole, and one large square drawn on each of its four sides."""

    def __init__(self, hole: Any, side: Any, apart_px: float, far_px: float) -> None:
        self._hole, self._side, self._apart_px, self._far_px = hole, side, apart_px, far_px
        self._centre: Point | None = None

    def follow(self, centre: Point | None) -> None:
        """Move the hole. Without gaze, as in a blink, everything is hidden."""
        near = centre is not None and max(map(abs, centre)) < self._far_px
        self._centre = (round(centre[0]), round(centre[1])) if centre and near else None

    def draw(self) -> None:
        places: list[Point] = [(0, 0)]
        if self._centre is not None:
            (x, y), apart = self._centre, self._apart_px
            self._hole.pos = self._centre
            self._hole.draw()
            places = [(x - apart, y), (x + apart, y), (x, y - apart), (x, y + apart)]
        for place in places:
            self._side.pos = place
            self._side.draw()


def _distance_px(half_px: int) -> Any:
    axis = np.arange(-half_px, half_px) + 0.5
    return np.hypot(axis[:, None], axis)


def _filled(grey: int, opacity: Any) -> Image.Image:
    alpha = np.rint(255 * np.clip(opacity, 0, 1)).astype(np.uint8)
    return Image.fromarray(np.dstack([np.full_like(alpha, grey)] * 3 + [alpha]))


def _refresh_ms(flips_ms: list[float]) -> float | None:
    """Return the monitor's frame, or None if the flips are too quick or uneven to be its."""
    frames_ms = np.diff(flips_ms)
    usual_ms = float(np.median(frames_ms))
    if usual_ms < 2.5 or np.median(np.abs(frames_ms / usual_ms - 1)) > 0.05:
        return None
    return float(frames_ms[np.abs(frames_ms / usual_ms - 1) < 0.3].mean())

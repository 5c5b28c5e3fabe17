"""Calibration, validation, drift correction and the camera image, in the experiment's window.

pylink calls these methods from C, and an exception that escapes one crashes the process. So each
keeps its fault and asks the Host to leave set-up; the fault is raised once pylink has returned.
"""

import math
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.sounds import tone
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.eyelink.camera_image import CameraImage
from eyespy.devices.interfaces import (
    QUIT_KEY,
    Bitmap,
    Clock,
    Cue,
    Display,
    Item,
    Keys,
    QuitRequested,
    Target,
    Text,
)
from eyespy.study.settings.texts import OperatorTexts

KEY_CODES = {
    "backspace": 8,
    "return": 13,
    "escape": 27,
    "space": 32,
    "plus": ord("+"),
    "minus": ord("-"),
    "up": 0x4800,
    "down": 0x5000,
    "left": 0x4B00,
    "right": 0x4D00,
    "pageup": 0x4900,
    "pagedown": 0x5100,
}
# By pylink's beep number. Drift correction comes before every trial, so only its failure sounds.
_BEEPS = {1: (800, 50), 0: (1200, 150), -1: (300, 300), -2: (300, 300)}
_BLANK_MS = 1500


def _guarded(otherwise: object = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def guard(callback: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(callback)
        def guarded(screen: "CalibrationScreen", *arguments: Any) -> Any:
            try:
                return callback(screen, *arguments)
            except BaseException as fault:
                screen.keep(fault)
                return otherwise

        return guarded

    return guard


class CalibrationScreen:
    """The callbacks of pylink's EyeLinkCustomDisplay. ``make_screen`` joins the two."""

    draw_cross_hair: Callable[[], None]

    def attach(
        self,
        pylink: Any,
        link: Any,
        devices: tuple[Clock, Display, Keys, AudioStream | None],
        texts: OperatorTexts,
    ) -> None:
        self._texts = texts
        self._pylink, self._link = pylink, link
        self._clock, self._display, self._keys, self._audio = devices
        self._camera = CameraImage(self._display.size_px)
        self._fault: BaseException | None = None
        self._drift: tuple[Cue, str] | None = None
        self._escaping = False
        self._heading = self._title = self._alert = ""
        self._target: Target | None = None
        self._menu_due_ms = math.inf

    @contextmanager
    def running(self, heading: str, drift: tuple[Cue, str] | None = None) -> Iterator[None]:
        """Wrap a pylink call that draws. ``drift`` is the drift target's cue and caption."""
        self._heading, self._drift, self._fault, self._alert = heading, drift, None, ""
        self._target, self._menu_due_ms = None, math.inf
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread:
            before = signal.signal(signal.SIGINT, lambda *_: self.keep(KeyboardInterrupt()))
        try:
            yield
        except RuntimeError:
            if self._fault is None:
                raise
        finally:
            if on_main_thread:
                signal.signal(signal.SIGINT, before)
            # The Host's Abort menu calls back during a trial, and must find nothing left over.
            fault, self._fault, self._drift = self._fault, None, None
        if fault is not None:
            raise fault

    def keep(self, fault: BaseException) -> None:
        self._fault = self._fault or fault

    @_guarded()
    def setup_cal_display(self) -> None:
        # pylink opens drift correction with this too, and the participant must see no menu then.
        if self._drift is not None and self._target is None:
            self._show()
            return
        self._drift = None
        menu = Text(self._texts.setup_keys.replace("{quit}", QUIT_KEY.upper()), size=0.9)
        self._show(Text(self._heading, y=0.2), menu, *self._alerts(), cue=Cue("setup"))

    @_guarded()
    def clear_cal_display(self) -> None:
        # pylink clears several times over, and each flip would delay the trial's start.
        if self._menu_due_ms == math.inf:
            self._show()

    exit_cal_display = erase_cal_target = record_abort_hide = clear_cal_display

    @_guarded()
    def draw_cal_target(self, x: float, y: float) -> None:
        cue, caption = self._drift or (Cue("calibration_target"), "")
        self._target = Target((x, y))
        self._show(self._target, *([Text(caption, y=0.8)] if caption else []), cue=cue)

    @_guarded()
    def play_beep(self, beep: int) -> None:
        if self._audio is not None and beep in _BEEPS:
            with suppress(DeviceError):  # Calibration can do without sound.
                self._audio.play(tone(*_BEEPS[beep], self._audio.rate_hz, level=0.15))
        if beep == -2 and self._drift is not None and self._target is not None:
            hint = Text(self._texts.drift_failed, y=0.95, size=0.6)
            self._show(self._target, hint, cue=self._drift[0])
        elif beep in (0, -1):  # A calibration or validation has ended, and the Host waits.
            outcome = self._texts.calibrated if beep == 0 else self._texts.calibration_failed
            choices = self._texts.calibrated_keys
            self._show(Text(outcome, y=0.4), Text(choices, size=0.8), cue=Cue("setup"))

    @_guarded()
    def alert_printf(self, message: str) -> None:
        self._alert = str(message)
        self._show(*self._alerts(), cue=Cue("setup"))

    @_guarded()
    def get_input_key(self) -> list[Any]:
        self._clock.sleep_ms(1)  # pylink asks in a busy loop.
        # pylink may go back to its menu with no other sign than a cleared screen.
        if self._drift is None and self._clock.now_ms() > self._menu_due_ms:
            self.setup_cal_display()
        codes = []
        for press in self._keys.poll() if self._fault is None else ():
            if press.name == QUIT_KEY:
                self.keep(QuitRequested())
            elif code := KEY_CODES.get(press.name, len(press.name) == 1 and ord(press.name)):
                codes.append(code)
        if self._fault is not None:
            self._link.exitCalibration()
            # pylink reads until there is no key, so an unbroken stream of Esc would hang it.
            self._escaping = not self._escaping
            codes = [KEY_CODES["escape"]] if self._escaping else []
        return [self._pylink.KeyInput(code, 0) for code in codes]

    @_guarded(otherwise=((0, 0), 0))
    def get_mouse_state(self) -> tuple[tuple[int, int], int]:
        return self._camera.to_image_px(*self._display.pointer_px()), 0

    @_guarded(otherwise=1)
    def setup_image_display(self, width: int, height: int) -> int:
        self._drift, self._camera.marked_size = None, (width, height)
        self._show()
        return 1

    @_guarded()
    def exit_image_display(self) -> None:
        self.setup_cal_display()

    @_guarded()
    def image_title(self, title: str) -> None:
        self._title = str(title)

    @_guarded()
    def set_image_palette(self, *red_green_blue: Sequence[int]) -> None:
        self._camera.set_palette(*red_green_blue)

    @_guarded()
    def draw_image_line(self, width: int, line: int, lines: int, indices: Sequence[int]) -> None:
        if self._camera.add_line(width, line, lines, indices):
            self.draw_cross_hair()
            texts = Text(self._title, y=0.13), Text(self._texts.camera_keys, y=0.89, size=0.7)
            self._show(Bitmap(self._camera.rgb), *texts, cue=Cue("setup"))

    @_guarded()
    def draw_line(self, x1: float, y1: float, x2: float, y2: float, colour: int) -> None:
        self._camera.line(x1, y1, x2, y2, colour)

    @_guarded()
    def draw_lozenge(self, x: float, y: float, width: float, height: float, colour: int) -> None:
        self._camera.lozenge(x, y, width, height, colour)

    def _alerts(self) -> list[Text]:
        alert = self._texts.host_alert.replace("{alert}", self._alert)
        return [Text(alert, y=0.85, size=0.8)] if self._alert else []

    def _show(self, *items: Item, cue: Cue | None = None) -> None:
        flip_ms = self._display.show(self._display.prepare(*items, cue=cue))
        self._menu_due_ms = math.inf if items else flip_ms + _BLANK_MS


def make_screen(pylink: Any) -> CalibrationScreen:
    """Return a screen that this pylink module, real or simulated, accepts."""
    screen: CalibrationScreen = type(
        "EyespyDisplay", (CalibrationScreen, pylink.EyeLinkCustomDisplay), {}
    )()
    return screen

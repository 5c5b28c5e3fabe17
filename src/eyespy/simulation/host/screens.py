"""The Host's set-up and drift-check modes, which run by calling back the experiment's display."""

import math
from typing import Any

import numpy as np

from eyespy.simulation.eyes import Floats
from eyespy.simulation.host import camera
from eyespy.simulation.host.commands import HostRefusal
from eyespy.simulation.host.machine import HostPc
from eyespy.simulation.host.results import ESCAPE

ENTER, SPACE = 13, 32
_CALIBRATE, _VALIDATE, _LEAVE = b"cvo"
_MENU_KEYS = (ENTER, ESCAPE, _CALIBRATE, _VALIDATE, _LEAVE)
_CROSS = ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0))
_CORNERS = ((-1, -1), (1, -1), (-1, 1), (1, 1))
_LAYOUTS = {
    "H3": ((0, 0), (-1, 0), (1, 0)),
    "HV3": ((0, -1), (-1, 1), (1, 1)),
    "HV5": _CROSS,
    "HV9": _CROSS + _CORNERS,
    "HV13": _CROSS + _CORNERS + tuple((x / 2, y / 2) for x, y in _CORNERS),
}
_ATTENDED_DWELL_MS = 400


class Left(Exception):
    """The driver called exitCalibration, or the link was lost."""


class Screens:
    """One visit to these modes.

    If ``attended``, a simulated operator sits at the Host and a simulated participant holds its
    button box. Keys from the experiment's keyboard work either way.
    """

    def __init__(self, host: HostPc, display: Any, attended: bool) -> None:
        if display is None:
            raise HostRefusal("no display is registered: call openGraphicsEx first")
        if host.mode == "recording":
            raise HostRefusal("set-up and drift correction cannot run during a recording")
        if "calibration_type" not in host.settings.values:
            raise HostRefusal("calibration_type must be sent, and after screen_pixel_coords")
        host.mode = "setup"
        self.leaving = False
        self._host, self._display, self._attended = host, display, attended
        self._keys: list[int] = []

    def set_up(self) -> None:
        """Run the operator's menu until it is left."""
        self._call("setup_cal_display")
        script = [_VALIDATE, _LEAVE] if self._attended else []
        if self._attended and self._host.accuracy.needs_calibration:
            script = [ENTER, _CALIBRATE, *script]
        try:
            key = None
            while key not in (ESCAPE, _LEAVE):
                key = (self._wait(100) or script.pop(0)) if script else self._wait(math.inf)
                if key == ENTER:
                    key = self._show_camera()
                while key in (_CALIBRATE, _VALIDATE):
                    self._present_targets(calibrating=key == _CALIBRATE)
                    key = self._wait(_ATTENDED_DWELL_MS if self._attended else math.inf, _MENU_KEYS)
                    key = None if key == ESCAPE else key
                    self._call("setup_cal_display")
        finally:
            self._call("exit_cal_display")

    def check_drift(self, x_px: int, y_px: int, draw: bool, allow_setup: bool) -> int:
        """Return 0 once a fixation is accepted, or ESCAPE after a visit to the set-up."""
        if draw:
            self._call("setup_cal_display")
            self._call("draw_cal_target", x_px, y_px)
        self._call("play_beep", 3)
        try:
            accepted = self._await_fixation(np.array([x_px, y_px], float))
        finally:
            if draw:
                self._call("erase_cal_target")
                self._call("exit_cal_display")
        if not accepted and allow_setup:
            self.set_up()
        return 0 if accepted else ESCAPE

    def _await_fixation(self, target_px: Floats) -> bool:
        host = self._host
        rejections = 0
        while not (self._attended and rejections == 2):
            host.last_press = (0, 0)
            if self._attended:
                host.intend_presses([host.local.now_ms() + host.rng.uniform(400, 900)])
            key = self._wait(math.inf, button=True)
            if key == ESCAPE:
                break
            if key in (SPACE, ENTER):
                accepted, messages = host.accuracy.check_drift(target_px)
                self._report(messages, 2 if accepted else -2)
                if accepted:
                    return True
                rejections += 1
        self._report([host.accuracy.aborted("DRIFTCORRECT")], -2)
        return False

    def _present_targets(self, calibrating: bool) -> None:
        host, settings = self._host, self._host.settings
        if not (calibrating or host.accuracy.calibrated):
            self._call("play_beep", -1)
            return
        what = "calibration" if calibrating else "validation"
        left, top, right, bottom = settings.numbers("screen_pixel_coords")
        half_px = np.array([right - left + 1, bottom - top + 1]) / 2
        area = f"{what}_area_proportion"
        shares = settings.numbers(
            area if area in settings.values else "calibration_area_proportion"
        )
        layout = np.array(_LAYOUTS[settings.values["calibration_type"]])
        targets_px = np.rint(half_px * (1 + layout * shares) + (left, top))
        order = targets_px.copy()
        if settings.is_on(f"randomize_{what}_order"):
            host.rng.shuffle(order[1:])
        dwell_ms = math.inf
        if self._attended:
            dwell_ms = _ATTENDED_DWELL_MS
        elif settings.is_on("enable_automatic_calibration"):
            dwell_ms = settings.numbers("automatic_calibration_pacing")[0]
        self._call("clear_cal_display")
        for x_px, y_px in order.astype(int).tolist():
            self._call("draw_cal_target", x_px, y_px)
            self._call("play_beep", 1)
            key = self._wait(dwell_ms, among=(SPACE, ENTER, ESCAPE))
            self._call("erase_cal_target")
            if key == ESCAPE:
                self._report([host.accuracy.aborted(f"!CAL {what.upper()}")], -1)
                return
        accuracy = host.accuracy
        self._report(accuracy.calibrate() if calibrating else accuracy.validate(targets_px), 0)

    def _show_camera(self) -> int | None:
        """Send camera frames until a key leaves them, and return that key."""
        self._call("setup_image_display", camera.WIDTH, camera.HEIGHT)
        self._call("set_image_palette", *camera.palette())
        self._call("image_title", f"{self._host.settings.eyes[0].upper()} (simulated)")
        try:
            while True:
                for number, line in enumerate(camera.lines(self._host.now_ms()), 1):
                    self._call("draw_image_line", camera.WIDTH, number, camera.HEIGHT, line)
                key = self._wait(100, _MENU_KEYS)
                if key or self._attended:
                    return None if key == ESCAPE else key
        finally:
            self._call("exit_image_display")
            self._call("setup_cal_display")

    def _report(self, messages: list[str], beep: int) -> None:
        self._host.note(*messages)
        self._call("play_beep", beep)

    def _wait(
        self, duration_ms: float, among: tuple[int, ...] = (), button: bool = False
    ) -> int | None:
        """Return the next key, or None once the time is up. The button box counts as Space."""
        host = self._host
        until_ms = host.local.now_ms() + duration_ms
        while host.local.now_ms() < until_ms:
            self._keys += [key.__key__ for key in self._call("get_input_key") or ()]
            if self.leaving or host.faults.link_lost:
                raise Left
            while self._keys:
                if (key := self._keys.pop(0)) in among or not among:
                    return key
            host.read_buttons()
            if button and host.last_press[0]:
                if not host.settings.accept_button:
                    raise HostRefusal("no button was given the function accept_target_fixation")
                return SPACE
            host.local.sleep_ms(50 if self._attended else 4)
        return None

    def _call(self, callback: str, *arguments: object) -> Any:
        try:
            return getattr(self._display, callback)(*arguments)
        except BaseException as fault:
            raise HostRefusal(
                f"{fault!r} escaped from {callback}, which would crash the real pylink"
            ) from fault

"""The EyeLink driver: a session's file, calibration, and each trial's recording."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, Literal

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.eyelink.backdrop import backdrop_arguments
from eyespy.devices.eyelink.calibration import CalibrationScreen, make_screen
from eyespy.devices.eyelink.commands import host_software, screen_corners, session_commands
from eyespy.devices.eyelink.connection import HostConnection, link_lost
from eyespy.devices.eyelink.link import LinkFile, newest_gaze_px
from eyespy.devices.eyelink.link_check import compare_with_link
from eyespy.devices.eyelink.names import edf_name, message_text, plain, quoted, word
from eyespy.devices.eyelink.results import drift_error_deg, is_calibration, validation_error_deg
from eyespy.devices.interfaces import Clock, Cue, Display, Keys, Point
from eyespy.devices.tracker import Calibration, Drift, LinkTrial, TrialAborted
from eyespy.study.geometry import size_deg
from eyespy.study.settings.rig import Rig
from eyespy.study.settings.tasks import Procedure
from eyespy.study.settings.texts import OperatorTexts
from eyespy.study.timeline import Box

_ESCAPE, _SKIP_TRIAL = 27, 2
_DRIFT_FAULTS, _DRIFT_ATTEMPTS = 3, 20
_PAIR_EVERY_MS, _SLOWEST_PAIR_MS = 250, 10


def _aborted(code: int | None) -> TrialAborted:
    message = "The recording was stopped at the Host PC during the trial."
    return TrialAborted(message, skip=code == _SKIP_TRIAL)


class EyeLinkTracker(HostConnection):
    """A ``Tracker``. Its files have capital names on the Host PC, and end in .edf here."""

    def __init__(
        self,
        pylink: Any,
        rig: Rig,
        clock: Clock,
        display: Display | None = None,
        keys: Keys | None = None,
        audio: AudioStream | None = None,
        background: int = 240,
        texts: OperatorTexts | None = None,
    ) -> None:
        super().__init__(pylink, rig, clock)
        self._display, self._keys, self._audio = display, keys, audio
        self._background = background
        self._texts = texts or OperatorTexts()
        self._screen: CalibrationScreen | None = None
        self._link_file: LinkFile | None = None
        self._recording = False
        self._drift_limit_deg = math.inf
        self._pairs_ms: list[tuple[float, float]] = []
        self._paired_ms = -math.inf
        self._polls = self._lost = 0
        self._gaze_px: Point | None = None

    def recording_name(self, *identity: object) -> str:
        return f"{Path(edf_name(*identity)).stem}.edf"

    def open_file(self, name: str, link_asc: Path | None, limits: Procedure | None = None) -> None:
        """Start a recording file on the Host PC, and send every setting."""
        name = name.upper()
        with self._calling(f"opening {name}") as link:
            if result := link.openDataFile(name):
                raise DeviceError(
                    f"The Host PC cannot open {name} (code {result}). Free some of its disk."
                )
            with self._optional():
                link.sendCommand("add_file_preamble_text 'RECORDED BY eyespy'")
            link.setOfflineMode()
        self._link_file = LinkFile(link_asc, self._rig, self.version_text) if link_asc else None
        # The EyeLink II corrects the drift that it finds; later models only check it.
        corrects = self._rig.tracker.model == "EyeLink II"
        limits = limits or Procedure()
        self._drift_limit_deg = limits.drift_limit_deg if corrects else limits.drift_check_limit_deg
        software = host_software(self.version_text)
        self.configure(session_commands(self._rig, software, self._drift_limit_deg))
        self.message(f"DISPLAY_COORDS {screen_corners(self._rig)}")

    def calibrate(self, purpose: Literal["calibrate", "validate"] = "calibrate") -> Calibration:
        """Hand the window to the operator until they leave the set-up screen."""
        heading = self._texts.setup if purpose == "calibrate" else self._texts.last_setup
        with self._calling("calibrating") as link:
            with self._graphics().running(heading):
                try:
                    link.doTrackerSetup()
                except RuntimeError:  # Also how pylink reports Esc.
                    link.exitCalibration()
            self._require_link("calibrating")
            result = self._result()
        return Calibration(result, validation_error_deg(result))

    def begin_trial(self, trial: int, status: str, backdrop: Path | None = None) -> None:
        """Mark a trial's start, and show its status and stimulus on the Host PC."""
        self._pairs_ms, self._polls, self._lost = [], 0, 0
        with self._calling("starting a trial") as link:
            link.setOfflineMode()
            self.message(f"TRIALID {trial}")
            with self._optional():
                link.sendCommand(f"record_status_message {quoted(status, 70)}")
                link.sendCommand("clear_screen 0")
                if backdrop is not None:
                    link.bitmapBackdrop(*backdrop_arguments(backdrop, self._rig.screen))

    def drift_correct(
        self, cue: Cue | None = None, text: str = "", at_px: tuple[int, int] | None = None
    ) -> Drift:
        """Show the dot until the Host accepts a fixation within the drift limit."""
        x_px, y_px = at_px or (self._rig.screen.width_px // 2, self._rig.screen.height_px // 2)
        faults, recalibrated, drift = 0, False, (cue or Cue("drift_target"), text)
        unvalidated = False
        for _ in range(_DRIFT_ATTEMPTS):
            with self._calling("correcting drift") as link:
                try:
                    with self._graphics().running(self._texts.setup, drift):
                        result = link.doDriftCorrect(x_px, y_px, 1, 1)
                except RuntimeError as fault:
                    # Esc has taken the operator through set-up, and is no fault.
                    result = _ESCAPE if "escape" in str(fault).lower() else -1
                # Without a link, pylink returns the code for success.
                self._require_link("correcting drift")
                if result == 0:
                    error_deg = drift_error_deg(self._result(), 1 / size_deg(self._rig.screen, 1))
                    # The Host should have refused a larger error, but may ignore our limit.
                    if error_deg is None or error_deg <= self._drift_limit_deg:
                        return Drift(error_deg, recalibrated, unvalidated)
            recalibrated = True
            if result != _ESCAPE:
                if (faults := faults + 1) == _DRIFT_FAULTS:
                    break
                self.calibrate()
            with self._calling("correcting drift") as link:
                last = str(link.getCalibrationMessage())
            if validation_error_deg(last) is not None or is_calibration(last):
                unvalidated = is_calibration(last)
        raise DeviceError(
            "Drift correction keeps failing. Check on the Host PC that the camera sees the eye "
            "and that the participant has not moved, then calibrate again."
        )

    def start_recording(self) -> None:
        with self._calling("starting to record") as link:
            link.setOfflineMode()
            if result := link.startRecording(1, 1, 1, 1):
                raise RuntimeError(f"code {result}")
            self._recording, self._gaze_px = True, None
            self._clock.sleep_ms(100)
            self._pair_clocks()

    def poll(self) -> Point | None:
        """Check the recording, take the link's data and return the gaze. Call it each frame."""
        link = self._link
        try:
            if link is None or (code := link.isRecording()):  # 0 means that it is recording.
                self._require_link("recording")
                raise _aborted(code)
            if self._link_file is not None:
                self._link_file.drain(link)
            if self._clock.now_ms() - self._paired_ms >= _PAIR_EVERY_MS:
                self._pair_clocks()
            sample = link.getNewestSample()
        except RuntimeError:  # By its docstring, isRecording may report an abort like this.
            self._require_link("recording")
            raise _aborted(None) from None
        if sample is not None:
            self._gaze_px = newest_gaze_px(sample)
        self._polls += 1
        self._lost += self._gaze_px is None
        return self._gaze_px

    def message(self, text: str, at_ms: float | None = None) -> None:
        """Write ``text`` into the recording, dated back to the local time ``at_ms`` if given."""
        with self._calling("sending a message") as link:
            text = message_text(
                text, None if at_ms is None else round(self._clock.now_ms() - at_ms)
            )
            if link.sendMessage(text):
                raise link_lost("sending a message")
            if self._link_file is not None:
                self._link_file.note(link.trackerTime(), text)

    def show_image(
        self, relative_path: PurePath | str, at_ms: float | None = None, box_px: Box | None = None
    ) -> None:
        """Tell Data Viewer where an image is, named from the EDF; by default, at the centre."""
        screen, path = self._rig.screen, PurePath(relative_path).as_posix()
        place = f"CENTER {path} {screen.width_px // 2} {screen.height_px // 2}"
        if box_px not in (None, (0, 0, screen.width_px, screen.height_px)):
            place = f"TOP_LEFT {path} {' '.join(map(str, box_px or ()))}"
        self.message(f"!V IMGLOAD {place}", at_ms)

    def clear_image(self, at_ms: float | None = None) -> None:
        self.message(f"!V CLEAR {self._background} {self._background} {self._background}", at_ms)

    def interest_area(
        self,
        number: int,
        box_px: tuple[float, ...],
        label: str,
        span_ms: tuple[float, float] | None = None,
    ) -> None:
        """Give Data Viewer a rectangle: left, top, right, bottom."""
        sides = " ".join(str(round(side)) for side in box_px)
        offsets = "".join(f"{round(self._clock.now_ms() - at_ms)} " for at_ms in span_ms or ())
        self.message(f"!V IAREA {offsets}RECTANGLE {number} {sides} {word(label)}")

    def mark_wav(self, name: str, sample: int, at_ms: float) -> None:
        self.message(f"!V {'ARECSTOP' if sample else 'ARECSTART'} {sample} {name}", at_ms)

    def mark_sound(self, relative_path: str, number: int, at_ms: float) -> None:
        self.message(f"!V APLAYSTART 0 {number} {relative_path}", at_ms)

    def stop_recording(self) -> None:
        if not self._recording:
            return
        self._recording = False
        with self._calling("ending a trial") as link:
            self._pair_clocks()
            self._clock.sleep_ms(100)
            link.stopRecording()
            if self._link_file is not None:
                self._clock.sleep_ms(20)  # For the events that the stop itself ends.
                self._link_file.drain(link)

    def end_trial(self, variables: Mapping[str, object], ok: bool = True) -> LinkTrial:
        """Stop recording and save the link's data. After a fault, ``ok=False`` raises no other."""
        tolerated = () if ok else (DeviceError, OSError)
        with suppress(*tolerated):
            self.stop_recording()
            for name, value in variables.items():
                self.message(
                    f"!V TRIAL_VAR {word(name)} {plain('' if value is None else value) or '.'}"
                )
                self._clock.sleep_ms(1)  # The Host drops messages that come in a burst.
            self.message(f"TRIAL_RESULT {0 if ok else -1}")
        if self._link_file is not None:
            with suppress(*tolerated):
                self._link_file.save()
        return LinkTrial(tuple(self._pairs_ms), self._lost / max(self._polls, 1))

    def button(self) -> float | None:
        """Return when a button of the Host PC's box was pressed, if one was since the last call."""
        with self._calling("waiting for the button") as link:
            button, tracker_ms = link.getLastButtonPress()
            return self._clock.now_ms() - float(link.trackerTime() - tracker_ms) if button else None

    def close_file(self) -> None:
        if self._recording:
            self.end_trial({}, ok=False)
        self._close_data_file()
        link_file, self._link_file = self._link_file, None
        if link_file is not None:
            link_file.save()

    def compare_with_link(self, recording: Path, link_asc: Path) -> tuple[bool, str]:
        return compare_with_link(recording, link_asc, self._rig.tracker)

    def close(self) -> None:
        if self._screen is not None:
            self._screen = None
            with suppress(RuntimeError):
                self._pylink.closeGraphics()
        self._recording, self._link_file = False, None
        super().close()

    def _graphics(self) -> CalibrationScreen:
        if self._screen is None:
            assert self._display is not None and self._keys is not None
            self._screen = make_screen(self._pylink)
            devices = (self._clock, self._display, self._keys, self._audio)
            self._screen.attach(self._pylink, self._link, devices, self._texts)
            self._pylink.openGraphicsEx(self._screen)
        return self._screen

    def _result(self) -> str:
        result = str(self._link.getCalibrationMessage())
        if self._link_file is not None:
            for line in filter(str.strip, result.splitlines()):
                self._link_file.note(self._link.trackerTime(), message_text(line, None))
        return result

    def _pair_clocks(self) -> None:
        for _ in range(3):
            before_ms = self._clock.now_ms()
            tracker_ms = float(self._link.trackerTime())
            self._paired_ms = self._clock.now_ms()
            if self._paired_ms - before_ms < _SLOWEST_PAIR_MS:
                break
        # A reading in whole milliseconds was cut, not rounded.
        if tracker_ms.is_integer():
            tracker_ms += 0.5
        self._pairs_ms.append((round((before_ms + self._paired_ms) / 2, 3), round(tracker_ms, 3)))

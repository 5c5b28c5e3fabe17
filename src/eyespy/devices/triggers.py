"""A trial's events for an EEG recording: as markers on an LSL stream, or bytes on a serial port."""

import heapq
import math
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from eyespy.common.errors import DeviceError, InputError
from eyespy.devices.interfaces import Clock
from eyespy.devices.libraries import load_library
from eyespy.study.records import ONSET
from eyespy.study.settings.rig import TriggerSettings

CODE_COLUMN = "trigger"
_STALE_MS = 50
"""A byte carries no time, so an event that is older than this gets none."""
_WRITE_TIMEOUT_S = 0.05


def onset_code(variables: Mapping[str, str]) -> int | None:
    """Return the code that a trial's row gives its onset, if it gives one."""
    given = next((text for name, text in variables.items() if name.lower() == CODE_COLUMN), "")
    if not given.strip():
        return None
    if not (given.strip().isdecimal() and 1 <= int(given) <= 255):
        raise InputError(
            f"The trial list's column {CODE_COLUMN!r} holds {given!r}, and a trigger's code is a "
            "whole number from 1 to 255. Correct it, or rename the column."
        )
    return int(given)


class Triggers:
    """Sends nothing, and starts no thread, unless the settings name a stream or a port.

    What is due leaves at once. A thread sends what lies ahead: sounds, and the ends of pulses.
    """

    def __init__(self, settings: TriggerSettings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        self._outlet: Any = None
        self._port: Any = None
        self._fault = ""
        self._onset_code: int | None = None
        self._ahead: list[tuple[float, str]] = []
        self._pulse_ends_ms = math.inf
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def open(self) -> None:
        """Open whatever is not open, as after a fault."""
        settings = self._settings
        if settings.lsl_stream and self._outlet is None:
            self._lsl = lsl = load_library("pylsl", "lab")
            name = settings.lsl_stream
            # By the last argument, a recorder finds the stream again when a session resumes.
            stream = lsl.StreamInfo(name, "Markers", 1, 0, "string", f"eyespy {name}")
            self._outlet = lsl.StreamOutlet(stream)
        if settings.serial_port and self._port is None:
            serial = load_library("serial", "lab")
            try:
                self._port = serial.Serial(
                    settings.serial_port, settings.baud, write_timeout=_WRITE_TIMEOUT_S
                )
            except (OSError, ValueError) as fault:
                raise DeviceError(
                    f"The trigger port {settings.serial_port} cannot be opened ({fault}). Plug it "
                    "in, close other programs that use it, and check [triggers] in rig.toml."
                ) from None
            self._fault = ""
        if settings.is_on and self._thread is None:
            self._thread = threading.Thread(target=self._send_ahead, daemon=True)
            self._thread.start()

    @property
    def unheard(self) -> bool:
        """Whether there is a stream that no program receives."""
        return self._outlet is not None and not self._outlet.have_consumers()

    def begin_trial(self, number: int, variables: Mapping[str, str]) -> None:
        if self._settings.is_on:
            self._onset_code = onset_code(variables)
            self.mark(f"TRIALID {number}", self._clock.now_ms())

    def send(self, name: str, at_ms: float) -> None:
        """Send an event now, or at ``at_ms`` if that lies ahead. It never raises in a frame."""
        if self._thread is None:
            return
        with self._changed:
            if at_ms <= self._clock.now_ms():
                self._send(name, at_ms)
            else:
                heapq.heappush(self._ahead, (at_ms, name))
            self._changed.notify()

    def mark(self, name: str, at_ms: float) -> None:
        """Send only the marker, which carries its time, for an event that is known too late."""
        if self._outlet is not None:
            age_s = (self._clock.now_ms() - at_ms) / 1000
            self._outlet.push_sample([name], self._lsl.local_clock() - age_s)

    def cancel(self) -> None:
        """Forget the events that lie ahead."""
        with self._changed:
            self._ahead.clear()

    @property
    def fault(self) -> str:
        """Why the port takes no bytes, until it is opened again; empty if it does."""
        port = self._settings.serial_port
        return self._fault and f"A trigger could not be sent on {port} ({self._fault})."

    def close(self) -> None:
        with self._changed:
            thread, self._thread = self._thread, None
            self._changed.notify()
        if thread is not None:
            thread.join()
        if self._pulse_ends_ms < math.inf:
            self._clock.sleep_ms(self._pulse_ends_ms - self._clock.now_ms())
            self._write(0)
        self._close_port()
        self._outlet = None

    def _send(self, name: str, at_ms: float) -> None:
        own, codes = self._onset_code if name == ONSET else None, self._settings.codes
        code = own or codes.get(name) or codes.get(name.partition(" ")[0])
        if code and self._clock.now_ms() - at_ms < _STALE_MS:
            self._write(code)
        self.mark(f"{name} {own}" if own else name, at_ms)

    def _write(self, code: int) -> None:
        pulse_ms = self._settings.pulse_ms
        self._pulse_ends_ms = math.inf
        if self._port is None:
            return
        try:
            self._port.write(bytes([code]))
        except OSError as fault:
            self._fault = str(fault)
            self._close_port()
        if code and pulse_ms:
            self._pulse_ends_ms = self._clock.now_ms() + pulse_ms

    def _close_port(self) -> None:
        port, self._port = self._port, None
        if port is not None:
            with suppress(OSError):
                port.close()

    def _send_ahead(self) -> None:
        while True:
            with self._changed:
                if self._thread is None:
                    return
                if self._pulse_ends_ms <= self._clock.now_ms():
                    self._write(0)
                while self._ahead and self._ahead[0][0] <= self._clock.now_ms():
                    at_ms, name = heapq.heappop(self._ahead)
                    self._send(name, at_ms)
                next_ms = min(self._pulse_ends_ms, self._ahead[0][0] if self._ahead else math.inf)
                if next_ms == math.inf:
                    self._changed.wait()
                    continue
            # On Windows a timed wait is 16 ms coarse, and a sleep is not.
            self._clock.sleep_ms(min(2, next_ms - self._clock.now_ms()))

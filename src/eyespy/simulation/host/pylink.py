"""The names of SR Research's pylink that the driver uses, leading to the simulated Host PC.

Results and errors are the real module's. Where that would hang, crash or quietly lose data, this
raises HostRefusal.
"""

import re
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from eyespy.simulation.host import camera
from eyespy.simulation.host.commands import HostRefusal
from eyespy.simulation.host.link import EndEvent, Link, Sample
from eyespy.simulation.host.machine import LINK_DELAY_MS, HostPc
from eyespy.simulation.host.results import ESCAPE, LINK_TERMINATED, UNKNOWN_COMMAND, as_pylink
from eyespy.simulation.host.screens import Left, Screens

_LINK_LOST = 3
_LONGEST_MESSAGE = 120
_FILE_NAME = re.compile(r"\w{1,8}(\.edf)?", re.ASCII | re.IGNORECASE)


def _require(kind: type, *arguments: object) -> None:
    for argument in arguments:
        if not isinstance(argument, kind):
            raise TypeError(f"{kind.__name__} argument expected, got {type(argument).__name__}")


class Pylink:
    """Stands in for the module. It opens no connection, whatever address it is given."""

    class KeyInput:
        def __init__(self, key: int, state: int = 0) -> None:
            _require(int, key, state)
            self.__key__ = key

    class EyeLinkCustomDisplay:
        def draw_cross_hair(self) -> None:
            camera.draw_cross_hair(self)

    def __init__(self, host: HostPc, attended: bool) -> None:
        self.host, self.attended = host, attended
        self.display: object = None
        self.connection: Connection | None = None

    def EyeLink(self, address: str) -> "Connection":
        _require(str, address)
        if self.host.faults.link_lost:
            raise RuntimeError(f"Could not connect to tracker at {address}")
        self.connection = Connection(self)
        return self.connection

    def openGraphicsEx(self, display: object) -> None:
        _require(self.EyeLinkCustomDisplay, display)
        if self.display is not None:
            raise HostRefusal("call closeGraphics before registering another display")
        self.display = display

    def closeGraphics(self) -> None:
        self.display = None


class Connection:
    """Stands in for ``pylink.EyeLink``. Once its link has been lost it stays lost."""

    def __init__(self, module: Pylink) -> None:
        self._module, self._host = module, module.host
        self.faults = module.host.faults
        self._closed = self._lost = False
        self._link: Link | None = None
        self._item: Sample | EndEvent | None = None
        self._screens: Screens | None = None
        self._messages_ms: deque[float] = deque(maxlen=20)
        self._stopped_ms = -float("inf")

    @as_pylink
    def isConnected(self) -> int:
        return int(not self._closed and self._is_up())

    @as_pylink
    def getTrackerVersion(self) -> int:
        return self._host.settings.model.version

    def getTrackerVersionString(self) -> str:
        return self._host.settings.model.version_text

    def trackerTime(self) -> float:
        self._is_up()
        host = self._host
        return host.now_ms() + (host.rng.random() - 0.5) * host.timing.link_jitter_ms

    @as_pylink
    def setOfflineMode(self) -> int:
        return self._go_offline()

    @as_pylink
    def sendCommand(self, text: str) -> int:
        _require(str, text)
        if not self._is_up():
            return LINK_TERMINATED
        return 0 if self._host.command(text) else UNKNOWN_COMMAND

    @as_pylink
    def sendMessage(self, text: str) -> int:
        _require(str, text)
        if not self._is_up():
            return LINK_TERMINATED
        host, now_ms = self._host, self._host.now_ms()
        if len(text.encode()) > _LONGEST_MESSAGE or "\n" in text:
            raise HostRefusal(f"a message is one line of {_LONGEST_MESSAGE} bytes at most: {text}")
        if len(self._messages_ms) == 20 and now_ms - self._messages_ms[0] < 10:
            raise HostRefusal("more than 20 messages came within 10 ms")
        self._messages_ms.append(now_ms)
        host.note(text, delay_ms=LINK_DELAY_MS + host.rng.random() * host.timing.link_jitter_ms)
        return 0

    @as_pylink
    def openDataFile(self, name: str) -> int:
        _require(str, name)
        if not self._is_up():
            return LINK_TERMINATED
        self._require_idle("openDataFile")
        if not _FILE_NAME.fullmatch(name):
            return -1
        self._host.disk.open(name, self._host.settings.model.header_line, self._host.now_ms())
        return 0

    @as_pylink
    def closeDataFile(self) -> int:
        if not self._is_up():
            return LINK_TERMINATED
        self._require_idle("closeDataFile")
        if self._host.disk.state.open_file and self._host.now_ms() - self._stopped_ms < 499:
            raise HostRefusal("wait 500 ms between the end of a recording and closeDataFile")
        self._host.disk.close(self._host.now_ms())
        return 0

    @as_pylink
    def receiveDataFile(self, name: str, destination: str) -> int:
        _require(str, name, destination)
        if not self._is_up():
            return -6
        disk, faults = self._host.disk, self.faults
        if name.upper() == disk.state.open_file:
            raise HostRefusal("call closeDataFile before receiveDataFile")
        if not (_FILE_NAME.fullmatch(name) and disk.path(name).is_file()):
            return -1
        if faults.failed_transfers:
            faults.failed_transfers -= 1
            return -3
        content = received = disk.path(name).read_bytes()
        if faults.short_transfers:
            faults.short_transfers -= 1
            received = content[: len(content) // 2]
        path = Path(destination)
        while path.exists():  # pylink picks another name, and does not say so
            path = path.with_stem(f"{path.stem}_1")
        path.write_bytes(received)
        return len(content)

    @as_pylink
    def doTrackerSetup(self) -> int:
        if self._is_up():
            try:
                self._visit_screens().set_up()
            except Left:
                return ESCAPE
        return 0

    @as_pylink
    def doDriftCorrect(self, x_px: int, y_px: int, draw: int, allow_setup: int) -> int:
        _require(int, x_px, y_px, draw, allow_setup)
        if self._is_up():
            with suppress(Left):
                return self._visit_screens().check_drift(x_px, y_px, bool(draw), bool(allow_setup))
        return ESCAPE if self._is_up() else 0  # with no link, the real one reports success too

    @as_pylink
    def exitCalibration(self) -> int:
        if self._screens:
            self._screens.leaving = True
        return 0

    def getCalibrationMessage(self) -> str:
        return self._host.accuracy.result

    @as_pylink
    def bitmapBackdrop(self, width: int, height: int, rows: Any, *placement: int) -> int:
        _require(int, width, height, *placement)
        _require(list, rows, *rows)
        if len(placement) != 7 or len(rows) != height or {len(row) for row in rows} != {width}:
            raise TypeError("bitmapBackdrop takes ten arguments, and rows of the size given")
        if not self._is_up():
            return LINK_TERMINATED
        self._require_idle("bitmapBackdrop")
        return 0

    @as_pylink
    def startRecording(
        self, file_samples: int, file_events: int, link_samples: int, link_events: int
    ) -> int:
        _require(int, file_samples, file_events, link_samples, link_events)
        if not self._is_up():
            return _LINK_LOST
        host = self._host
        if host.mode != "offline" or not host.disk.state.open_file:
            raise HostRefusal("startRecording needs openDataFile and then setOfflineMode")
        host.switch_mode()
        self._link = Link(
            host.start_recording(bool(file_samples), bool(file_events)),
            bool(link_samples) and host.settings.lists("link_sample_data", "GAZE"),
            host.kinds("link_event_filter") if link_events else (),
        )
        return 0

    @as_pylink
    def isRecording(self) -> int:
        if not self._is_up():
            return _LINK_LOST
        if self._host.block and (code := self.faults.host_abort):
            self.faults.host_abort = 0
            self.stopRecording()
            return code
        self._host.track()
        return 0 if self._host.mode == "recording" else -1

    @as_pylink
    def stopRecording(self) -> int:
        return self._go_offline()

    def getNewestSample(self) -> Sample | None:
        if not (self._is_up() and self._link):
            return None
        self._host.track()
        return self._link.newest()

    @as_pylink
    def getNextData(self) -> int:
        if not (link := self._link):
            return 0
        if not link.items and self._is_up():
            self._host.track()
            link.fill()
        code, self._item = link.items.popleft() if link.items else (0, None)
        return code

    def getFloatData(self) -> Sample | EndEvent | None:
        return self._item

    def getLastButtonPress(self) -> tuple[int, float]:
        if not self._is_up():
            return 0, 0
        self._host.read_buttons()
        press, self._host.last_press = self._host.last_press, (0, 0)
        return press

    def close(self) -> int:
        self._is_up()
        self._closed = True
        self._host.hang_up()
        return 0

    def _is_up(self) -> bool:
        if self._closed:
            raise HostRefusal("after close, the real pylink may use the network: call nothing")
        self._lost = self._lost or self.faults.link_lost
        return not self._lost

    def _go_offline(self) -> int:
        if self._is_up() and self._host.mode != "offline":
            if self._host.block:
                self._stopped_ms = self._host.now_ms()
            self._host.go_offline()
            self._host.switch_mode()
        return 0

    def _visit_screens(self) -> Screens:
        self._screens = Screens(self._host, self._module.display, self._module.attended)
        self._host.switch_mode()
        return self._screens

    def _require_idle(self, call: str) -> None:
        if self._host.mode == "recording":
            raise HostRefusal(f"{call} was called during a recording")

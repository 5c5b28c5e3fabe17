"""The names of SR Research's pylink that the driver uses, leading to the simulated Host PC.

Return codes are the real module's. Where that would hang, crash or quietly lose data, this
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
        self._closed = self._lost = False
        self._link: Link | None = None
        self._item: Sample | EndEvent | None = None
        self._screens: Screens | None = None
        self._messages_ms: deque[float] = deque(maxlen=20)
        self._stopped_ms = -float("inf")

    def isConnected(self) -> int:
        return int(not self._closed and self._is_up())

    def getTrackerVersion(self) -> int:
        return self._host.settings.model.version

    def getTrackerVersionString(self) -> str:
        return self._host.settings.model.version_text

    def trackerTime(self) -> float:
        self._is_up()
        host = self._host
        return host.now_ms() + (host.rng.random() - 0.5) * host.timing.link_jitter_ms

    def setOfflineMode(self) -> None:
        if self._is_up():
            if self._host.block:
                self._stopped_ms = self._host.now_ms()
            self._host.go_offline()

    def sendCommand(self, text: str) -> int:
        _require(str, text)
        self._require_link()
        return 0 if self._host.command(text) else -1

    def sendMessage(self, text: str) -> int:
        _require(str, text)
        self._require_link()
        host, now_ms = self._host, self._host.now_ms()
        if len(text.encode()) > _LONGEST_MESSAGE or "\n" in text:
            raise HostRefusal(f"a message is one line of {_LONGEST_MESSAGE} bytes at most: {text}")
        if len(self._messages_ms) == 20 and now_ms - self._messages_ms[0] < 10:
            raise HostRefusal("more than 20 messages came within 10 ms")
        self._messages_ms.append(now_ms)
        host.note(text, delay_ms=LINK_DELAY_MS + host.rng.random() * host.timing.link_jitter_ms)
        return 0

    def openDataFile(self, name: str) -> int:
        _require(str, name)
        self._require_link()
        self._require_idle("openDataFile")
        if not _FILE_NAME.fullmatch(name):
            raise RuntimeError(f"Unexpected end of line: illegal file name {name!r}")
        self._host.disk.open(name, self._host.settings.model.header_line, self._host.now_ms())
        return 0

    def closeDataFile(self) -> int:
        self._require_link()
        self._require_idle("closeDataFile")
        if self._host.disk.state.open_file and self._host.now_ms() - self._stopped_ms < 499:
            raise HostRefusal("wait 500 ms between the end of a recording and closeDataFile")
        self._host.disk.close(self._host.now_ms())
        return 0

    def receiveDataFile(self, name: str, destination: str) -> int:
        _require(str, name, destination)
        self._require_link()
        disk, faults = self._host.disk, self._host.faults
        if name.upper() == disk.state.open_file:
            raise HostRefusal("call closeDataFile before receiveDataFile")
        if not (_FILE_NAME.fullmatch(name) and disk.path(name).is_file()):
            raise RuntimeError(f"File transfer failed: the Host has no file {name}")
        if faults.failed_transfers:
            faults.failed_transfers -= 1
            raise RuntimeError("File transfer failed")
        content = received = disk.path(name).read_bytes()
        if faults.short_transfers:
            faults.short_transfers -= 1
            received = content[: len(content) // 2]
        path = Path(destination)
        while path.exists():  # pylink picks another name, and does not say so
            path = path.with_stem(f"{path.stem}_1")
        path.write_bytes(received)
        return len(content)

    def doTrackerSetup(self) -> None:
        self._require_link()
        self._screens = Screens(self._host, self._module.display, self._module.attended)
        try:
            self._screens.set_up()
        except Left:
            self._require_link()
            raise RuntimeError("Escape key pressed") from None

    def doDriftCorrect(self, x_px: int, y_px: int, draw: int, allow_setup: int) -> int:
        _require(int, x_px, y_px, draw, allow_setup)
        if self._is_up():
            self._screens = Screens(self._host, self._module.display, self._module.attended)
            with suppress(Left):
                return self._screens.check_drift(x_px, y_px, bool(draw), bool(allow_setup))
            if self._is_up():
                raise RuntimeError("Escape key pressed")
        return 0  # with no link, the real one reports success too

    def exitCalibration(self) -> None:
        if self._screens:
            self._screens.leaving = True

    def getCalibrationMessage(self) -> str:
        return self._host.accuracy.result

    def bitmapBackdrop(self, width: int, height: int, rows: Any, *placement: int) -> int:
        _require(int, width, height, *placement)
        _require(list, rows, *rows)
        if len(placement) != 7 or len(rows) != height or {len(row) for row in rows} != {width}:
            raise TypeError("bitmapBackdrop takes ten arguments, and rows of the size given")
        self._require_link()
        self._require_idle("bitmapBackdrop")
        return 0

    def startRecording(
        self, file_samples: int, file_events: int, link_samples: int, link_events: int
    ) -> int:
        _require(int, file_samples, file_events, link_samples, link_events)
        if not self._is_up():
            return _LINK_LOST
        host = self._host
        if host.mode != "offline" or not host.disk.state.open_file:
            raise HostRefusal("startRecording needs openDataFile and then setOfflineMode")
        host.local.sleep_ms(host.rng.uniform(10, 30))
        self._link = Link(
            host.start_recording(bool(file_samples), bool(file_events)),
            bool(link_samples) and host.settings.lists("link_sample_data", "GAZE"),
            host.kinds("link_event_filter") if link_events else (),
        )
        return 0

    def isRecording(self) -> int:
        if not self._is_up():
            return _LINK_LOST
        if self._host.block and (code := self._host.faults.host_abort):
            self._host.faults.host_abort = 0
            self.stopRecording()
            return code
        self._host.track()
        return 0 if self._host.mode == "recording" else -1

    def stopRecording(self) -> None:
        self.setOfflineMode()

    def getNewestSample(self) -> Sample | None:
        if not (self._is_up() and self._link):
            return None
        self._host.track()
        return self._link.newest()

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

    def close(self) -> None:
        self._is_up()
        self._closed = True
        self._host.hang_up()

    def _is_up(self) -> bool:
        if self._closed:
            raise HostRefusal("after close, the real pylink may use the network: call nothing")
        self._lost = self._lost or self._host.faults.link_lost
        return not self._lost

    def _require_link(self) -> None:
        if not self._is_up():
            raise RuntimeError("Link terminated")

    def _require_idle(self, call: str) -> None:
        if self._host.mode == "recording":
            raise HostRefusal(f"{call} was called during a recording")

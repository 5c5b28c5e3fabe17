"""Samples and events as they come over the link, with pylink's accessors."""

from collections import deque
from typing import Any

from eyespy.recordings.items import Blink, Fixation, Saccade
from eyespy.simulation.host.block import SimulatedBlock

SAMPLE = 200
END_CODES: dict[type, int] = {Blink: 4, Saccade: 6, Fixation: 8}
MISSING = -32768.0
QUEUE_MS = 4000
"""The queue holds this much; older data is lost if the driver has not taken it."""


def _point(x_px: float, y_px: float) -> tuple[float, float]:
    return (x_px, y_px) if x_px == x_px else (MISSING, MISSING)


class SampleEye:
    __slots__ = ("_row",)

    def __init__(self, row: list[float]) -> None:
        self._row = row

    def getGaze(self) -> tuple[float, float]:
        return _point(self._row[1], self._row[2])

    def getPupilSize(self) -> float:
        pupil = self._row[3]
        return pupil if pupil == pupil else 0.0


class Sample:
    __slots__ = ("_eyes", "_rows")

    def __init__(self, eyes: tuple[str, ...], rows: list[list[float]]) -> None:
        self._eyes, self._rows = eyes, rows

    def getTime(self) -> float:
        return self._rows[0][0]

    def getLeftEye(self) -> SampleEye | None:
        return SampleEye(self._rows[0]) if self._eyes[0] == "left" else None

    def getRightEye(self) -> SampleEye | None:
        return SampleEye(self._rows[-1]) if self._eyes[-1] == "right" else None


class EndEvent:
    """Asking a blink for its gaze, or a saccade for its average, fails as it does in pylink."""

    def __init__(self, event: Any) -> None:
        self._event = event

    def getEye(self) -> int:
        return int(self._event.eye == "right")

    def getStartTime(self) -> float:
        return float(self._event.start_ms)

    def getEndTime(self) -> float:
        return float(self._event.end_ms)

    def getAverageGaze(self) -> tuple[float, float]:
        return _point(self._event.x_px, self._event.y_px)

    def getAveragePupilSize(self) -> float:
        return float(self._event.pupil)

    def getStartGaze(self) -> tuple[float, float]:
        return _point(self._event.start_x_px, self._event.start_y_px)

    def getEndGaze(self) -> tuple[float, float]:
        return _point(self._event.end_x_px, self._event.end_y_px)

    def getPeakVelocity(self) -> float:
        return float(self._event.peak_velocity_deg_s)


class Link:
    """The queue of one recording block. Items are made only if the driver asks for them."""

    def __init__(self, block: SimulatedBlock, samples: bool, kinds: tuple[type, ...]) -> None:
        self.items: deque[tuple[int, Sample | EndEvent]] = deque()
        self._block, self._samples, self._kinds = block, samples, kinds
        self._sent = self._sent_events = 0

    def newest(self) -> Sample | None:
        block = self._block
        if not (self._samples and block.count):
            return None
        return Sample(block.setup.eyes, block.rows[:, block.count - 1].tolist())

    def fill(self) -> None:
        """Queue whatever the block has gained."""
        block, eyes = self._block, self._block.setup.eyes
        if self._samples and self._sent < block.count:
            first = max(self._sent, block.count - int(QUEUE_MS * block.setup.rate_hz / 1000))
            rows = block.rows[:, first : block.count].swapaxes(0, 1).tolist()
            self.items.extend([(SAMPLE, Sample(eyes, row)) for row in rows])
        for event in block.events[self._sent_events :]:
            if isinstance(event, self._kinds):
                self.items.append((END_CODES[type(event)], EndEvent(event)))
        self._sent, self._sent_events = block.count, len(block.events)

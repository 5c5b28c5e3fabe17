"""The audio callback, and the fixed rings that it shares with the main thread."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyespy.devices.audio.sounds import Samples
from eyespy.devices.interfaces import Clock

KEPT_S = 120
BLOCK_MS = 10


def _window(ring: NDArray[Any], first: int, stop: int) -> NDArray[Any]:
    start = first % len(ring)
    over = start + stop - first - len(ring)
    return ring[start : start + stop - first] if over <= 0 else np.r_[ring[start:], ring[:over]]


class Buffers:
    """Samples are numbered from the start of the stream, alike for input and output."""

    def __init__(self, rate_hz: int, clock: Clock) -> None:
        self.size = KEPT_S * rate_hz
        # Filled now, so that the callback never waits for the system to supply a page.
        self._heard = np.full(self.size, 0, np.float32)
        self._to_play = np.full(self.size, 0, np.float32)
        self._log = np.full((KEPT_S * 1000 // BLOCK_MS, 5), 0, np.float64)
        self._now_ms = clock.now_ms
        self._blocks = 0
        self.count = 0
        self.block_size = 0
        self.arrival_ms = clock.now_ms()
        self.breaks = [0]
        """The first sample of the stream, and of each block that may follow lost audio."""
        self.reported: set[int] = set()
        """The breaks that PortAudio told of."""
        self.stall_ms = math.inf
        """A longer wait for a block is a break too, since not every driver reports a loss."""

    def exchange(self, heard: Samples, played: Samples, size: int, time: Any, lost: Any) -> None:
        """PortAudio's callback. It only copies, and counts last, so readers need no lock."""
        before_ms, self.arrival_ms = self.arrival_ms, self._now_ms()
        start = self.count % self.size
        stop = start + size
        if stop <= self.size:
            self._heard[start:stop] = heard[:, 0]
            played[:, 0] = self._to_play[start:stop]
            self._to_play[start:stop] = 0
        else:
            where = np.arange(start, stop) % self.size
            self._heard[where] = heard[:, 0]
            played[:, 0] = self._to_play[where]
            self._to_play[where] = 0
        self._log[self._blocks % len(self._log)] = (
            self.count,
            self.arrival_ms,
            1000 * time.currentTime,
            1000 * time.inputBufferAdcTime,
            1000 * time.outputBufferDacTime,
        )
        if self.count and (lost or self.arrival_ms - before_ms > self.stall_ms):
            self.breaks.append(self.count)
            if lost:
                self.reported.add(self.count)
        self._blocks += 1
        self.block_size = size
        self.count += size

    def supply(self, played: Samples, size: int, time: Any, lost: Any) -> None:
        """The callback of a stream without a microphone."""
        self.exchange(played, played, size, time, lost)

    def heard(self, first: int, stop: int) -> Samples:
        return _window(self._heard, first, stop)

    def blocks(self) -> NDArray[np.float64]:
        """Return the latest rows of the log, in order; see audio_timing for the columns."""
        stop = self._blocks
        return _window(self._log, max(0, stop - len(self._log) + 1000), stop)

    def mix(self, first: int, samples: Samples) -> None:
        start = first % self.size
        head = min(len(samples), self.size - start)
        self._to_play[start : start + head] += samples[:head]
        self._to_play[: len(samples) - head] += samples[head:]

    def unmix(self, first: int, stop: int) -> None:
        self._to_play[np.arange(first, stop) % self.size] = 0

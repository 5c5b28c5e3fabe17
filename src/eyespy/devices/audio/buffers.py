"""The audio callback, and the fixed rings that it shares with the experiment.

All that they share lies in one block of memory, so the two may be different processes.
"""

import math
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyespy.devices.audio.sounds import Samples
from eyespy.devices.interfaces import Clock

KEPT_S = 120
"""How much the rings hold, unless a session has longer trials."""
BLOCK_MS = 10
_COUNT, _BLOCKS, _BREAKS, _BLOCK_SIZE, _ARRIVAL_MS, _STALL_MS = range(6)


def _layout(rate_hz: int, kept_s: int) -> np.dtype[np.void]:
    n_blocks = kept_s * 1000 // BLOCK_MS
    return np.dtype(
        [
            ("state", np.float64, 6),
            ("log", np.float64, (n_blocks, 5)),
            ("breaks", np.int64, (n_blocks, 2)),
            ("heard", np.float32, kept_s * rate_hz),
            ("to_play", np.float32, kept_s * rate_hz),
        ]
    )


def memory_bytes(rate_hz: int, kept_s: int) -> int:
    return _layout(rate_hz, kept_s).itemsize


def _window(ring: NDArray[Any], first: int, stop: int) -> NDArray[Any]:
    start = first % len(ring)
    over = start + stop - first - len(ring)
    return ring[start : start + stop - first] if over <= 0 else np.r_[ring[start:], ring[:over]]


class Buffers:
    """Samples are numbered from the start of the stream, alike for input and output."""

    def __init__(self, rate_hz: int, kept_s: int, clock: Clock, memory: mmap | None = None) -> None:
        """``memory`` is shared with another process, whose stream has not started yet."""
        self.size = kept_s * rate_hz
        block = np.frombuffer(memory or mmap(-1, memory_bytes(rate_hz, kept_s)), np.uint8)
        # Filled now, so that the callback never waits for the system to supply a page.
        block.fill(0)
        rings = block.view(_layout(rate_hz, kept_s))[0]
        self._heard, self._to_play = rings["heard"], rings["to_play"]
        self._log, self._break_log = rings["log"], rings["breaks"]
        self._state = memoryview(rings["state"]).cast("B").cast("d")
        self._now_ms = clock.now_ms
        self._breaks: list[int] = [0]
        self._reported: set[int] = set()
        self.expect_blocks(math.inf)

    def expect_blocks(self, stall_ms: float) -> None:
        """Take a longer wait for a block for a break, since not every driver reports a loss."""
        self._state[_STALL_MS] = stall_ms

    @property
    def count(self) -> int:
        return int(self._state[_COUNT])

    @property
    def block_size(self) -> int:
        return int(self._state[_BLOCK_SIZE])

    @property
    def arrival_ms(self) -> float:
        return self._state[_ARRIVAL_MS]

    @property
    def breaks(self) -> list[int]:
        """The first sample of the stream, and of each block that may follow lost audio."""
        known, stop = len(self._breaks) - 1, int(self._state[_BREAKS])
        for number in range(known, stop):
            first, reported = self._break_log[number % len(self._log)].tolist()
            self._breaks.append(max(first, self._breaks[-1]))
            if reported:
                self._reported.add(first)
        return self._breaks

    def was_reported(self, first: int) -> bool:
        """Tell whether PortAudio told of one of ``breaks``."""
        return first in self._reported

    def exchange(self, heard: Samples, played: Samples, size: int, time: Any, lost: Any) -> None:
        """PortAudio's callback. It only copies, and counts last, so readers need no lock."""
        state, arrival_ms = self._state, self._now_ms()
        count = int(state[_COUNT])
        start = count % self.size
        where: slice | NDArray[np.int_] = slice(start, start + size)
        if start + size > self.size:
            where = np.arange(start, start + size) % self.size
        self._heard[where] = heard[:, 0]
        played[:, 0] = self._to_play[where]
        self._to_play[where] = 0
        self._log[int(state[_BLOCKS]) % len(self._log)] = (
            count,
            arrival_ms,
            1000 * time.currentTime,
            1000 * time.inputBufferAdcTime,
            1000 * time.outputBufferDacTime,
        )
        if count and (lost or arrival_ms - state[_ARRIVAL_MS] > state[_STALL_MS]):
            self._break_log[int(state[_BREAKS]) % len(self._log)] = (count, bool(lost))
            state[_BREAKS] += 1
        state[_ARRIVAL_MS] = arrival_ms
        state[_BLOCKS] += 1
        state[_BLOCK_SIZE] = size
        state[_COUNT] = count + size

    def supply(self, played: Samples, size: int, time: Any, lost: Any) -> None:
        """The callback of a stream without a microphone."""
        self.exchange(played, played, size, time, lost)

    def heard(self, first: int, stop: int) -> Samples:
        return _window(self._heard, first, stop)

    def blocks(self) -> NDArray[np.float64]:
        """Return the latest rows of the log, in order; see timing.py for the columns."""
        stop = int(self._state[_BLOCKS])
        return _window(self._log, max(0, stop - len(self._log) + 1000), stop)

    def mix(self, first: int, samples: Samples) -> None:
        start = first % self.size
        head = min(len(samples), self.size - start)
        self._to_play[start : start + head] += samples[:head]
        self._to_play[: len(samples) - head] += samples[head:]
        # What the callback passed meanwhile would sound when the ring next comes round.
        self.unmix(first, self.count)

    def unmix(self, first: int, stop: int) -> None:
        start, length = first % self.size, max(stop - first, 0)
        self._to_play[start : start + length] = 0
        self._to_play[: max(start + length - self.size, 0)] = 0

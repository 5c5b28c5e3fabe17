"""When the microphone last heard anything, kept up to date at a cost that fits into a frame.

Unlike the voice key, this takes any lasting sound for speech. It must not miss the weak hiss at the
end of a word, so it compares three bands with the room, each by itself.
"""

import math

import numpy as np
from numpy.typing import NDArray

HOP_MS = 10
_BAND_BINS = [1, 10, 30, 75]
"""In steps of 100 Hz."""
_OVER_ROOM = 8
_UNDER_PEAK = 1e-4
"""What is 40 dB below the loudest moment is the room's echo."""
_CLICK_HOPS = 1


class Pauses:
    def __init__(self, room: NDArray[np.float32], rate_hz: int) -> None:
        """``room`` is some recent audio, of which at least a third should be quiet."""
        self.last_sound_ms = -math.inf
        self._hop = round(HOP_MS * rate_hz / 1000)
        self._hop_ms = 1000 * self._hop / rate_hz
        self._taper = np.hanning(self._hop).astype(np.float32)
        self._bins = np.minimum(_BAND_BINS, self._hop // 2)
        self._limits = _OVER_ROOM * np.quantile(self._power(room), 0.3, axis=0) + 1e-8
        self._peak, self._run = 0.0, 0

    def hear(self, samples: NDArray[np.float32], first_ms: float) -> float:
        """Take the next audio, and return the time up to which it was used."""
        if len(samples) < self._hop:
            return first_ms
        power = self._power(samples)
        levels = np.where(power > self._limits, power, 0).sum(axis=1).tolist()
        for count, level in enumerate(levels, 1):
            self._peak = max(self._peak, level)
            self._run = self._run + 1 if level > _UNDER_PEAK * self._peak else 0
            if self._run > _CLICK_HOPS:
                self.last_sound_ms = first_ms + count * self._hop_ms
        return first_ms + len(levels) * self._hop_ms

    def _power(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        hops = samples[: len(samples) // self._hop * self._hop].reshape(-1, self._hop)
        power = np.abs(np.fft.rfft(hops * self._taper)) ** 2
        bands: NDArray[np.float32] = np.add.reduceat(power, self._bins, axis=1)
        return bands[:, :-1]

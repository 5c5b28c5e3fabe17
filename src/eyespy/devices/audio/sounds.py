"""Sounds to play, and clips cut from the microphone."""

import io
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from eyespy.common.files import replacing

Samples = NDArray[np.float32]
FULL_SCALE = 32768
_RAMP_MS = 5


@dataclass(frozen=True, eq=False)
class Playable:
    samples: Samples
    rate_hz: int
    tone_hz: float | None = None
    """The pitch of a pure tone, which the voice key can hear through."""

    @property
    def duration_ms(self) -> float:
        return 1000 * len(self.samples) / self.rate_hz


def _ramped(wave: NDArray[np.float64], rate_hz: int) -> Samples:
    from_edge = np.minimum(np.arange(len(wave)), np.arange(len(wave))[::-1])
    return (wave * np.minimum(1, from_edge / (_RAMP_MS * rate_hz / 1000))).astype(np.float32)


def tone(hz: float, duration_ms: float, rate_hz: int, level: float = 0.3) -> Playable:
    """Return a sine that fades in and out over 5 ms, so that it does not click."""
    time_s = np.arange(round(duration_ms * rate_hz / 1000)) / rate_hz
    return Playable(_ramped(level * np.sin(2 * np.pi * hz * time_s), rate_hz), rate_hz, hz)


def chirp(rate_hz: int) -> Playable:
    """Return a 60 ms sweep from 500 to 5000 Hz. Unlike a tone, it matches itself at one lag."""
    time_s = np.arange(round(0.06 * rate_hz)) / rate_hz
    cycles = 500 * time_s + 4500 * time_s**2 / (2 * 0.06)
    return Playable(_ramped(0.2 * np.sin(2 * np.pi * cycles), rate_hz), rate_hz)


def _dbfs(amplitude: float) -> float:
    return 20 * math.log10(max(amplitude, 0.1) / FULL_SCALE)


def peak_dbfs(samples: Samples) -> float:
    return _dbfs(FULL_SCALE * float(np.abs(samples).max(initial=0)))


@dataclass(frozen=True, eq=False)
class Clip:
    samples: NDArray[np.int16]
    rate_hz: int
    start_ms: float
    """When the first sample reached the microphone, on the local clock."""
    speed: float
    """Local milliseconds for each nominal millisecond of the clip."""
    overruns: int

    @property
    def clipped_share(self) -> float:
        limit = round(0.99 * FULL_SCALE)
        clipped = np.count_nonzero((self.samples >= limit) | (self.samples <= -limit))
        return int(clipped) / len(self.samples)

    @property
    def peak_dbfs(self) -> float:
        return peak_dbfs(np.divide(self.samples, FULL_SCALE, dtype=np.float32))

    @property
    def level_dbfs(self) -> float:
        return _dbfs(float(self.samples.std()))

    def save(self, path: Path) -> None:
        """Write a 16-bit WAV, and return only once the disk has it."""
        # Python writes the bytes, so that a full disk is an OSError like any other.
        wav = io.BytesIO()
        soundfile.write(wav, self.samples, self.rate_hz, subtype="PCM_16", format="WAV")
        with replacing(path, sync=True) as draft:
            draft.write_bytes(wav.getbuffer())

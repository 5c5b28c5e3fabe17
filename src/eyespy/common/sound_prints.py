"""What tells a sound recording from any other, even after it was saved in another format."""

import base64
from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel, ConfigDict

from eyespy.common.files import digest

_FRAME_MS, _MOST_FRAMES = 25, 2400
_BAND_HZ = 100, 3400  # what every sampling rate keeps
_RANGE_DB = 50
_FRAMES_AT_ONCE = 64
_ALIKE_DB, _ALIKE_MS = 3, 3


class SoundPrint(BaseModel):
    """A file's digest, its length, and the outline of its loudness."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    digest: str
    duration_ms: float
    outline: str
    """In base 64, a byte for each frame: how many dB it lies under the loudest."""

    @classmethod
    def of(cls, path: Path) -> Self:
        """Read a WAV or FLAC file. One that is no sound has a print with no length."""
        import soundfile

        try:
            with soundfile.SoundFile(path) as file:
                rate_hz, duration_ms = file.samplerate, 1000 * file.frames / file.samplerate
                frame_ms = max(_FRAME_MS, duration_ms / _MOST_FRAMES)
                edges = np.rint(np.arange(0, duration_ms, frame_ms) * rate_hz / 1000).astype(int)
                power = np.zeros(0)
                for first in range(0, len(edges) - 1, _FRAMES_AT_ONCE):
                    own = edges[first : first + _FRAMES_AT_ONCE + 1] - edges[first]
                    samples = file.read(own[-1], "float32", always_2d=True).sum(axis=1)
                    frames = sliding_window_view(samples, np.diff(own).min())[own[:-1]]
                    power = np.append(power, _power(frames, rate_hz))
        except (soundfile.LibsndfileError, ValueError):
            return cls(digest=digest(path), duration_ms=0, outline="")
        under_db = 10 * np.log10(power.max(initial=1e-30) / power).clip(0, _RANGE_DB / 10)
        outline = base64.b64encode(np.rint(under_db).astype(np.uint8).tobytes()).decode()
        return cls(digest=digest(path), duration_ms=round(duration_ms, 3), outline=outline)

    @property
    def is_featureless(self) -> bool:
        """Whether it is all one level, as a dead microphone's recordings are."""
        return max(base64.b64decode(self.outline), default=0) <= 2 * _ALIKE_DB

    def is_like(self, other: "SoundPrint") -> bool:
        """Tell whether both are one recording, whatever its rate, format or gain."""
        own, others = (base64.b64decode(each.outline) for each in (self, other))
        return self.digest == other.digest or (
            abs(self.duration_ms - other.duration_ms) <= _ALIKE_MS
            and all(abs(a - b) <= _ALIKE_DB for a, b in zip(own, others, strict=False))
        )


def _power(frames: np.ndarray, rate_hz: int) -> np.ndarray:
    frames, n = np.nan_to_num(frames), frames.shape[1]
    hz = np.fft.rfftfreq(n, 1 / rate_hz)
    spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * np.hanning(n))
    in_band = np.abs(spectra[:, (hz >= _BAND_HZ[0]) & (hz <= _BAND_HZ[1])]) / n
    return np.asarray((in_band**2).sum(axis=1) + 1e-30)

"""The log-mel spectrogram that Whisper was trained on."""

import functools

import numpy as np

from eyespy.speech.audio import Samples
from eyespy.speech.timing.spectra import PER_MS, RATE_HZ, Floats, power_spectra

_WINDOW_MS, _STEP_MS = 25, 10
PEAK = 0.5


def log_mel(clip: Samples, frames: int, bins: int, depth: float = 7) -> Floats:
    """Return (bins, frames) for a 16 kHz clip, scaled to a common peak and padded with silence.

    ``depth`` is the range kept, in powers of ten. Whisper was trained with 8; with 7 it takes the
    step from room noise to the padding for a sound less often.
    """
    padded = np.zeros(frames * _STEP_MS * PER_MS, np.float32)
    padded[: len(clip)] = clip[: len(padded)] * (PEAK / max(np.abs(clip).max(), 1e-9))
    power = _filters(bins) @ power_spectra(padded, _WINDOW_MS, _STEP_MS)[:frames].T
    level = np.log10(np.maximum(power, 1e-10))
    scaled: Floats = (np.maximum(level, level.max() - depth) + 4) / 4
    return scaled


def brightened(clip: Samples, frames: int, bins: int) -> Floats:
    """Return `log_mel` of the clip as a farther, thinner microphone would have caught it."""
    quieter = 0.35  # 14 dB, on a scale where 1 is 40 dB
    return log_mel(np.append(clip[:1] * 0, clip[1:] - 0.8 * clip[:-1]), frames, bins) - quieter


@functools.cache
def _filters(bins: int) -> Floats:
    """Return triangles of equal area on Slaney's scale: linear to 1 kHz, logarithmic above."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / log_step, bins + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(log_step * (mels - 15)))
    hz = np.fft.rfftfreq(_WINDOW_MS * PER_MS, 1 / RATE_HZ)
    triangles = np.lib.stride_tricks.sliding_window_view(corners, 3)
    return np.array([np.interp(hz, at, [0, 2 / (at[2] - at[0]), 0]) for at in triangles], "f4")

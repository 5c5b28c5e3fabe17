"""Spectrograms of a trial, each with the background that is to be expected in it.

The background is the room's noise plus the study's own tones, which leak from the loudspeakers
into the microphone at known pitches and roughly known times.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from eyespy.speech.audio import Samples
from eyespy.speech.listening import Tone

RATE_HZ = 16000
PER_MS = RATE_HZ // 1000
Floats = NDArray[np.floating]

EARLY_MS = 60  # how long before its nominal time a tone may sound
_ECHO_MS = 200
_HARMONICS = 4
_RAMP_S = 0.005
_HELD_PARTS, _HELD_SHARE = 5, 0.4


@dataclass(frozen=True)
class Partial:
    """One harmonic of a tone that may have sounded, as the steady sine that fits best."""

    hz: float
    amplitude: complex
    start: int
    stop: int
    """Samples of the fitted sine."""
    from_ms: float
    until_ms: float
    """When it or its echo can be present at all."""


@dataclass(frozen=True)
class Spectrogram:
    """Power shaped (frames, bins); frame n is centred on n * step_ms."""

    power: Floats
    noise: Floats
    """The room's mean power in each bin."""
    leak: Floats
    """The most that the tones can account for, shaped like ``power``."""
    quiet: NDArray[np.bool_]
    """The frames that hold only the room."""
    hz: Floats


def fit_tones(samples: Samples, tones: Sequence[Tone]) -> list[Partial]:
    """Measure each tone. One that was not played comes out weak, unless a word fits it."""
    return [partial for tone in tones for partial in _fit_tone(samples, tone)]


def _fit_tone(samples: Samples, tone: Tone) -> list[Partial]:
    hz, at_ms, lasts_ms = tone.hz, tone.start_ms, tone.duration_ms
    first, length = max(0, round((at_ms - EARLY_MS) * PER_MS)), max(1, round(lasts_ms * PER_MS))
    near = samples[first : max(0, round((at_ms + tone.late_ms) * PER_MS) + length)]
    if len(near) <= length:
        return []
    turn = _turn(hz, len(near))
    sums = np.cumsum(near * turn)
    lag = int(np.abs(sums[length:] - sums[:-length]).argmax())
    during, start = slice(lag, lag + length), first + lag
    if tone.guessed and not _is_held(near[during] * turn[:length]):
        return []
    span_ms = at_ms - EARLY_MS, at_ms + tone.late_ms + lasts_ms + _ECHO_MS
    waves = np.cumprod(np.tile(turn[:length], (_HARMONICS, 1)), axis=0)
    return [
        Partial(n * hz, complex(amplitude), start, start + length, *span_ms)
        for n, amplitude in enumerate(2 * (waves @ near[during]) / length, 1)
        if n * hz < RATE_HZ / 2
    ]


def _is_held(turned: NDArray[np.complex128]) -> bool:
    """A word that passes through a tone's pitch soon loses its phase, or ends."""
    whole, parts = turned.mean(), np.array_split(turned, min(_HELD_PARTS, len(turned)))
    return all((part.mean() * whole.conj()).real > _HELD_SHARE * abs(whole) ** 2 for part in parts)


@functools.lru_cache(maxsize=64)
def _turn(hz: float, length: int) -> NDArray[np.complex128]:
    turn: NDArray[np.complex128] = np.exp(-2j * np.pi * hz / RATE_HZ * np.arange(length))
    return turn


def without_tones(samples: Samples, partials: Sequence[Partial]) -> Samples:
    """Subtract the fitted sines, which leaves speech at the same pitch in place."""
    cleaned = samples.copy()
    for partial in partials:
        at = np.arange(partial.stop - partial.start)
        ramp = np.minimum(1, np.minimum(at, at[::-1]) / (_RAMP_S * RATE_HZ))
        sine = (partial.amplitude * _turn(partial.hz, len(at)).conj()).real
        cleaned[partial.start : partial.stop] -= ramp * sine
    return cleaned


def power_spectra(samples: Samples, window_ms: int, step_ms: int, top_hz: int = 8000) -> Floats:
    """Return the power in Hann windows centred on every ``step_ms``, shaped (frames, bins)."""
    size = window_ms * PER_MS
    frames = sliding_window_view(np.pad(samples, size // 2), size)[:: step_ms * PER_MS]
    # In single precision, scipy's transform is several times faster than numpy's.
    spectra = scipy.fft.rfft(frames * _hann(size))[:, : size * top_hz // RATE_HZ + 1]
    power: Floats = np.square(spectra.real) + np.square(spectra.imag)
    return power


@functools.cache
def _hann(size: int) -> Floats:
    return np.hanning(size + 1)[:-1].astype(np.float32)


def spectrogram(
    samples: Samples, partials: Sequence[Partial], window_ms: int, step_ms: int, top_hz: int = 8000
) -> Spectrogram:
    """Return the spectrogram of a trial with its background."""
    power = power_spectra(samples, window_ms, step_ms, top_hz)
    hz = np.arange(power.shape[1], dtype=np.float32) * 1000 / window_ms
    quiet = _quiet_frames(power @ (hz >= 100).astype(np.float32), step_ms)
    # The median of noise power in one bin is ln 2 of its mean.
    calm = np.sort(power[np.flatnonzero(quiet)[:: 1 + quiet.sum() // 600]].T)
    noise = calm[:, calm.shape[1] // 2] / np.float32(np.log(2)) + (1e-9 * power.max() + 1e-20)
    leak = np.zeros_like(power)
    for partial in partials:
        nearest = round(partial.hz * window_ms / 1000)
        steady = (abs(partial.amplitude) * window_ms * PER_MS / 4) ** 2
        if nearest < len(hz) and steady > noise[nearest] / 2:
            frames = slice(max(0, int(partial.from_ms / step_ms)), int(partial.until_ms / step_ms))
            seen = running_max(power[frames, nearest], 1 + 2 * (window_ms // step_ms))
            level = np.minimum(np.maximum(seen - 4 * noise[nearest], 0), np.float32(2 * steady))
            leak[frames] += np.outer(level, _skirt(hz - partial.hz, window_ms))
    return Spectrogram(power, noise, leak, quiet, hz)


def _quiet_frames(total: Floats, step_ms: int) -> NDArray[np.bool_]:
    level = running_mean(total, 1 + 2 * (25 // step_ms))
    live = total > 0
    # Digital silence at the start of a stream says nothing of the room, unless it is all there is.
    usable = live if live.mean() > 0.7 else np.ones_like(live)
    quiet: NDArray[np.bool_] = usable & (level <= 4 * np.percentile(level[usable], 15))
    return quiet


def _skirt(away_hz: Floats, window_ms: int) -> Floats:
    """Return the share of a tone's power that can spill to each side as it starts and stops."""
    corner_hz = 1.2 * max(1000 / window_ms, 50)
    spill: Floats = 1 / (1 + np.square(np.square(away_hz / corner_hz)))
    return spill


def running_mean(values: Floats, length: int) -> Floats:
    """Average over an odd number of rows, centred."""
    return functools.reduce(np.add, _shifted(values, length)) / length


def running_max(values: Floats, length: int) -> Floats:
    """Take the maximum over an odd number of rows, centred."""
    return functools.reduce(np.maximum, _shifted(values, length))


def _shifted(values: Floats, length: int) -> list[Floats]:
    padded = values.take(np.arange(len(values) + length - 1) - length // 2, axis=0, mode="clip")
    return [padded[n : n + len(values)] for n in range(length)]

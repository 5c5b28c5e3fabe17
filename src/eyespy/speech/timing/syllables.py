"""Finding the loud cores of syllables, and telling voiced ones from knocks and breath."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyespy.common.runs import true_runs
from eyespy.speech.audio import Samples
from eyespy.speech.timing.spectra import (
    PER_MS,
    RATE_HZ,
    Floats,
    Partial,
    running_max,
    running_mean,
    spectrogram,
)

_WINDOW_MS, _STEP_MS = 40, 10
_VOWEL_HZ = 100, 2000
_PITCH_HZ = 65, 450
_OVER_NOISE = 2.0  # power ratio that a core must keep
_UNDER_PEAK = 0.02  # a dip of 17 dB parts two cores
_SHORTEST_MS = 60
_PERIODIC = 0.4
_VOICED_MS = 50


@dataclass(frozen=True)
class Core:
    """A stretch of strong sound at the frequencies of vowels."""

    start_ms: int
    peak_ms: int
    end_ms: int
    power: float
    voiced_ms: int

    @property
    def voiced(self) -> bool:
        return self.voiced_ms >= _VOICED_MS


def find_cores(samples: Samples, partials: Sequence[Partial]) -> list[Core]:
    """Return the cores of a 16 kHz recording, in time order."""
    view = spectrogram(samples, partials, _WINDOW_MS, _STEP_MS, _VOWEL_HZ[1])
    band = slice(int(np.searchsorted(view.hz, _VOWEL_HZ[0])), None)
    noise = view.noise[band]
    excess = np.maximum(view.power[:, band] - 2 * view.leak[:, band] - 2 * noise, 0)
    power = running_mean(excess.sum(axis=1), 3)
    # Bins count by their own noise, so that a hum or rumble hides nothing above it.
    over_noise = running_mean((excess / (noise + 0.1 * np.median(noise))).mean(axis=1), 3)
    strong = (over_noise > _OVER_NOISE) & (power > _UNDER_PEAK * running_max(power, 41))
    cores = []
    for first, last in true_runs(strong).tolist():
        if (last - first) * _STEP_MS >= _SHORTEST_MS:
            peak = first + int(power[first:last].argmax())
            periodic = _periodicity(excess[first:last], noise, view.hz[band]) > _PERIODIC
            cores.append(
                Core(
                    first * _STEP_MS,
                    peak * _STEP_MS,
                    (last - 1) * _STEP_MS,
                    float(power[peak]),
                    int(periodic.sum()) * _STEP_MS,
                )
            )
    return cores


def _periodicity(excess: Floats, noise: Floats, hz: Floats) -> Floats:
    """Return each frame's highest autocorrelation at the period of a human voice.

    As in the summary autocorrelation of Tolonen and Karjalainen (2000), the spectrum is compressed
    first, so that a row of harmonics counts for more than one ringing resonance.
    """
    lags = np.arange(RATE_HZ // _PITCH_HZ[1], RATE_HZ // _PITCH_HZ[0], dtype=np.float32)
    taper = 1 - 1.5 * (lags / (_WINDOW_MS * PER_MS))
    magnitude = np.sqrt(excess)
    correlation = magnitude @ np.cos(2 * np.pi / RATE_HZ * np.outer(hz, lags)) / taper
    highest: Floats = correlation.max(axis=1) / np.sqrt(excess + 0.25 * noise).sum(axis=1)
    return highest

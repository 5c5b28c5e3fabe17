"""Where a word starts and ends in a clean clip: the truth that detectors are scored against.

The rule shares nothing with the detectors in ``eyespy.speech``. Power is measured every
millisecond in three bands. A moment sounds if some band is 8 dB above its own floor and within
50 dB of the word's peak, so that a weak /f/ or /s/ belongs to the word. Sounds under 15 ms are
ignored. The word is the sound at the peak, with its neighbours across the closures in words
such as "six": up to 80 ms before, and 120 ms after.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from eyespy.common.runs import true_runs
from eyespy.speech.audio import Samples
from eyespy.speech.clips import MARGIN_MS, RATE_HZ

LONGEST_CLIP_S = 10
_PER_MS = RATE_HZ // 1000
_WINDOW = 10 * _PER_MS
_BAND_EDGES_HZ = np.array([100, 1000, 3000, 7800])


def word_edges_ms(sound: Samples) -> tuple[int, int] | None:
    """Return the word's start and end in a 16 kHz clip.

    The result is None if the clip is noisy or too long, if the word is cut off or under 150 ms,
    or if its start moves by more than 10 ms when the limits move by 2 dB.
    """
    if not _WINDOW <= len(sound) <= LONGEST_CLIP_S * RATE_HZ:
        return None
    power = _band_power(sound)
    bands_db = 10 * np.log10(power + 1e-12)
    whole_db = 10 * np.log10(power.sum(axis=1) + 1e-12)
    if whole_db.max() < np.quantile(whole_db, 0.2) + 35:
        return None
    limits_db = np.maximum(np.quantile(bands_db, 0.2, axis=0) + 8, whole_db.max() - 50)
    excess_db = (bands_db - limits_db).max(axis=1)
    peak_ms = int(whole_db.argmax())
    edges, *moved = (_grow(excess_db > shift_db, peak_ms) for shift_db in (0, -2, 2))
    if edges and all(other and abs(other[0] - edges[0]) <= 10 for other in moved):
        return edges
    return None


def cut_word(sound: Samples) -> Samples | None:
    """Return the word with a fade of ``MARGIN_MS`` outside each edge; None if it is unusable."""
    if (edges_ms := word_edges_ms(sound)) is None:
        return None
    margin = MARGIN_MS * _PER_MS
    word = sound[edges_ms[0] * _PER_MS - margin : edges_ms[1] * _PER_MS + margin] - sound.mean()
    from_end = np.minimum(np.arange(len(word)), np.arange(len(word))[::-1])
    faded: Samples = (word * np.minimum(from_end / (margin - 1), 1)).astype(np.float32)
    return faded


def _band_power(sound: Samples) -> NDArray[np.float64]:
    """Return the power around each millisecond, with shape (milliseconds, 3)."""
    centred = np.pad(sound - sound.mean(dtype=np.float64), _WINDOW // 2)
    spectra = np.fft.rfft(sliding_window_view(centred, _WINDOW)[::_PER_MS] * np.hanning(_WINDOW))
    bins = _BAND_EDGES_HZ * _WINDOW // RATE_HZ
    power: NDArray[np.float64] = np.add.reduceat(np.abs(spectra) ** 2, bins, axis=1)
    return power[:, :-1]


def _grow(sounding: NDArray[np.bool_], peak_ms: int) -> tuple[int, int] | None:
    runs = [run for run in true_runs(sounding).tolist() if run[1] - run[0] >= 15]
    if not runs:
        return None
    centre = max(sum(start <= peak_ms for start, _ in runs) - 1, 0)
    start_ms, end_ms = runs[centre]
    for earlier in reversed(runs[:centre]):
        if start_ms - earlier[1] <= 80:
            start_ms = earlier[0]
    for later in runs[centre + 1 :]:
        if later[0] - end_ms <= 120:
            end_ms = later[1]
    whole = start_ms >= 20 and end_ms <= len(sounding) - 20
    return (start_ms, end_ms) if whole and end_ms - start_ms >= 150 else None

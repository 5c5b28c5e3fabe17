"""Laying a phrase's letters over its sound, to the nearest 20 ms.

Spelt a text letter by letter, some of Whisper's attention heads follow the sound (Yeh et al. 2025).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_opening
from scipy.special import softmax

from eyespy.speech.audio import Samples
from eyespy.speech.timing.spectra import Floats, power_spectra, running_mean
from eyespy.speech.words.phrase import Phrase

TIMING_MODEL, TIMING_SHAPE = "openai/whisper-base", (6, 8)
"""The model that the heads belong to, and its number of layers and heads."""
POSITION_MS = 20
_LAYERS, _HEADS = [4, 2], [2, 2]
_PAUSE_DEPTH_DB, _OVER_ROOM_DB, _PAUSE_MS = 28, 5, 100
_PAUSE_BONUS = 0.3  # attention alone lets a word begin in the pause before it


@dataclass(frozen=True)
class Layout:
    """Each array runs over the encoder's positions, or holds such positions."""

    starts: NDArray[np.intp]
    """Of each word, and then the end of the last."""
    paused: NDArray[np.bool_]
    lean: Floats
    """For each word: how much better the letters fit if it starts there, up to a constant."""


def lay_out(phrase: Phrase, words: Sequence[str]) -> Layout:
    """Place lower-case words in a phrase. Every letter and space gets at least one position."""
    fit = letter_fit(phrase, words)
    paused = _pauses(phrase.clip)[: fit.shape[1]]
    firsts = np.cumsum([1, *(len(word) + 1 for word in words)])
    fit[np.ix_(firsts - 1, paused)] += _PAUSE_BONUS
    lean = [
        np.cumsum(fit[max(row - 2, 0) : row].max(axis=0) - fit[row : row + 2].max(axis=0))
        for row in firsts[:-1]
    ]
    return Layout(rising_path(fit)[[*firsts[:-1], -1]], paused, np.array(lean))


def letter_fit(phrase: Phrase, words: Sequence[str]) -> Floats:
    """Return how well each position fits each word's space and letters, and then the end."""
    logits = phrase.attention("".join(f" {word}" for word in words))[_LAYERS, _HEADS]
    fit: Floats = np.sqrt(softmax(logits, axis=-1)).mean(axis=0)
    return fit


def rising_path(fit: Floats) -> NDArray[np.intp]:
    """Give each row a run of columns, in order, so that the sum is greatest. Returns the starts."""
    rows, columns = fit.shape
    if rows > columns:  # more letters than anybody could say: a model that looped
        return np.linspace(0, columns, rows, endpoint=False).astype(np.intp)
    sums = np.cumsum(fit, axis=1, dtype=float)
    best, came_from = sums[0], []
    for row in sums[1:]:
        entering = np.append(-np.inf, best[:-1] - row[:-1])
        highest = np.maximum.accumulate(entering)
        came_from.append(np.maximum.accumulate(np.arange(columns) * (entering == highest)))
        best = highest + row
    starts = [columns]
    for entries in reversed(came_from):
        starts.append(entries[starts[-1] - 1])
    return np.array([0, *starts[:0:-1]])


def _pauses(clip: Samples) -> NDArray[np.bool_]:
    """Tell which positions lie in a pause. The treble is raised, so that an "s" is none."""
    step_ms = POSITION_MS // 2
    power = power_spectra(treble_raised(clip), POSITION_MS, step_ms)[:, 3:]
    level_db = 10 * np.log10(power.sum(axis=1) + 1e-12)
    room_db = np.quantile(running_mean(level_db, 5), 0.03)
    quiet = level_db < max(np.quantile(level_db, 0.95) - _PAUSE_DEPTH_DB, room_db + _OVER_ROOM_DB)
    long: NDArray[np.bool_] = binary_opening(quiet, np.ones(_PAUSE_MS // step_ms), border_value=1)
    return long[1::2]


def treble_raised(clip: Samples) -> Samples:
    return np.append(clip[:1] * 0, clip[1:] - 0.9 * clip[:-1])

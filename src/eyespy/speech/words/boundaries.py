"""Where one word gives way to the next, to a few milliseconds.

Each moment near the attention's guess gets a score from how the sound changes there, and from how
it should change between those two letters. The start is the median of the scores' softmax.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from eyespy.common.runs import true_runs
from eyespy.speech.audio import Samples
from eyespy.speech.timing.spectra import Floats, power_spectra
from eyespy.speech.words.letters import POSITION_MS, Layout, treble_raised

# Printed by benchmarks/fit_words.py, in the order of the cues in `candidates`.
# fmt: off
WEIGHTS = np.array([
    -0.13, -0.94, -1.31, 0.72, 0.64, 1.64, -0.34, -0.44, -0.6, 0.53, -0.37, -0.43, 1.12, 1.31,
    0.62, 0.39, 0.7, -0.87, 0.06, -0.84, 1.19,
])
# fmt: on
_WINDOW_MS, _STEP_MS, _REACH_MS = 16, 4, 160
_SHORTEST_MS, _LETTER_MS, _ANYWAY = 24, 8, 1e-6  # a word's least length, and the odds of less
_OVER_ROOM_DB, _DEPTH_DB, _DYING_MS = 5, 25, 20
_SAID_APART = 0.6  # speech is not fluent if this share of the other words follows a gap
_BANDS, _LOW, _HIGH = 20, slice(2, 10), slice(14, None)

# How loud a letter's sound is at the frequencies of vowels, and at those of a hiss.
_SILENCE, _BURST, _UNKNOWN = (-1.5, -1.5), (-0.5, 0.5), (0.0, 0.0)
_STOP = (-1.0, -0.7)
_SOUNDS = (  # at a word's start, at its end, and the two levels
    ("s|z|c[eiy]", "s|z|sh|ch|x|[cg]e", (-1.0, 1.0)),
    ("f|v|th|ph|h", "f|v|th|ph", (-0.7, -0.3)),
    ("m|n", "m|n|ng", (0.2, -0.7)),
    ("[ptkbdgcqj]", "[ptkbdgc]", _STOP),
    ("[lrwy]", "[lrw]", (0.5, -0.3)),
    ("[a-z]", "[a-z]", (1.0, 0.0)),
)
_MUTE_E = re.compile("(?<=..[^aeioucg])e$")


def starts_ms(clip: Samples, words: Sequence[str], layout: Layout) -> Floats:
    """Return the 10%, 50% and 90% points of each word's start, shaped (words, 3).

    The starts are weighed together, so that a short word's two ends do not fall on one edge.
    """
    times_ms, cues = zip(*candidates(clip, words, layout), strict=True)
    own = [softmax(each @ WEIGHTS) for each in cues]
    may_follow = [
        np.maximum(later - earlier[:, None] >= _SHORTEST_MS + _LETTER_MS * len(word), _ANYWAY)
        for word, earlier, later in zip(words, times_ms, times_ms[1:], strict=False)
    ]
    forward, backward = [own[0]], [np.ones_like(own[-1])]
    for n in range(1, len(words)):
        forward.append(_as_shares(own[n] * (forward[-1] @ may_follow[n - 1])))
        backward.append(_as_shares(may_follow[-n] @ (own[-n] * backward[-1])))
    points_ms = np.array(
        [
            times[np.searchsorted(np.cumsum(_as_shares(ahead * behind)), [0.1, 0.5, 0.9])]
            for times, ahead, behind in zip(times_ms, forward, backward[::-1], strict=True)
        ]
    )
    return _out_of_silence(points_ms, words, _silences_ms(clip))


def _out_of_silence(points_ms: Floats, words: Sequence[str], silences_ms: Floats) -> Floats:
    """Move starts that lie in a gap to its end: the greatest change was the word before, ending.

    In fluent speech the gap before a stop is its closure, and part of the word.
    """
    medians_ms, later_ms = points_ms[:, 1], np.zeros(len(words))
    for start_ms, end_ms in silences_ms:
        n = medians_ms.searchsorted(end_ms + _SHORTEST_MS) - 1
        if n >= 0 and medians_ms[n] > start_ms - _DYING_MS:
            later_ms[n] = max(end_ms - medians_ms[n], 1e-3)
    stops = np.array([False, *(tuple(_either_side(*two)[1]) == _STOP for two in pairwise(words))])
    after_gaps = later_ms[~stops][1:] > 0
    if after_gaps.sum() < _SAID_APART * (len(after_gaps) + 1):
        later_ms[stops] = 0
    moved_ms: Floats = points_ms + later_ms[:, None].round()
    return moved_ms


def _silences_ms(clip: Samples) -> Floats:
    """Return the start and end of each moment in which only the room is heard."""
    level_db = 10 * np.log10(np.power(10, _bands(clip)).sum(axis=1))
    room_db, loud_db = np.quantile(level_db, [0.03, 0.98])
    runs_ms = float(_STEP_MS) * true_runs(
        level_db < min(room_db + _OVER_ROOM_DB, loud_db - _DEPTH_DB)
    )
    long: Floats = runs_ms[np.diff(runs_ms)[:, 0] >= _WINDOW_MS]
    return long


def _as_shares(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum()
    return shares


def candidates(
    clip: Samples, words: Sequence[str], layout: Layout
) -> Iterator[tuple[Floats, Floats]]:
    """Yield for each word the moments at which it may start, and a row of cues for each."""
    bands = _bands(clip)
    near_before, near_after = _mean_over(bands, -20, -4), _mean_over(bands, 8, 24)
    before, after = _mean_over(bands, -48, -4), _mean_over(bands, 8, 52)
    sudden = _mean_over(bands, 4, 12) - _mean_over(bands, -8, 0)
    step, slow_step = near_after - near_before, after - before
    of_sound = np.c_[
        _size(sudden), np.log(_size(step) + 0.05), _size(slow_step), bands.mean(1), step.mean(1)
    ]
    for n, word in enumerate(words):
        guess_ms = layout.starts[n] * POSITION_MS
        first, last = (guess_ms - _REACH_MS) // _STEP_MS, (guess_ms + _REACH_MS) // _STEP_MS
        at = np.arange(max(first, 0), min(last + 1, len(bands)))
        times_ms = at * float(_STEP_MS)
        away = (times_ms - guess_ms) / 50
        earlier, later = _either_side(words[n - 1] if n else "", word)
        ends_ms = POSITION_MS * np.arange(1, layout.lean.shape[1] + 1)
        cues = (
            *(away, np.sqrt(away**2 + 0.1), away**2, np.interp(times_ms, ends_ms, layout.lean[n])),
            of_sound[at],
            _low_high(step[at]) * (later - earlier),
            _low_high(slow_step[at]) * (later - earlier),
            *(_low_high(before[at]) * earlier, _low_high(after[at]) * later),
            np.outer(away, [*earlier, *later]),
        )
        yield times_ms, np.column_stack(cues)


def _either_side(previous: str, word: str) -> tuple[Floats, Floats]:
    """Return the levels that are due before and after a word's start."""
    previous, word = (
        unicodedata.normalize("NFKD", each).encode("ascii", "ignore").decode().replace("'", "")
        or each
        for each in (previous, word)
    )
    later = next((due for start, _, due in _SOUNDS if re.match(start, word)), _UNKNOWN)
    if not previous:  # people mark a stop at its closure, but after silence at its burst
        return np.array(_SILENCE), np.array(_BURST if later == _STOP else later)
    ending = _MUTE_E.sub("", previous)
    earlier = next((due for _, end, due in _SOUNDS if re.search(f"({end})$", ending)), _UNKNOWN)
    return np.array(earlier), np.array(later)


def _bands(clip: Samples) -> Floats:
    """Return the logarithm of the power in mel bands, shaped (steps, bands)."""
    power = power_spectra(treble_raised(clip), _WINDOW_MS, _STEP_MS)
    hz = np.arange(power.shape[1]) * 1000 / _WINDOW_MS
    corners_hz = np.geomspace(780, 8500, _BANDS + 2) - 700
    bands = (
        power @ np.array([np.interp(hz, corners_hz[n : n + 3], [0, 1, 0]) for n in range(_BANDS)]).T
    )
    levels: Floats = np.log10(bands + 3e-6 * np.quantile(bands.sum(axis=1), 0.98) + 1e-20)
    return levels


def _mean_over(bands: Floats, from_ms: int, until_ms: int) -> Floats:
    offsets = np.arange(from_ms, until_ms, _STEP_MS) // _STEP_MS
    mean: Floats = bands.take(np.arange(len(bands)) + offsets[:, None], 0, mode="clip").mean(0)
    return mean


def _size(change: Floats) -> Floats:
    size: Floats = np.sqrt(np.square(change).mean(axis=1))
    return size


def _low_high(bands: Floats) -> Floats:
    return np.column_stack([bands[:, _LOW].mean(axis=1), bands[:, _HIGH].mean(axis=1)])

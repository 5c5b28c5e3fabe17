"""The syllables of a block, and each run of them heard as a single answer is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks

from eyespy.speech.recognition.hearing import Hearing
from eyespy.speech.recognition.recogniser import Recogniser
from eyespy.speech.timing.spectra import PER_MS, power_spectra, running_mean
from eyespy.speech.timing.syllables import Core
from eyespy.speech.timing.utterances import Cut
from eyespy.speech.words.blocks import Block

_WINDOW_MS, _STEP_MS = 20, 5
_VOWEL_BINS = slice(5, 51)  # 250 to 2500 Hz
_PROMINENCE_DB, _CORE_DB = 4, 12
_FAINT_DB = 20  # a syllable this far under the usual one has no weight
_MOST_SYLLABLES, _LONGEST_MS, _PAUSE_MS = 5, 1300, 200
_MARGIN_MS = 250


@dataclass(frozen=True)
class Syllable:
    """A core, and the sound around it as far as the dips on either side."""

    core: Core
    from_ms: int
    until_ms: int
    weight: float
    """From 0 for a faint sound to 1 for one at the speaker's level."""
    dip_db: float
    """How far the level falls between the syllable before and this one."""


@dataclass(frozen=True)
class Run:
    """Syllables in a row, by their positions, heard as one word."""

    first: int
    stop: int
    cut: Cut
    hearing: Hearing


def find_syllables(block: Block) -> list[Syllable]:
    power = power_spectra(block.samples, _WINDOW_MS, _STEP_MS)
    vowel = running_mean(power[:, _VOWEL_BINS].sum(axis=1), 7)
    level_db = 10 * np.log10(vowel + 1e-12)
    whole_db = 10 * np.log10(running_mean(power[:, 3:].sum(axis=1), 3) + 1e-12)
    peaks = [
        peak
        for peak in find_peaks(level_db, prominence=_PROMINENCE_DB)[0].tolist()
        if any(core.start_ms <= peak * _STEP_MS <= core.end_ms for core in block.cores)
    ]
    if not peaks:
        return []
    usual_db = np.quantile(level_db[peaks], 0.7)
    dips = [0, *(a + int(whole_db[a:b].argmin()) for a, b in pairwise(peaks)), len(level_db)]
    syllables = []
    depths_db = [
        np.inf,
        *(whole_db[[a, b]].min() - whole_db[a:b].min() for a, b in pairwise(peaks)),
    ]
    for peak, (first, stop), dip_db in zip(peaks, pairwise(dips), depths_db, strict=True):
        faint = first + np.flatnonzero(level_db[first:stop] < level_db[peak] - _CORE_DB)
        start, end = max(faint[faint < peak], default=first), min(faint[faint > peak], default=stop)
        start_ms, end_ms = int(start) * _STEP_MS, int(end) * _STEP_MS
        core = Core(start_ms, peak * _STEP_MS, end_ms, float(vowel[peak]), end_ms - start_ms)
        weight = float(np.clip(1 + (level_db[peak] - usual_db) / _FAINT_DB, 0, 1))
        from_ms = max(first * _STEP_MS, start_ms - _MARGIN_MS)
        until_ms = min(stop * _STEP_MS, end_ms + _MARGIN_MS)
        syllables.append(Syllable(core, from_ms, until_ms, weight, float(dip_db)))
    return syllables


def hear_runs(block: Block, syllables: Sequence[Syllable], recogniser: Recogniser) -> list[Run]:
    """Hear every run that is short enough for a word, and has no pause in it."""
    spans, cuts = [], []
    for first, head in enumerate(syllables):
        for stop in range(first + 1, min(first + _MOST_SYLLABLES, len(syllables)) + 1):
            tail = syllables[stop - 1]
            if stop > first + 1 and (
                tail.core.end_ms - head.core.start_ms > _LONGEST_MS
                or tail.core.start_ms - syllables[stop - 2].core.end_ms > _PAUSE_MS
            ):
                break
            core = (PER_MS * (ms - head.from_ms) for ms in (head.core.start_ms, tail.core.end_ms))
            before = syllables[first - 1].core if first else None
            after = syllables[stop].core if stop < len(syllables) else None
            edges = block.edges.around(head.core, tail.core, before, after)
            spans.append((first, stop))
            cuts.append(
                Cut(block.clip((head.from_ms, tail.until_ms)), slice(*core), edges, True, 0)
            )
    return [
        Run(first, stop, cut, hearing)
        for (first, stop), cut, hearing in zip(spans, cuts, recogniser.hear(cuts), strict=True)
    ]

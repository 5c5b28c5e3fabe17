"""The start and end of each word of a phrase."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyespy.common.runs import true_runs
from eyespy.speech.words.blocks import Block, Span
from eyespy.speech.words.boundaries import starts_ms
from eyespy.speech.words.comparing import bare
from eyespy.speech.words.letters import POSITION_MS, lay_out
from eyespy.speech.words.phrase import Phrase

_POOR_SPREAD_MS = 140
_SILENCE_MS = 200  # longer than the closure of any stop
_NEAR_MS, _LEAD_MS = 100, 300  # how far before and after a word's start its first core may begin
_SHORTEST_MS = 10


@dataclass(frozen=True)
class Place:
    """Times count from the start of the block."""

    onset_ms: float
    offset_ms: float
    onset_doubtful: bool
    sounding_ms: float
    """How long the word lasts without the pauses in it."""


def spelling(words: Sequence[str]) -> list[str]:
    """Return words as they are spelt to the model."""
    return [bare(word).lower() for word in words]


def place_words(block: Block, span: Span, phrase: Phrase, words: Sequence[str]) -> list[Place]:
    """Time the words of the phrase that fills ``span``."""
    spelt = spelling(words)
    layout = lay_out(phrase, spelt)
    low_ms, onsets_ms, high_ms = (span[0] + starts_ms(phrase.clip, spelt, layout)).T
    doubtful = high_ms - low_ms > _POOR_SPREAD_MS
    pauses_ms = span[0] + POSITION_MS * true_runs(layout.paused)
    for n, word in enumerate(spelt):
        after_silence = any(
            end_ms - start_ms >= _SILENCE_MS and abs(end_ms - onsets_ms[n]) < _NEAR_MS
            for start_ms, end_ms in pauses_ms
        )
        if (after_silence or not n) and (edge := _as_single_word(block, onsets_ms[n], word)):
            if abs(edge - onsets_ms[n]) > _NEAR_MS:
                doubtful[n] = True
            else:
                onsets_ms[n] = edge
    # Refined one by one, two starts may have changed places.
    least_ms = _SHORTEST_MS * np.arange(len(spelt))
    ordered_ms = np.maximum.accumulate(onsets_ms - least_ms) + least_ms
    squeezed = np.diff(ordered_ms) < 2 * _SHORTEST_MS
    doubtful |= np.append(squeezed, False) | np.append(False, squeezed)

    places = []
    for onset_ms, until_ms, poor in zip(
        ordered_ms, [*ordered_ms[1:], span[1]], doubtful, strict=True
    ):
        silent_ms = np.diff(pauses_ms.clip(onset_ms, until_ms)).sum()
        offset_ms = (
            _end_ms(block, onset_ms, until_ms) if silent_ms or until_ms == span[1] else until_ms
        )
        offset_ms = max(offset_ms, onset_ms + _SHORTEST_MS)
        places.append(
            Place(float(onset_ms), float(offset_ms), bool(poor), until_ms - onset_ms - silent_ms)
        )
    return places


def _end_ms(block: Block, onset_ms: float, until_ms: float) -> float:
    """Return where the last syllable between two times dies away."""
    own = [core for core in block.voiced if core.end_ms > onset_ms and core.peak_ms < until_ms]
    if not own:
        return until_ms
    return min(block.edges.around(own[-1], own[-1], None, None).offset_ms, until_ms)


def _as_single_word(block: Block, near_ms: float, word: str) -> float | None:
    """Time a word that follows silence as a single answer is timed."""
    for before, core in zip([None, *block.voiced], block.voiced, strict=False):
        if -_NEAR_MS <= core.start_ms - near_ms <= _LEAD_MS and core.peak_ms > near_ms:
            return block.edges.around(core, core, before, None).onset(word)[0]
    return None

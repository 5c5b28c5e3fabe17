"""Telling part of a long word from all of it.

Whisper completes "-perator" and "wildfi-" even without a list, and is sure of itself. But when the
word is spelt over the sound, the letters that were never said find no room.
"""

from collections.abc import Sequence

import numpy as np

from eyespy.speech.audio import Samples
from eyespy.speech.recognition.transcriber import PER_POSITION, Transcriber, batches, positions_for
from eyespy.speech.recognition.wording import has_several_syllables
from eyespy.speech.words.letters import (
    POSITION_MS,
    TIMING_SHAPE,
    letter_fit,
    rising_path,
    treble_raised,
)
from eyespy.speech.words.phrase import Phrase

_FEWEST_LETTERS = 6
_LAST_LATIN = "\u024f"
LEAST_MS = 60  # for the first two letters, and the last two; from benchmarks/fit_fragments.py
_SOUND_DB = 25  # under the loudest moment


def find_fragments(model: Transcriber, heard: Sequence[tuple[Samples, str]]) -> list[bool]:
    """Tell for each clip whether it lacks the start or the end of the word it was taken for."""
    found = [False] * len(heard)
    if model.network.decoder_shape != TIMING_SHAPE:
        return found
    asked = [n for n, (_, word) in enumerate(heard) if _is_long(word)]
    for batch in batches([positions_for(heard[n][0]) for n in asked]):
        _, encoded = model.encode([heard[asked[at]][0] for at in batch])
        for row, at in enumerate(batch):
            clip, word = heard[asked[at]]
            phrase = Phrase(model, encoded.select([row]), clip, [])
            found[asked[at]] = min(_ends_ms(phrase, word)) < LEAST_MS
    return found


def _is_long(word: str) -> bool:
    """Only in the Latin script is it known how long letters take."""
    return len(word) >= _FEWEST_LETTERS and max(word) <= _LAST_LATIN and has_several_syllables(word)


def _ends_ms(phrase: Phrase, word: str) -> tuple[float, float]:
    """Return how much of the sound goes to the first two letters, and to the last two."""
    starts = rising_path(letter_fit(phrase, word.lower().split()))
    end = max(map(_sound_ends, (phrase.clip, treble_raised(phrase.clip))))
    return POSITION_MS * (starts[3] - starts[1]), POSITION_MS * (end - starts[-3])


def _sound_ends(clip: Samples) -> int:
    power = clip[: len(clip) // PER_POSITION * PER_POSITION].reshape(-1, PER_POSITION).var(axis=1)
    return int(np.flatnonzero(power >= power.max() / 10 ** (_SOUND_DB / 10))[-1]) + 1

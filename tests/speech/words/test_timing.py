from itertools import combinations

import numpy as np
import pytest

from eyespy.speech.audio import WHOLE
from eyespy.speech.words.blocks import voiced_blocks
from eyespy.speech.words.boundaries import starts_ms
from eyespy.speech.words.chain import n_syllables
from eyespy.speech.words.letters import Layout, rising_path
from tests.speech.trials import hiss, trial, vowel


def test_the_rising_path_is_the_best_of_all():
    rng = np.random.default_rng(0)
    for _ in range(30):
        fit = rng.normal(size=(4, 9))
        best = max(
            combinations(range(1, 9), 3),
            key=lambda cuts, fit=fit: sum(p[n].sum() for n, p in enumerate(np.hsplit(fit, cuts))),
        )
        assert rising_path(fit).tolist() == [0, *best]


def test_starts_move_to_the_change_of_sound_and_never_lie_in_a_gap():
    parts = (200, vowel(300)), (500, 0.5 * hiss(120)), (620, vowel(200)), (880, vowel(300))
    clip = trial(*parts, snr_db=45, length_ms=1400, beeps=())
    guesses = np.array([240, 460, 840, 1180]) // 20
    layout = Layout(guesses, np.zeros(70, bool), np.zeros((3, 70)))
    assert starts_ms(clip, ["ah", "saw", "ah"], layout)[:, 1] == pytest.approx(
        [200, 500, 880], abs=15
    )


def test_a_long_recording_is_cut_between_words_and_loses_none():
    onsets_ms = np.arange(500, 99_000, 400)
    track = trial(*((ms, vowel(250)) for ms in onsets_ms), length_ms=100_000, beeps=())
    spans = np.vstack([b.start_ms + np.array(b.phrases()) for b in voiced_blocks(track, WHOLE)])
    assert np.diff(spans).max() <= 7000
    holds = (spans[:, :1] <= onsets_ms) & (onsets_ms + 250 <= spans[:, 1:])
    assert (holds.sum(axis=0) == 1).all()


def test_syllables_from_spelling():
    words = ("five", "seven", "beetle", "spaghetti", "b", "7")
    assert [n_syllables(word, "en") for word in words] == [1, 2, 2, 3, 1, 0]
    assert n_syllables("Hase", "de") == 2

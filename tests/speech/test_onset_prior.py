"""Where the sound cannot tell when a word began, its first letter does."""

import numpy as np
import pytest
from scipy import integrate, optimize

from eyespy.speech.timing.edges import Edges

REACH_MS = 340
BACK_MS = np.arange(0, REACH_MS + 1, 4)


def edges(log_likelihood):
    return Edges(anchor_ms=1000, log_likelihood=log_likelihood, offset_ms=1300, headroom_db=40)


@pytest.mark.parametrize(
    ("word", "lead_ms", "shorter_ms", "longer_ms"),
    [
        ("six", 220, 130, 100),
        ("Zero", 220, 130, 100),
        ("five", 120, 150, 100),
        ("three", 120, 150, 100),
        ("two", 80, 100, 80),
        ("nine", 60, np.inf, 75),
    ],
)
def test_with_no_evidence_the_onset_is_the_median_of_the_words_prior(
    word, lead_ms, shorter_ms, longer_ms
):
    def mass(until_ms):
        def density(ms):
            return np.exp(-abs(ms - lead_ms) / (shorter_ms if ms < lead_ms else longer_ms))

        return integrate.quad(density, 0, until_ms)[0]

    median_ms = optimize.brentq(lambda ms: mass(ms) - mass(REACH_MS) / 2, 0, REACH_MS)
    onset_ms, _ = edges(np.zeros(len(BACK_MS))).onset(word)
    assert onset_ms == pytest.approx(1000 - median_ms, abs=4)


def test_a_clear_hiss_belongs_to_six_but_may_be_a_breath_before_nine():
    clear = edges(-np.abs(BACK_MS - 240.0))
    assert clear.onset("six") == (760, False)
    assert clear.onset("nine") == (760, True)

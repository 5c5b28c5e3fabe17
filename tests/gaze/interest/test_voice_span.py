import numpy as np
import pandas as pd
import pytest

from eyespy.gaze.interest.voice_span import eye_voice_spans

# "the cat sat on" and, on the next line, "mats". A letter has 10 px, and each word its space.
AREAS = pd.DataFrame(
    {"text": ["the", "cat", "sat", "on", "mats"], "top_px": [0, 0, 0, 0, 50]}
).assign(left_px=[0, 40, 80, 120, 0], right_px=[40, 80, 120, 150, 50])
AREAS["bottom_px"] = AREAS["top_px"] + 50
FIXATIONS = pd.DataFrame(
    [(0, 200, 20, 9), (220, 200, 50, 9), (440, 100, 70, 9), (560, 300, 100, 9), (900, 300, 30, 59)],
    columns=["trial_ms", "duration_ms", "x_px", "y_px"],
).assign(trial=1)
WORDS = pd.DataFrame(
    [
        (1, 430, "right", "accepted"),  # during a saccade, from the c of cat
        (2, 500, "right", "reviewed"),  # the eyes are still on it, at its t
        (3, 700, "wrong", "accepted"),
        (3, 750, "right", "doubtful"),
        (4, 950, "right", "accepted"),  # never fixated; the eyes are on the t of mats
        (5, 1400, "right", "accepted"),  # gaze was lost by then
        (5, np.nan, "omitted", "accepted"),
    ],
    columns=["area_id", "onset_ms", "match", "status"],
).assign(trial=1)


@pytest.mark.parametrize("leftward", [False, True])
def test_spans_by_hand(leftward):
    areas, fixations = AREAS, FIXATIONS
    if leftward:
        areas = AREAS.assign(left_px=500 - AREAS["right_px"], right_px=500 - AREAS["left_px"])
        fixations = FIXATIONS.assign(x_px=500 - FIXATIONS["x_px"])
    no = np.nan
    wanted = [[430, 230, 1, 4], [280, -40, 0, 2], [no] * 4, [no] * 4, [no, no, 1, 5]]
    wanted += [[500, 200, no, no], [no] * 4]
    np.testing.assert_array_equal(eye_voice_spans(WORDS, fixations, areas).astype(float), wanted)


def test_a_doubtful_onset_gives_no_span():
    words = WORDS[:2].assign(onset_doubtful=pd.array([True, None], "boolean"))
    assert eye_voice_spans(words, FIXATIONS, AREAS).count(axis=1).tolist() == [0, 4]


def test_nothing_to_measure_gives_no_spans():
    for tables in ((WORDS, FIXATIONS[:0], AREAS), (WORDS, FIXATIONS, AREAS[:0])):
        assert eye_voice_spans(*tables).isna().all(axis=None)
    assert eye_voice_spans(WORDS[:0], FIXATIONS, AREAS).empty

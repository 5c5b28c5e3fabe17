import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from eyespy.sessions.exclusions import choose_eyes, off_screen
from eyespy.sessions.phases import add_phases


def phased(starts_ms, first, second, closes_ms=(1500, 5500)):
    names = ["onset_1_ms", "offset_1_ms", "onset_2_ms", "offset_2_ms"]
    times = dict(zip(names, np.array([*first, *second], float), strict=True))
    table = add_phases(pd.DataFrame({"trial_ms": starts_ms, **times}), closes_ms)
    return list(zip(table["phase"], table["lapse_ms"].replace(np.nan, None), strict=True))


def test_a_fixation_belongs_to_the_phase_in_which_it_starts():
    assert phased([0, 899, 900, 1299, 1300, 5000, 5400], (900, 1300), (5000, 5400)) == [
        *[("bV1", -900), ("bV1", -1), ("V1", 0), ("V1", 399)],
        *[("bV2", -3700), ("V2", 0), ("V2+", 400)],
    ]


def test_an_empty_answers_window_ends_its_phase_and_gives_no_lapse():
    empty = (None, None)
    assert phased([1499, 1500], empty, (5000, 5400)) == [("bV1", None), ("bV2", -3500)]
    assert phased([5499, 5500], (900, 1300), empty) == [("bV2", None), ("V2+", None)]


def test_a_late_answer_keeps_its_own_boundary():
    assert phased([1600], (1700, 2000), (5000, 5400)) == [("bV1", -100)]


def test_one_prompt_has_three_phases():
    assert phased([0, 1000, 3000], (900, 1300), (None, None), [1500]) == [
        ("bV1", -900),
        ("V1", 100),
        ("V1+", 2100),
    ]


@given(st.lists(st.integers(0, 6000), min_size=4, max_size=4))
def test_phases_never_run_backwards(edges_ms):
    edges_ms.sort()
    found = phased(range(0, 6000, 50), edges_ms[:2], edges_ms[2:])
    order = [["bV1", "V1", "bV2", "V2", "V2+"].index(phase) for phase, _ in found]
    assert order == sorted(order)
    assert all((lapse_ms < 0) == phase.startswith("b") for phase, lapse_ms in found)


def test_the_right_eye_is_chosen_unless_it_is_missing_or_poor():
    trials = [  # loss and grade of the left eye, then of the right
        (0, "good", 0.2, "fair"),
        (0, "good", 0, "poor"),
        (0, "poor", 0, "poor"),
        (0, "poor", 0.9, "good"),
    ]
    rows = [
        (trial, *row)
        for trial, eyes in enumerate(trials)
        for row in (("left", *eyes[:2]), ("right", *eyes[2:]))
    ]
    quality = pd.DataFrame(rows, columns=["trial", "eye", "data_loss", "validation_grade"])
    assert choose_eyes(quality, ["trial"], "auto", 0.5)["eye"].tolist() == ["right", "left"] * 2
    assert choose_eyes(quality, ["trial"], "left", 0.5)["eye"].tolist() == ["left"] * 4


def test_the_screen_includes_its_first_pixel_and_excludes_its_size():
    places = pd.DataFrame({"x_px": [0, 99.9, 100, -0.1, np.nan], "y_px": 5})
    assert off_screen(places, (100, 50)).tolist() == [False, False, True, True, True]

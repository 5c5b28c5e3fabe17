import numpy as np
import pandas as pd
import pytest

from eyespy.common.errors import InputError
from eyespy.gaze.interest.cleaning import MERGED, as_cleaned, clean_fixations
from eyespy.gaze.interest.periods import event_ms, period_spans
from eyespy.study.settings.analysis import Analysis, Cleaning, Period
from eyespy.study.settings.base import parse_settings, settings_text
from tests.gaze.interest.test_measures import ROW

TRIALS = pd.DataFrame(
    {"trial": [1, 2], "shown_ms": 1000, "status_1": "accepted", "soa": ["-50,5", "20"]}
).assign(onset_1_ms=[400, np.nan], offset_1_ms=[1200, np.nan])
EVENTS = pd.DataFrame(
    [
        (1, 100, "WORD 10"),
        (1, 200, "KEY"),
        (1, 300, "Word  1 apple"),
        (1, 500, "KEY"),
        (2, 9, "CUE_ON"),
    ],
    columns=["trial", "time_ms", "event"],
)


@pytest.mark.parametrize(
    ("event", "offset", "wanted"),
    [
        ("word 1", 5, [305, np.nan]),
        ("CUE", 0, [np.nan, 9]),
        ("Voice", "{SOA}", [349.5, np.nan]),
        ("answer 1 end", 0, [1200, np.nan]),
        ("end", "-{soa}", [1050.5, 980]),
        ("onset", "{absent}", [np.nan] * 2),
    ],
)
def test_events_are_found_as_people_name_them(event, offset, wanted):
    np.testing.assert_array_equal(event_ms(TRIALS, EVENTS, event, offset), wanted)


def test_a_period_ends_after_it_starts_and_within_the_trial():
    periods = {
        "to_key": Period(start="WORD 1", end="KEY"),
        "around": Period(start="KEY", start_offset_ms=-300, end="KEY", end_offset_ms=50),
        "speaking": Period(start="voice", end="voice end"),
        "backwards": Period(start="end", end="onset"),
    }
    spans = period_spans(TRIALS, EVENTS, periods).dropna()
    assert spans.values.tolist() == [
        *([trial, "trial", 0, 1000] for trial in (1, 2)),
        *([1, "to_key", 300, 500], [1, "around", 0, 250], [1, "speaking", 400, 1000]),
    ]


def test_short_fixations_join_the_longer_near_neighbour_before_the_limits_apply():
    rows = [(0, 100, 5), (110, 40, 8), (160, 150, 11), (320, 50, 45), (380, 200, 22), (700, 60, 23)]
    fixations = pd.DataFrame(rows, columns=["trial_ms", "duration_ms", "x_px"])
    fixations = fixations.assign(trial=1, y_px=5)
    cleaning = Cleaning(merge_under_ms=80, min_fixation_ms=55, max_fixation_ms=195)
    found = clean_fixations(fixations, ROW, cleaning, px_per_deg=10)
    pd.testing.assert_frame_equal(found[fixations.columns], fixations)
    assert found["cleaned"].fillna("").str[:6].tolist() == [
        "",
        MERGED[:6],
        "",
        "shorte",
        "longer",
        "",
    ]
    kept = as_cleaned(found)[["trial_ms", "duration_ms", "area_id"]]
    assert kept.values.tolist() == [[0, 100, 1], [110, 190, 2], [700, 60, 3]]
    with pytest.raises(InputError, match="needs degrees"):
        clean_fixations(fixations, ROW, cleaning)


def test_only_a_small_error_at_the_onset_is_taken_for_drift():
    fixations = pd.DataFrame({"trial": [1, 1, 2, 2], "trial_ms": [-50, 90] * 2, "duration_ms": 99})
    fixations = fixations.assign(x_px=[13, 33, 31, 33], y_px=[1, 2, 5, 5])
    found = clean_fixations(fixations, ROW, Cleaning(drift_target_px=(10, 5)), px_per_deg=10)
    assert as_cleaned(found)[["x_px", "y_px"]].values.tolist() == [
        [10, 5],
        [30, 6],
        [31, 5],
        [33, 5],
    ]


def test_a_recipe_survives_being_written_and_its_faults_are_named():
    text = '[periods.p]\nend_offset_ms = "{soa}"\n[time_courses.t]\nwindow_ms = [0, 9]'
    recipe = parse_settings(text, Analysis, "study.toml")
    assert parse_settings(settings_text(recipe), Analysis, "study.toml") == recipe
    faults = {
        '[periods.p]\nend_offset_ms = "soa"': "a trial variable as in",
        "[periods.Trial]\nend = 'x'": "rename yours",
        "[time_courses.t]\nwindow_ms = [9, 0]": "must end after",
        "[time_courses.t]\nlok = 'x'": "lock",
    }
    for text, message in faults.items():
        with pytest.raises(InputError, match=message):
            parse_settings(text, Analysis, "study.toml")

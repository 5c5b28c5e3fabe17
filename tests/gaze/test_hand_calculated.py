"""Gaze measures of inputs so plain that they can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eyespy.gaze.maps import Kernel
from eyespy.gaze.measures import measure
from eyespy.gaze.pupil import pupil_response
from eyespy.gaze.span import trial_spans

WHO = {"participant": "P01", "task": "verbal"}


def test_a_maps_peak_is_for_one_trial():
    fixations = pd.DataFrame(
        {"trial": [1, 1, 2], "x_px": 100, "y_px": 100, "duration_ms": [100, 200, 600]}
    )
    found = measure(fixations, Kernel((200, 200), 10))
    assert [found["count_peak"], found["duration_peak_ms"]] == pytest.approx([1.5, 450])


def test_spans_are_shares_of_the_stimulus_box():
    trials = pd.DataFrame(WHO | {"trial": [1], "stimulus_box_px": 1000})
    whole, early = (
        pd.DataFrame(WHO | {"trial": [1], "count_box_px": count, "duration_box_px": duration})
        for count, duration in ((800, 200), (100, 50))
    )
    found = trial_spans(trials, whole, early).iloc[0]
    spans = ["count_span", "duration_span", "span_ratio"]
    assert found[spans].tolist() == [0.8, 0.2, 0.25]
    assert found[[f"bv1_{name}" for name in spans]].tolist() == [0.1, 0.05, 0.5]


def test_pupil_change_is_a_percentage_of_the_persons_mean_baseline():
    trial, time_ms = np.repeat([1, 2], 25), np.tile(np.arange(-225.0, 1000, 50), 2)
    pupil = np.where(trial == 1, 800, 1200) + 50.0 * (time_ms > 0)
    still = dict.fromkeys(["x_px", "y_px"], 0.0)
    trace = pd.DataFrame(WHO | still | {"trial": trial, "time_ms": time_ms, "pupil": pupil})
    trials = pd.DataFrame(WHO | {"trial": [1, 2], "stimulus": "s", "condition": "A"}).assign(
        start_ms=0.0, end_ms=1000.0, onset_1_ms=[400.0, 500], onset_2_ms=np.nan, agree=None
    )
    light = pupil_response([trace], trials).light.query("time_ms > 0")
    assert light["change_pct"].tolist() == pytest.approx([5] * 20)


def test_the_pupils_interval_is_students_across_people():
    changes, time_ms = np.array([1.0, 4, 2, 6, 3]), np.arange(-225, 2000, 50)
    trials = pd.DataFrame({"participant": list("abcde"), "task": "verbal", "trial": 1})
    traces = [
        pd.DataFrame({"time_ms": time_ms, "pupil": 100 + change * (time_ms > 0)}).assign(**who)
        for change, who in zip(changes, trials.to_dict("records"), strict=True)
    ]
    tests = pupil_response(traces, trials.assign(onset_1_ms=800, onset_2_ms=np.nan)).tests
    expected = stats.ttest_1samp(changes, 0).confidence_interval()
    assert tests.loc[0, ["change_pct", "low", "high"]].tolist() == pytest.approx([3.2, *expected])

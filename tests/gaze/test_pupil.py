import numpy as np
import pandas as pd
import pytest

from eyespy.gaze.pupil import CHANGED, pupil_response
from eyespy.gaze.pupil_traces import pupil_traces
from eyespy.report.gaze_charts import pupil_figure
from eyespy.report.style import figure_bytes
from tests.gaze.oracle import pupil_study


def simulated(seed, *size, **planted):
    people = list(pupil_study(np.random.default_rng(seed), *size, **planted))
    return [pupil_traces(*person) for person in people], pd.concat(own for _, own in people)


def test_a_planted_dilation_shows_at_its_size_and_nothing_is_tested():
    without, response = (pupil_response(*simulated(1, 6, 12, dilation=d)) for d in (0, 0.04))
    found = response.tests.set_index("effect")["change_pct"] - without.tests["change_pct"].values
    # The mean of the planted Gaussian over the bins from 125 to 1,125 ms.
    planted_pct = np.mean(4 * np.exp(-0.5 * ((np.arange(125, 1125) - 600) / 400) ** 2))
    assert found["first answer"] == pytest.approx(planted_pct, abs=0.3)
    assert found[CHANGED] == pytest.approx(0, abs=0.5)
    assert not {"p", "p_corrected"} & set(response.tests)
    assert b"First answer" in figure_bytes(pupil_figure(response), "svg")


def test_black_ink_constricts_the_pupil_more_than_grey():
    light = pupil_response(*simulated(2, 4, 8)).light
    light = light.pivot(index="time_ms", columns="condition", values="change_pct")
    assert light.loc[525, "U-FG0"] < light.loc[525, "U-FG210"] - 5


def test_trials_left_out_are_counted_and_too_few_people_are_not_tested():
    traces, trials = simulated(3, 3, 6)
    trials.iloc[0, trials.columns.get_loc("onset_2_ms")] = np.nan
    traces[1] = traces[1].query("trial != 2 or time_ms > 0")
    traces[2].loc[traces[2]["trial"] == 3, "pupil"] /= 3
    response = pupil_response([*traces, traces[0][:0]], trials)
    assert response.left_out == {"an answer without an onset": 1, "no usable pupil baseline": 2}
    assert response.tests.empty
    assert "needs 4 people" in response.verdict
    assert figure_bytes(pupil_figure(response)).startswith(b"\x89PNG")


def test_blinks_and_spikes_leave_no_mark_on_a_trace():
    time_ms = np.arange(0, 3000, 2.0)
    samples = pd.DataFrame(
        {"time_ms": time_ms, "left_x_px": time_ms, "left_y_px": 5.0, "left_pupil": 1000.0}
    )
    samples.loc[(time_ms > 920) & (time_ms < 1180), "left_pupil"] = 990  # the lid, half closed
    samples.loc[(time_ms >= 1000) & (time_ms < 1100), "left_pupil"] = 0
    samples.loc[time_ms == 1600, "left_pupil"] = 1400
    samples.loc[(time_ms > 2000) & (time_ms < 2100), "left_pupil"] = 995
    blinks = pd.DataFrame({"eye": ["left", "right"], "start_ms": [2000, 0], "end_ms": [2100, 900]})
    trials = pd.DataFrame(
        {"participant": "P", "task": "verbal", "trial": [1], "eye": "left", "start_ms": 500}
    )
    trace = pupil_traces(samples, trials.assign(end_ms=2500), blinks).set_index("time_ms")
    assert (trace["pupil"] == 1000).all()
    assert (trace.index.min(), trace.index.max()) == (-475, 1975)
    assert trace.loc[25, "x_px"] == 524
    assert 525 not in trace.index

"""The rules that place a fixation and time an answer, on rows written by hand."""

import pandas as pd

from eyespy.sessions.answer_rows import answer_rows
from eyespy.sessions.exclusions import off_screen
from eyespy.sessions.gaze_rows import cut_gaze
from eyespy.sessions.shape import Session
from eyespy.sessions.trial_rows import trial_rows
from eyespy.study.geometry import Geometry
from eyespy.study.keys import SessionKey
from eyespy.study.settings.analysis import Analysis, Exclude
from tests.recordings import made


def one_trial(trial=None, **parts):
    trials = pd.DataFrame({"trial": [1], "stimulus": "a", "end_ms": 400} | (trial or {}))
    tables = {name: pd.DataFrame({"trial": [1]} | columns) for name, columns in parts.items()}
    return Session(SessionKey("P01", "naming"), Geometry((800, 600)), trials, **tables)


def test_each_edge_of_the_screen_is_where_its_size_says():
    on = pd.DataFrame({"x_px": [0, 799.9], "y_px": [0, 599.9]})
    off = pd.DataFrame({"x_px": [-0.1, 800, 5, 5, None], "y_px": [5, 5, -0.1, 600, 5]})
    assert not off_screen(on, (800, 600)).any()
    assert off_screen(off, (800, 600)).all()


def test_a_sound_card_that_runs_slow_stretches_the_times_in_its_file():
    session = one_trial(
        audio={"file": "a.wav", "start_ms": -200, "speed": 1.001},
        prompts={"prompt": 1, "opens_ms": 4500, "closes_ms": 5500},
    )
    heard = pd.DataFrame({"trial": [1], "prompt": 1, "answer": "4", "status": "accepted"}).assign(
        onset_ms=5000.0, offset_ms=6000.0, onset_doubtful=False, said="four"
    )
    answer = answer_rows(session, trial_rows(session, Exclude(), {}), heard, {}).iloc[0]
    assert answer[["onset_ms", "offset_ms", "response_ms"]].tolist() == [4805, 5806, 305]


def test_a_trial_counts_the_fixations_that_begin_in_it_and_on_the_screen(tmp_path):
    samples = [f"{time_ms}\t500.0\t400.0\t900.0\t..." for time_ms in range(1000, 1600, 2)]
    fixations = [
        f"EFIX L {start_ms}\t{start_ms + 98}\t100\t{x_px}\t400.0\t900"
        for start_ms, x_px in ((1050, 500), (1160, 500), (1270, 900), (1380, 500), (1500, 500))
    ]
    recording = made.read(tmp_path, made.block(1000, 1600, samples + fixations))
    session = one_trial({"recording": recording.name, "onset_tracker_ms": 1100, "clock_speed": 1})
    gaze = cut_gaze(session, recording, Analysis())
    assert gaze["fixations"]["trial_ms"].tolist() == [-50, 60, 170, 280]
    assert gaze["gaze_trials"]["n_fixations"].tolist() == [2]

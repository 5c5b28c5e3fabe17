"""The tables that follow from a session's shape, on sessions written by hand."""

import numpy as np
import pandas as pd
import pytest

from eyespy.sessions.answer_rows import answer_rows, by_stimulus
from eyespy.sessions.exclusions import counted
from eyespy.sessions.join import join_events, join_eye_events, join_fixations, join_trials
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.sessions.trial_rows import trial_rows, with_variables
from eyespy.study.geometry import Geometry
from eyespy.study.keys import SessionKey
from eyespy.study.settings.analysis import Analysis, Exclude

KEY = SessionKey("s1", "naming", "2")


@pytest.fixture
def session():
    """Trial 1 asks for three answers, trial 2 for one, and trial 3 for a key."""
    return Session(
        KEY,
        Geometry((800, 600)),
        trials=pd.DataFrame(
            {"trial": [1, 2, 3], "stimulus": list("abc"), "label": ["cat", "sofa|couch", "x"]}
        ).assign(end_ms=4000),
        variables=pd.DataFrame({"trial": [1, 2, 3], "soa": ["0", "150", "300"]}),
        events=pd.DataFrame({"trial": [2], "time_ms": [700], "kind": "message", "name": "CUE"}),
        audio=pd.DataFrame({"trial": [1, 2], "file": "a.wav", "start_ms": [-200, 50], "speed": 1}),
        prompts=pd.DataFrame(
            {
                "trial": [1, 1, 1, 2],
                "prompt": [1, 2, 3, 1],
                "opens_ms": [0, 1000, 2000, 100],
                "closes_ms": [900, 1900, 2900, 3000],
                "expect": ["cat", "dog", None, None],
            }
        ),
        presses=pd.DataFrame(
            {"trial": [3], "prompt": 1, "answered_by": "click", "answer": "y", "time_ms": 640}
        ),
    )


def analysed(session, **exclude):
    onsets_ms = np.array([700, 1500, 3200, 450.0])
    heard = session.prompts[["trial", "prompt"]].assign(
        answer=["cat", "cat", "cat", "couch"],
        said=None,
        onset_ms=onsets_ms,
        offset_ms=onsets_ms + 300,
        status="accepted",
        onset_doubtful=False,
    )
    rows = trial_rows(session, Exclude(**exclude), {})
    answers = answer_rows(session, rows, heard, {})
    trials = join_trials(session, rows, answers, pd.DataFrame())
    return with_variables(answers, session), with_variables(trials, session)


def eye_events(trials, starts_ms):
    return pd.DataFrame({"trial": trials, "trial_ms": starts_ms, "eye": "left"}).assign(
        start_ms=9000 + pd.col("trial_ms"), end_ms=9040 + pd.col("trial_ms"), duration_ms=41
    )


def test_any_number_of_answers_is_timed_from_the_onset_and_scored(session):
    answers, trials = analysed(session)
    assert answers["onset_ms"].tolist() == [500, 1300, 3000, 500, 640]
    assert answers["response_ms"].fillna(-1).tolist() == [500, 300, -1, 400, 640]
    assert answers["correct"].tolist() == [True, False, pd.NA, True, False]
    assert answers["label"].fillna("").tolist() == ["cat", "dog", "", "sofa|couch", "x"]
    assert answers["answered_by"].tolist() == ["voice"] * 4 + ["click"]
    assert trials["onset_3_ms"].fillna(-1).tolist() == [3000, -1, -1]
    assert list(answers)[-2:] == ["session", "soa"]
    assert answers["soa"].tolist() == ["0", "0", "0", "150", "300"]


def test_each_trial_has_the_phases_of_its_own_prompts(session):
    fixations = eye_events([1, 1, 1, 2, 2, 3], [100, 2000, 3400, 400, 900, 100])
    rows = join_fixations(session, analysed(session)[1], fixations.assign(x_px=1, y_px=1))
    assert rows["phase"].fillna("").tolist() == ["bV1", "bV3", "V3+", "bV1", "V1+", ""]
    assert rows["lapse_ms"].fillna(-1).tolist() == [-400, -1000, 400, -100, 400, -1]


def test_events_and_blinks_count_from_the_onset(session):
    answers, trials = analysed(session)
    events = join_events(session, trials, answers).loc[pd.col("trial") == 2]
    assert events[["time_ms", "event_kind", "event"]].to_numpy().tolist() == [
        [500, "voice", "answer 1"],
        [700, "message", "CUE"],
    ]
    blinks = join_eye_events(trials, eye_events([2], [-10]), "blinks")
    assert list(blinks)[:5] == ["participant", "session", "task", "trial", "stimulus"]
    assert blinks[["start_ms", "end_ms", "duration_ms"]].iloc[0].tolist() == [-10, 30, 41]


def test_a_listed_trial_is_that_of_one_session(session):
    listed = ["s1/naming/1", "S1/naming.2/2"]
    trials = analysed(session, trials=listed)[1]
    assert trials["excluded"].notna().tolist() == [False, True, False]


def test_a_repeated_stimulus_does_not_multiply_rows(session):
    answers = analysed(session)[0].assign(stimulus="a", label="cat")
    table = by_stimulus(answers)
    assert table[["answer_1", "keyed"]].fillna("").to_numpy().tolist() == [
        ["cat", "y"],
        ["couch", ""],
    ]


def test_tasks_that_share_no_stimulus_miss_no_pairs(session):
    answers = analysed(session)[0]
    assert by_stimulus(answers.assign(stimulus="a", label="cat"))["missing"].notna().any()
    apart = answers.assign(stimulus=answers["answered_by"], label="cat")
    assert by_stimulus(apart)["missing"].isna().all()


def test_a_reason_keeps_its_code_whatever_its_limit():
    rows = pd.DataFrame([KEY] * 3)
    reasons = pd.Series(["over 20% of gaze lost", None, "over 20% of gaze lost"])
    counts = counted(rows, "trials' gaze", reasons, Analysis(max_gaze_loss=0.2))
    assert counts[["n", "code", "session"]].iloc[0].tolist() == [2, Reason.GAZE_LOST.code, "2"]

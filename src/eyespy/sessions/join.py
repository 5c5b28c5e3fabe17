"""One session's trials, answers and gaze, joined by trial number."""

from collections.abc import Sequence

import pandas as pd

from eyespy.common.schemas import FIXATIONS, OF_TRIAL, SPOKEN, TRIALS, conform
from eyespy.sessions.answer_rows import by_trial
from eyespy.sessions.exclusions import PRACTICE, why_excluded
from eyespy.sessions.phases import add_phases

_ANSWER_TIMES = ["onset_1_ms", "offset_1_ms", "onset_2_ms", "offset_2_ms"]


def join_trials(
    trials: pd.DataFrame, answers: pd.DataFrame | None, gaze: pd.DataFrame | None
) -> pd.DataFrame:
    """Return trials.csv's rows. ``answers`` and ``gaze`` are None where the task has none."""
    if answers is not None:
        trials = trials.merge(by_trial(answers), "left", on="trial")
    if gaze is not None and len(gaze):
        trials = trials.merge(gaze, "left", on="trial", suffixes=("_told", ""))
        trials["drift_deg"] = trials["drift_deg"].fillna(trials.pop("drift_deg_told"))
    trials = conform(trials, TRIALS)
    if gaze is not None:
        trials.loc[trials["recording"].isna(), "gaze_excluded"] = "no recording holds the trial"
    return trials


def join_fixations(
    trials: pd.DataFrame, fixations: pd.DataFrame, closes_ms: Sequence[float]
) -> pd.DataFrame:
    """Return fixations.csv's rows. ``closes_ms`` ends each answer window, if the task has any."""
    listed = trials["excluded"].mask(trials["excluded"] == PRACTICE)
    of_trials = trials[[*OF_TRIAL, *SPOKEN, *_ANSWER_TIMES]].assign(
        trial_excluded=listed.fillna(trials["gaze_excluded"])
    )
    rows = fixations.merge(of_trials, on="trial")
    rows["excluded"] = why_excluded(rows)
    if closes_ms:
        rows = add_phases(rows, closes_ms).round({"lapse_ms": 2})
    return conform(rows.filter(FIXATIONS), FIXATIONS)

"""Each person's accuracy, speed and response rate, and the response rate of each condition."""

from collections.abc import Sequence

import pandas as pd

from eyespy.answers.intervals import percent_interval


def by_participant(trials: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Return one row a person, session, task and value of ``by``, from their first answers.

    ``trials`` has correct_1, status_1, gaze_loss and time_ms. An empty answer is wrong, and a
    doubtful one is neither right nor wrong.
    """
    rows = trials.assign(
        right=100 * trials["correct_1"].astype("Float64").astype(float),
        given=100 * _answered(trials),
        lost=100 * trials["gaze_loss"],
    )
    return rows.groupby(["participant", "session", "task", *by], dropna=False, as_index=False).agg(
        n_trials=("trial", "size"),
        percent_correct=("right", "mean"),
        n_timed=("time_ms", "count"),
        time_ms=("time_ms", "mean"),
        percent_answered=("given", "mean"),
        percent_gaze_lost=("lost", "mean"),
    )


def _answered(trials: pd.DataFrame) -> pd.Series:
    """A reviewer who heard nothing leaves no onset. A doubtful silence is not known."""
    unknown = trials["status_1"].isna() | (
        (trials["status_1"] == "doubtful") & trials["onset_1_ms"].isna()
    )
    return (trials["onset_1_ms"].notna() | trials["answer_1"].notna()).astype(float).mask(unknown)


def response_rates(answers: pd.DataFrame) -> pd.DataFrame:
    """Return the share of prompts that were answered inside their window, by condition."""
    known = answers[(answers["status"] != "doubtful") | answers["onset_ms"].notna()]
    on_time = known["onset_ms"].notna() & ~known["late"].fillna(False)
    return percent_interval(known.assign(on_time=on_time), ["condition", "prompt"], "on_time")

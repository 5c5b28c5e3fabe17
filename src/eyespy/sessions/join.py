"""One session's trials, answers and gaze, joined by trial number."""

import pandas as pd

from eyespy.common.schemas import conform
from eyespy.recordings.model import EVENT_COLUMNS
from eyespy.sessions.answer_rows import by_trial
from eyespy.sessions.columns import (
    EVENT_NAMES,
    FIXATIONS,
    OF_TRIAL,
    SPOKEN,
    TRIAL_HEAD,
    TRIAL_TAIL,
    TRIALS,
)
from eyespy.sessions.exclusions import why_excluded
from eyespy.sessions.phases import add_phases
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session

_FOR_PLACING = ["recording", "onset_tracker_ms", "clock_speed", "baseline_ms", "session"]


def join_trials(
    session: Session, trials: pd.DataFrame, answers: pd.DataFrame, gaze: pd.DataFrame
) -> pd.DataFrame:
    """Return trials.csv's rows. ``gaze`` has a row for each trial that a recording holds."""
    trials = trials.drop(columns=_FOR_PLACING).rename(columns={"end_ms": "shown_ms"})
    if len(answers):
        trials = trials.merge(by_trial(answers), "left", on="trial")
    if len(gaze):
        trials = trials.merge(gaze, "left", on="trial", suffixes=("_told", ""))
        trials["drift_deg"] = trials["drift_deg"].fillna(trials.pop("drift_deg_told"))
    trials = conform(trials, TRIALS)
    if session.has_gaze:
        trials.loc[trials["recording"].isna(), "gaze_excluded"] = Reason.NO_RECORDING.value
    return trials


def _with_trial(events: pd.DataFrame, trials: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Give each eye event those ``columns`` of its trial, and the reason that it is left out."""
    listed = trials["excluded"].mask(trials["excluded"] == Reason.PRACTICE.value)
    of_trials = trials[columns].assign(trial_excluded=listed.fillna(trials["gaze_excluded"]))
    rows = events.merge(of_trials, on="trial")
    return rows.assign(excluded=why_excluded(rows))


def join_fixations(session: Session, trials: pd.DataFrame, fixations: pd.DataFrame) -> pd.DataFrame:
    """Return fixations.csv's rows, with phases in those trials that ask for speech."""
    answered = list(trials.filter(regex=r"^(answer|status|correct)_\d+$"))
    times = list(trials.filter(regex=r"^(onset|offset)_\d+_ms$"))
    rows = _with_trial(fixations, trials, [*dict.fromkeys([*OF_TRIAL, *SPOKEN, *answered]), *times])
    closes_ms = session.prompts.pivot(index="trial", columns="prompt", values="closes_ms")
    n_prompts = rows["trial"].map(closes_ms.count(axis=1))
    phases = [
        add_phases(alike, [alike["trial"].map(closes_ms[n]) for n in closes_ms.columns[:count]])
        for count, alike in rows.groupby(n_prompts.astype("Int64"))
    ]
    if phases:
        rows = rows.join(pd.concat(phases)[["phase", "lapse_ms"]].round(2))
    return conform(rows.filter([*dict.fromkeys([*FIXATIONS, *answered])]), FIXATIONS)


def join_eye_events(trials: pd.DataFrame, events: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the rows of saccades.csv or blinks.csv, as ``name`` says."""
    rows = _with_trial(events, trials, [*TRIAL_HEAD, *TRIAL_TAIL])
    end_ms = (rows["trial_ms"] + rows["end_ms"] - rows["start_ms"]).round(2)
    rows = rows.assign(start_ms=rows["trial_ms"], end_ms=end_ms)
    return rows[[*TRIAL_HEAD, *EVENT_COLUMNS[name], *TRIAL_TAIL]]


def join_events(session: Session, trials: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Return events.csv's rows: the session's own events, and the start of each answer."""
    given = answers.dropna(subset="onset_ms")
    of_answers = given[["trial"]].assign(
        time_ms=given["onset_ms"],
        kind=given["answered_by"],
        name="answer " + given["prompt"].astype("str"),
    )
    events = pd.concat([session.events.round({"time_ms": 2}), of_answers]).rename(
        columns=EVENT_NAMES
    )
    return in_trials(events.sort_values(["trial", "time_ms"], kind="stable"), trials)


def in_trials(rows: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Put what results say of each row's trial before and after the row's own columns."""
    own = [name for name in rows if name != "trial"]
    joined = rows.merge(trials[[*TRIAL_HEAD, *TRIAL_TAIL]], on="trial")
    return joined[[*TRIAL_HEAD, *own, *TRIAL_TAIL]]

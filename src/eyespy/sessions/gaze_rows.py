"""A session's gaze, cut into trials on the tracker's clock. None of it depends on the answers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from eyespy.common import runs
from eyespy.recordings.model import EVENT_COLUMNS, Recording
from eyespy.recordings.precision import IN_FIXATIONS
from eyespy.recordings.quality import measure_quality
from eyespy.recordings.trials import in_trials, trial_at
from eyespy.sessions.edited import as_moved, with_moves
from eyespy.sessions.exclusions import choose_eyes, first_reason, off_screen
from eyespy.sessions.reasons import Reason, sentences
from eyespy.sessions.shape import Session
from eyespy.study.settings.analysis import Analysis

_MOST_BEFORE_ONSET_MS = 5000
_STEP_WITHOUT_SAMPLES_MS = 2


def cut_gaze(session: Session, recording: Recording, analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Return the gaze of the trials that one recording holds; nothing if it holds none.

    ``gaze_trials`` has one row a trial, and ``quality`` one a trial and eye. ``fixations``,
    ``saccades`` and ``blinks`` have the events of both eyes that overlap a trial.
    """
    held = session.trials[session.trials["recording"] == recording.name]
    if held.empty:
        return {}
    held = held.sort_values("onset_tracker_ms", kind="stable", ignore_index=True)
    trials = _spans(held, session.audio)
    quality = _quality(session, recording, trials)
    chosen = choose_eyes(quality, ["trial"], analysis.eye, analysis.max_gaze_loss)
    trials = trials.merge(
        chosen[["trial", "eye", "data_loss"]].rename(columns={"data_loss": "gaze_loss"}), how="left"
    )
    limit_deg = analysis.max_validation_deg
    validation_deg = trials[["trial"]].merge(chosen, "left")["validation_mean_deg"]
    drift_deg = held["drift_deg"]
    if drift_deg.isna().any():  # not every Host tells it over the link
        drift_deg = drift_deg.fillna(_recorded_drift_deg(recording.drift_checks, trials))
    trials["drift_deg"] = drift_deg
    wording = sentences(analysis)
    trials["gaze_excluded"] = first_reason(
        {
            wording[Reason.NO_EYE]: trials["eye"].isna(),
            wording[Reason.GAZE_LOST]: trials["gaze_loss"] > analysis.max_gaze_loss,
            wording[Reason.DRIFT]: drift_deg >= analysis.max_drift_deg,
            wording[Reason.VALIDATION]: validation_deg > (limit_deg or np.inf),
            wording[Reason.NO_VALIDATION]: validation_deg.isna() & (limit_deg is not None),
        }
    )
    events = {name: _in_trials(getattr(recording, name), trials) for name in EVENT_COLUMNS}
    fixations = events["fixations"] = with_moves(events["fixations"], session)
    fixations["off_screen"] = off_screen(as_moved(fixations), session.geometry.screen_px)
    flagged = fixations[["other_eye", "before_stimulus", "off_screen"]].any(axis=1)
    counts = fixations.loc[~flagged, "trial"].value_counts()
    trials["n_fixations"] = counts.reindex(trials["trial"], fill_value=0).to_numpy()
    return events | {
        "gaze_trials": trials,
        "quality": quality.drop(columns=list(IN_FIXATIONS))
        .assign(chosen=quality.index.isin(chosen.index))
        .join(quality[list(IN_FIXATIONS)]),
        "recordings": _describe(session, recording),
    }


def trial_fixations(recording: Recording, trials: pd.DataFrame) -> pd.DataFrame:
    """Return the fixations of each trial's eye that overlap it, so one may be in two trials.

    ``trials`` is ``gaze_trials``.
    """
    parts = [recording.fixations[:0].assign(trial=0, trial_ms=0.0)]
    for eye, own in trials.groupby("eye"):
        seen = recording.fixations[recording.fixations["eye"] == eye]
        first = seen["end_ms"].cummax().to_numpy().searchsorted(own["start_ms"].to_numpy())
        at, rows = _ranges(first, seen["start_ms"].to_numpy().searchsorted(own["end_ms"]))
        trial_ms = (seen["start_ms"].to_numpy()[rows] - own["start_ms"].to_numpy()[at]).round(2)
        parts.append(seen.iloc[rows].assign(trial=own["trial"].to_numpy()[at], trial_ms=trial_ms))
    return pd.concat(parts, ignore_index=True).astype({"trial": "Int64"})


def trial_samples(
    session: Session, recording: Recording, trials: pd.DataFrame, pupils: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Return the samples of each trial's eye, with the gaze that was recorded before its onset.

    ``pupils`` gives each eye's size in every sample, if it is wanted. A recording that has only
    events gets samples at its fixations' places.
    """
    lead_ms = trials["trial"].map(session.trials.set_index("trial")["baseline_ms"])
    trials = trials.assign(
        first_ms=trials["start_ms"] - lead_ms.fillna(0).clip(0, _MOST_BEFORE_ONSET_MS)
    )
    parts = []
    for eye, own in trials.groupby("eye"):
        samples = recording.samples
        if samples.empty:
            samples = _samples_from_fixations(recording.fixations, str(eye), own)
        time_ms = samples["time_ms"].to_numpy()
        at, rows = _ranges(*(time_ms.searchsorted(own[edge]) for edge in ("first_ms", "end_ms")))
        columns = {"trial_ms": time_ms[rows] - own["start_ms"].to_numpy()[at]}
        columns |= {name: samples[f"{eye}_{name}"].to_numpy()[rows] for name in ("x_px", "y_px")}
        if len(recording.samples):
            columns["recorded_pupil"] = samples[f"{eye}_pupil"].to_numpy()[rows]
        if eye in pupils and len(recording.samples):
            columns["pupil"] = pupils[str(eye)][rows]
        part = pd.DataFrame(columns, dtype=np.float32)
        parts.append(part.assign(trial=own["trial"].to_numpy(np.int32)[at]))
    nothing = pd.DataFrame(columns=["trial_ms", "x_px", "y_px", "trial"], dtype=np.float32)
    return pd.concat(parts or [nothing], ignore_index=True)


def _samples_from_fixations(
    fixations: pd.DataFrame, eye: str, trials: pd.DataFrame
) -> pd.DataFrame:
    edges_ms = trials[["first_ms", "end_ms"]].to_numpy(float)
    steps = _ranges(*np.ceil(edges_ms.T / _STEP_WITHOUT_SAMPLES_MS).astype(int))[1]
    samples = pd.DataFrame({"time_ms": np.unique(steps) * float(_STEP_WITHOUT_SAMPLES_MS)})
    own = fixations[fixations["eye"] == eye].sort_values("start_ms")
    last = pd.merge_asof(samples, own, left_on="time_ms", right_on="start_ms")
    during = last["time_ms"] < last["start_ms"] + last["duration_ms"]
    return samples.join(last.loc[during, ["x_px", "y_px"]].add_prefix(f"{eye}_"))


def _ranges(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for every number in each of these ranges, which range it is in and the number."""
    counts = (stop - first).clip(0)
    return np.arange(len(first)).repeat(counts), runs.spans(first, counts)


def _spans(trials: pd.DataFrame, audio: pd.DataFrame) -> pd.DataFrame:
    """Return when each trial and its sound file began and ended, on the tracker's clock."""
    sound = trials[["trial"]].merge(audio, "left")
    since_onset_ms = {
        "start_ms": 0,
        "end_ms": trials["end_ms"],
        "audio_start_ms": sound["start_ms"],
        "audio_end_ms": sound["end_ms"],
    }
    return trials[["trial", "recording"]].assign(
        **{
            name: (trials["onset_tracker_ms"] + trials["clock_speed"] * time_ms).round(2)
            for name, time_ms in since_onset_ms.items()
        }
    )


def _quality(session: Session, recording: Recording, trials: pd.DataFrame) -> pd.DataFrame:
    """A trial may outlast its recording, and that is no loss. An eye with no gaze at all is."""
    spans = trials[["trial", "recording", "start_ms", "end_ms"]]
    first, last = (trial_at(recording.blocks, trials[edge]) for edge in ("start_ms", "end_ms"))
    paused = bool(((first < 0) | (first != last)).any())
    quality = measure_quality(recording, spans, session.geometry.screen, recorded_only=paused)
    fixated = in_trials(recording.fixations, trials, [])[["trial", "eye"]].dropna()
    unseen = ~pd.MultiIndex.from_frame(quality[["trial", "eye"]]).isin(
        set(fixated.itertuples(False, None))
    )
    quality.loc[unseen & quality["data_loss"].isna(), ["data_loss", "effective_rate_hz"]] = 1, 0
    return quality


def _recorded_drift_deg(checks: pd.DataFrame, trials: pd.DataFrame) -> pd.Series:
    """Return the worse eye's error at the last drift check since the trial before."""
    at = np.searchsorted(trials["start_ms"], checks["time_ms"])
    between = checks["time_ms"].to_numpy() > np.append(-np.inf, trials["end_ms"])[at]
    last = checks.assign(at=at)[between].drop_duplicates(["at", "eye"], keep="last")
    return last.groupby("at")["error_deg"].max()


def _in_trials(events: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Return the eye events that overlap a trial, each placed in the first that it does."""
    at = np.searchsorted(trials["end_ms"], events["start_ms"], side="right")
    inside = events["end_ms"].to_numpy() >= np.append(trials["start_ms"], np.inf)[at]
    events = events[inside].reset_index(drop=True)
    of_trial = trials.iloc[at[inside]].reset_index(drop=True)
    trial_ms = (events["start_ms"] - of_trial["start_ms"]).round(2)
    return events.assign(
        trial=of_trial["trial"],
        recording=of_trial["recording"],
        trial_ms=trial_ms,
        audio_ms=(events["start_ms"] - of_trial["audio_start_ms"]).round(2),
        before_stimulus=trial_ms < 0,
        other_eye=events["eye"] != of_trial["eye"],
    )


def _describe(session: Session, recording: Recording) -> pd.DataFrame:
    """Return one row: the tracker's settings as the file states them, and the reader's facts."""
    block = recording.blocks.tail(1).reset_index(drop=True).reindex([0])
    row = {
        "part": 1,
        "recording": recording.name,
        "tracker": recording.tracker or "",
        "host_version": recording.host_version or "",
        **{name: block[name] for name in ("eyes", "rate_hz", "tracking", "pupil_measure")},
        "clock_scatter_ms": np.nan,
    }
    return pd.DataFrame(row | dict(session.recording_facts.get(recording.name, {})))

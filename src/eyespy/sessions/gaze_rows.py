"""A session's gaze, cut into trials on the tracker's clock. None of it depends on the answers."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from eyespy.recordings.model import Recording
from eyespy.recordings.quality import measure_quality
from eyespy.sessions.exclusions import choose_eyes, first_reason, off_screen
from eyespy.sessions.parts import Part, holds
from eyespy.study.clock_fit import ClockFit
from eyespy.study.records import TrialEnd
from eyespy.study.session import SessionRecord
from eyespy.study.settings.analysis import Analysis


@dataclass(frozen=True)
class PartGaze:
    """``trials`` has one row a trial that the recording holds, ``quality`` one a trial and eye.

    ``fixations`` has those of both eyes that overlap a stimulus.
    """

    trials: pd.DataFrame
    quality: pd.DataFrame
    fixations: pd.DataFrame


def cut_gaze(session: SessionRecord, part: Part, analysis: Analysis) -> PartGaze | None:
    """Return the part's gaze, or None if no recording holds any of its trials."""
    recording, clock = part.recording, part.clock
    if recording is None or clock is None:
        return None
    held = list(compress(part.trials, holds(recording, clock, part.trials)))
    trials = _spans(session, held, clock).assign(recording=recording.name)
    screen = session.rig.screen
    quality = measure_quality(
        recording, trials[["trial", "recording", "start_ms", "end_ms"]], screen
    )
    chosen = choose_eyes(quality, ["trial"], analysis.eye, analysis.max_gaze_loss)
    trials = trials.merge(
        chosen[["trial", "eye", "data_loss"]].rename(columns={"data_loss": "gaze_loss"}), how="left"
    )
    drift_deg = pd.Series([trial.drift_deg for trial in held], dtype=float)
    if drift_deg.isna().any():  # not every Host tells it over the link
        drift_deg = drift_deg.fillna(_recorded_drift_deg(recording.drift_checks, trials))
    trials["drift_deg"] = drift_deg
    trials["gaze_excluded"] = first_reason(
        {
            "the eye was not recorded": trials["eye"].isna(),
            f"over {analysis.max_gaze_loss:.0%} of gaze lost": trials["gaze_loss"]
            > analysis.max_gaze_loss,
            f"drift of {analysis.max_drift_deg:g} degrees or more": drift_deg
            >= analysis.max_drift_deg,
        }
    )
    fixations = _in_trials(recording, trials)
    fixations["off_screen"] = off_screen(fixations, (screen.width_px, screen.height_px))
    flagged = fixations[["other_eye", "before_stimulus", "off_screen"]].any(axis=1)
    counts = fixations.loc[~flagged, "trial"].value_counts()
    trials["n_fixations"] = counts.reindex(trials["trial"], fill_value=0).to_numpy()
    return PartGaze(trials, quality.assign(chosen=quality.index.isin(chosen.index)), fixations)


def _spans(session: SessionRecord, trials: list[TrialEnd], clock: ClockFit) -> pd.DataFrame:
    verbal = session.settings.verbal
    local_ms = pd.DataFrame(
        [(t.onset_local_ms, t.offset_local_ms, t.audio_start_local_ms) for t in trials],
        columns=["start_ms", "end_ms", "audio_start_ms"],
        dtype=float,
    )
    local_ms["audio_end_ms"] = (
        local_ms["audio_start_ms"] + verbal.duration_ms + verbal.audio_tail_ms
    )
    spans = local_ms.apply(lambda column: clock.to_tracker(column.to_numpy())).round(2)
    return spans.assign(trial=[trial.trial for trial in trials])


def _recorded_drift_deg(checks: pd.DataFrame, trials: pd.DataFrame) -> pd.Series:
    """Return the worse eye's error at the last drift check since the trial before."""
    at = np.searchsorted(trials["start_ms"], checks["time_ms"])
    between = checks["time_ms"].to_numpy() > np.append(-np.inf, trials["end_ms"])[at]
    last = checks.assign(at=at)[between].drop_duplicates(["at", "eye"], keep="last")
    return last.groupby("at")["error_deg"].max()


def _in_trials(recording: Recording, trials: pd.DataFrame) -> pd.DataFrame:
    """Return the fixations that overlap a stimulus, placed in their trials."""
    fixations = recording.fixations
    at = np.searchsorted(trials["end_ms"], fixations["start_ms"], side="right")
    inside = fixations["end_ms"].to_numpy() >= np.append(trials["start_ms"], np.inf)[at]
    fixations = fixations[inside].reset_index(drop=True)
    of_trial = trials.iloc[at[inside]].reset_index(drop=True)
    trial_ms = (fixations["start_ms"] - of_trial["start_ms"]).round(2)
    return fixations.assign(
        trial=of_trial["trial"],
        recording=recording.name,
        trial_ms=trial_ms,
        audio_ms=(fixations["start_ms"] - of_trial["audio_start_ms"]).round(2),
        before_stimulus=trial_ms < 0,
        other_eye=fixations["eye"] != of_trial["eye"],
    )

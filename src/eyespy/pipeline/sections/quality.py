"""The quality of the gaze data, for each trial and across people."""

from functools import partial

import pandas as pd

from eyespy.pipeline.study_data import StudyData
from eyespy.report.people_charts import people_figure
from eyespy.report.section import Section
from eyespy.sessions.trial_key import TRIAL
from eyespy.study.keys import SessionKey

PLACE = 50
TITLE = "Sessions and quality"

_GOOD_DEG = 1.0
"""The mean error up to which an EyeLink calls a validation good."""
_PANELS = {
    "validation_mean_deg": "Validation error (°)",
    "fixation_rms_s2s_deg": "Noise: RMS-S2S (°)",
    "lost_percent": "Gaze lost (%)",
}


def applies(study: StudyData) -> bool:
    return bool(study.trials["recording"].notna().any())


def build(study: StudyData) -> Section:
    quality, trials = study.sessions.gaze_table("quality"), study.used_trials
    used = quality[quality["chosen"]].merge(trials[TRIAL])
    used = used.assign(lost_percent=100 * used["data_loss"])
    panels = {name: label for name, label in _PANELS.items() if used[name].notna().any()}
    tracked = trials[trials["recording"].notna() | trials["gaze_excluded"].notna()]
    discarded = tracked["gaze_excluded"].notna()
    recordings = study.sessions.gaze_table("recordings")
    errors = used.groupby("participant")["validation_mean_deg"].mean()
    values = {
        "eyes": used["eye"].value_counts().to_dict(),
        "mean": used[["validation_mean_deg", "data_loss", "effective_rate_hz"]].mean().to_dict(),
        "median": used[["fixation_rms_s2s_deg", "fixation_std_deg"]].median().to_dict(),
        "n_validated": used["validation_mean_deg"].count(),
        "n_unvalidated": used["validation_mean_deg"].isna().sum(),
        "inaccurate": errors.index[errors > _GOOD_DEG].tolist(),
        "good_deg": _GOOD_DEG,
        "unvalidated": _unvalidated(used),
        "n_discarded": discarded.sum(),
        "whole_loss": tracked["gaze_loss"].mask(discarded, 1).mean(),
        "limits": study.settings.analysis,
        "own_audio": study.rig is not None and len(study.spoken) > 0,
        "clock_scatter_ms": _median(recordings, "clock_scatter_ms"),
        "loop_delay_ms": _median(study.session_facts, "loop_delay_ms"),
    }
    figure = partial(people_figure, used[["participant", *panels]], panels)
    return Section({"quality": quality}, {"quality": figure} if panels else {}, values)


def _unvalidated(used: pd.DataFrame) -> dict[str, str]:
    """Return each session's trials that no validation covers, such as "4-9, 12"."""
    found = {}
    for key, trials in used[used["validation_mean_deg"].isna()].groupby(list(SessionKey._fields)):
        numbers = trials["trial"].sort_values()
        runs = numbers.groupby(numbers.diff().ne(1).fillna(True).cumsum()).agg(["min", "max"])
        found[SessionKey(*map(str, key)).path] = ", ".join(
            f"{first}-{last}" if last > first else f"{first}" for first, last in runs.to_numpy()
        )
    return found


def _median(table: pd.DataFrame, column: str) -> float:
    return float(table.reindex(columns=[column])[column].astype(float).median())

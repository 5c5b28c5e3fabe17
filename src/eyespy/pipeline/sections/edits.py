"""What people decided about trials in the explorer, listed and counted."""

import pandas as pd

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.trial_key import TRIAL

PLACE = 53.5
TITLE = "Sessions and quality"


def applies(study: StudyData) -> bool:
    return any(steps.edits or steps.n_stale_edits for steps in study.sessions.sessions)


def build(study: StudyData) -> Section:
    edits = study.sessions.edits
    counts = edits.drop_duplicates([*TRIAL, "kind"])["kind"].value_counts()
    stale = [
        f"{steps.header.key}: {steps.n_stale_edits} of the decisions in review/ were about an "
        "earlier session, and are unused."
        for steps in study.sessions.sessions
        if steps.n_stale_edits
    ]
    return Section(
        tables={"decisions": edits},
        values={f"n_{kind}": counts.get(kind, 0) for kind in ("exclude", "shift", "line", "area")},
        warnings=stale + _uneven_areas(edits, study.gaze_trials),
    )


def _uneven_areas(edits: pd.DataFrame, trials: pd.DataFrame) -> list[str]:
    """An area that only some trials of a stimulus have is easily pooled by mistake."""
    edited = edits.loc[edits["kind"] == "area", TRIAL].merge(trials)
    alike = trials.merge(edited[["task", "stimulus"]].dropna().drop_duplicates())
    if not (n := len(alike) - len(edited.dropna(subset="stimulus").drop_duplicates(TRIAL))):
        return []
    return [f"Areas were edited in only some trials of their stimuli; {n} others are unedited."]

"""recordings.csv, and what the methods say of the screen and the tracker."""

import pandas as pd

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section

PLACE = 2
TITLE = ""

_WORDS = {
    "tracking": {"CR": "pupil and corneal reflection", "P": "pupil only"},
    "eyes": {"both": "both eyes", "left": "the left eye", "right": "the right eye"},
}
_OF_TRACKER = ("tracker", "host_version", "tracking", "eyes", "rate_hz", "pupil_measure")


def applies(study: StudyData) -> bool:
    return True


def build(study: StudyData) -> Section:
    recordings = study.sessions.gaze_table("recordings")
    worded = recordings.reindex(columns=_OF_TRACKER).replace(_WORDS)
    frames_ms = study.session_facts.reindex(columns=["frame_ms"])["frame_ms"]
    # The virtual screen skips refreshes to save time, and its rate measures nothing.
    is_simulated = study.sessions.roll.kind == "simulated"
    values = {
        "rig": study.rig,
        "measured_hz": None if is_simulated else 1000 / frames_ms.astype(float).median(),
        "screen_px": study.kernel.screen_px,
        "tracker": {name: _distinct(worded[name]) for name in _OF_TRACKER if len(worded)},
        "software": _distinct(study.session_facts.get("software", pd.Series())),
    }
    return Section(tables={"recordings": recordings} if len(recordings) else {}, values=values)


def _distinct(column: pd.Series) -> list[object]:
    return [value for value in column.dropna().unique() if value]

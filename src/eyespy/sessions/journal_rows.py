"""A session's trials as a table, from its journal alone."""

import math

import pandas as pd

from eyespy.common.files import folded
from eyespy.common.schemas import OF_TRIAL, conform
from eyespy.sessions.exclusions import LISTED, PRACTICE
from eyespy.sessions.labels import Labels
from eyespy.study.records import TrialEnd
from eyespy.study.session import SessionRecord
from eyespy.study.settings.analysis import Exclude


def journal_rows(session: SessionRecord, exclude: Exclude, corrected: Labels) -> pd.DataFrame:
    """Return one row a finished trial: what was shown, and why it is left out if it is."""
    start = session.start
    smoothed = {condition.name: condition.smoothed for condition in session.settings.conditions}
    planned = {item.image: item for item in start.order}
    listed = set(map(folded, exclude.trials))

    def excluded(trial: TrialEnd) -> str | None:
        name = folded(f"{start.participant}/{start.task}/{trial.trial}")
        if name in listed or folded(trial.stimulus) in map(folded, exclude.stimuli):
            return LISTED
        return PRACTICE if trial.block == "practice" else None

    rows = [
        {
            **trial.model_dump(include={*OF_TRIAL, "list_index", "drift_deg"}),
            **dict(
                zip(("label", "stimulus_type"), corrected.get(trial.stimulus, ()), strict=False)
            ),
            "participant": start.participant,
            "task": start.task,
            "smoothed": smoothed.get(trial.condition or ""),
            "excluded": excluded(trial),
            "shown_ms": trial.offset_local_ms - trial.onset_local_ms,
            "dropped_frames": trial.dropped_frames,
            "audio_overruns": trial.audio_overruns,
            "source": planned[trial.image].source,
            "stimulus_box_px": math.prod((planned[trial.image].box_px or [math.nan])[-2:]) * 1.0,
            "image": f"data/{start.participant}/{start.task}/{trial.image}",
        }
        for trial in session.trials
    ]
    return conform(pd.DataFrame(rows).astype({"drift_deg": float, "source": "str"}), OF_TRIAL)

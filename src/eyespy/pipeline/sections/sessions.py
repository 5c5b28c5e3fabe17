"""sessions.csv: each session's rating, quality and timing."""

from typing import Any

import pandas as pd

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.columns import SESSION
from eyespy.sessions.trial_key import TRIAL
from eyespy.study.judgements import read_rating
from eyespy.study.keys import FIRST_SESSION, SessionKey
from eyespy.study.timeline import PRACTICE

PLACE = 52
TITLE = "Sessions and quality"

_OF_QUALITY = ["data_loss", "validation_mean_deg", "window_rms_s2s_deg", "window_std_deg"]
_NOISE = "fixation_rms_s2s_deg"
_OF_JOURNAL = ["condition", "dropped_frames", "audio_overruns", "worst_onset_error_ms"]


def applies(study: StudyData) -> bool:
    return True


def build(study: StudyData) -> Section:
    table = study.session_facts.merge(_mean_quality(study), "left", on=SESSION)
    keys = table[list(SessionKey._fields)].to_numpy()
    ratings = [read_rating(study.sessions.study, SessionKey(*key)) for key in keys]
    for name in table.columns.intersection(["session", "trial_list", "script", "frame_ms", _NOISE]):
        table[name] = table.pop(name)
    table.insert(5, "rating", [rating.grade if rating else "unrated" for rating in ratings])

    shown = table.reindex(columns=[*SESSION, "rating", *_OF_JOURNAL, *_OF_QUALITY, _NOISE])
    tests = study.trials[study.trials["block"] != PRACTICE].groupby(SESSION).size()
    shown = shown.join(tests.rename("n_test_trials"), on=SESSION).fillna({"n_test_trials": 0})
    shown["notes"] = [_notes(row) for row in table.to_dict("records")]
    has = {name: bool(shown[name].replace("", None).notna().any()) for name in shown}
    has["session"] = bool((table["session"] != FIRST_SESSION).any())
    has["audio_overruns"] &= len(study.spoken) > 0
    values = {
        "shown": shown,
        "has": has,
        "n_unrated": ratings.count(None),
        "total": shown[["dropped_frames", "audio_overruns"]].sum().to_dict(),
        "simulated": study.sessions.roll.kind == "simulated",
    }
    return Section(tables={"sessions": table}, values=values)


def _mean_quality(study: StudyData) -> pd.DataFrame:
    quality, trials = study.sessions.gaze_table("quality"), study.trials
    if quality.empty:
        return trials[SESSION][:0].reindex(columns=[*SESSION, *_OF_QUALITY, _NOISE])
    tests = quality[quality["chosen"]].merge(trials.loc[trials["block"] != PRACTICE, TRIAL])
    return tests.groupby(SESSION)[[*_OF_QUALITY, _NOISE]].mean().reset_index()


def _notes(session: dict[Any, Any]) -> str:
    known = {name: value for name, value in session.items() if pd.notna(value)}
    notes = []
    if not known.get("finished", True):
        notes.append("unfinished")
    if known.get("n_parts", 1) > 1:
        notes.append(f"in {known['n_parts']:.0f} parts")
    if known.get("n_shown_again"):
        notes.append(f"{known['n_shown_again']:.0f} shown again")
    return "; ".join(filter(None, [*notes, known.get("overrides")]))

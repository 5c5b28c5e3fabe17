"""How far the eyes were ahead of the voice, in reading or naming aloud."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from eyespy.answers.intervals import mean_interval, overall
from eyespy.gaze.interest.cleaning import as_cleaned
from eyespy.pipeline.study_data import StudyData
from eyespy.report.area_charts import eye_voice_figure
from eyespy.report.people_charts import people_figure
from eyespy.report.section import Section
from eyespy.sessions.columns import SPANS
from eyespy.sessions.exclusions import first_reason
from eyespy.sessions.reasons import Reason
from eyespy.sessions.trial_key import TRIAL

PLACE = 36.1
TITLE = "Eye-voice span"

_DRAWN_MS = 15_000
_PANELS = {"onset_span_ms": "Onset span (ms)", "span_areas": "Eyes ahead (areas)"}


def applies(study: StudyData) -> bool:
    return bool(study.sessions.table("words", ["onset_span_ms"]).notna().any(axis=None))


def build(study: StudyData) -> Section:
    words = study.sessions.table("words").merge(study.gaze_trials[TRIAL])
    words = words[words["expected_index"].notna() & (words["match"] != "repeated")]
    reasons = first_reason(
        {
            Reason.DOUBTFUL.value: words["status"] == "doubtful",
            Reason.MISREAD.value: words["match"] != "right",
            Reason.DOUBTFUL_ONSET.value: words["onset_doubtful"].fillna(False),
            Reason.NOT_FIXATED.value: words["onset_span_ms"].isna(),
        }
    )
    left_out = [study.counted(words, "words' spans in time", reasons)]
    values = {"n_words": len(words), "n_spans": words["onset_span_ms"].count()}
    if not values["n_spans"]:
        return Section(values=values, left_out=left_out)
    spans = words[list(SPANS)].astype(float)
    people = spans.groupby(words["participant"])
    table = people["onset_span_ms"].agg(n_words="size", n_spans="count")
    table = table.join(people.median().add_prefix("median_")).reset_index()
    usual = spans[list(_PANELS)].clip(
        *(spans[list(_PANELS)].quantile(q) for q in (0.01, 0.99)), axis=1
    )
    example, course = _example(study, words)
    usual_span = overall(mean_interval, table, "median_onset_span_ms")
    return Section(
        tables={"eye_voice_spans": table},
        figures={
            "eye_voice": course,
            "eye_voice_spans": partial(people_figure, words[["participant"]].join(usual), _PANELS),
        },
        values=values | {"usual": usual_span, "example": example},
        left_out=left_out,
    )


def _example(study: StudyData, words: pd.DataFrame) -> tuple[str, "partial[Figure]"]:
    """Return the name and the figure of the trial with the most spans."""
    counts = words.groupby(TRIAL, as_index=False)["onset_span_ms"].count()
    chosen = counts.nlargest(1, "onset_span_ms")[TRIAL]
    name, cleaned, _ = study.gaze_of(chosen.iloc[0])
    spoken = words.merge(chosen).dropna(subset=["onset_ms", "area_id"])
    until_ms = spoken["onset_ms"].min() + _DRAWN_MS
    eyes = as_cleaned(cleaned).dropna(subset="area_id")
    eyes = eyes.loc[eyes["trial_ms"] < until_ms, ["trial_ms", "duration_ms", "area_id"]]
    spoken = spoken.loc[
        spoken["onset_ms"] < until_ms, ["onset_ms", "offset_ms", "area_id", "expected"]
    ]
    return name, partial(eye_voice_figure, eyes, spoken)

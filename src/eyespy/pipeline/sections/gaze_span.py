"""How many fixations a trial had, and how much of its stimulus they spanned."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from eyespy.answers.intervals import amount_interval
from eyespy.gaze import span
from eyespy.pipeline.study_data import StudyData
from eyespy.report.gaze_charts import span_figure
from eyespy.report.section import Section
from eyespy.report.stimulus_charts import boxes_figure
from eyespy.sessions.trial_key import TRIAL

PLACE = 40
TITLE = "Gaze"


def applies(study: StudyData) -> bool:
    return len(study.fixations) > 0


def build(study: StudyData) -> Section:
    early = study.sessions.table("early")
    has_phases = len(early) > 0 and len(study.spoken_gaze_trials) > 0
    measures = study.sessions.gaze_table("measures")
    spans = span.trial_spans(study.gaze_trials, measures, early if has_phases else None)
    spans["stimulus_type"] = spans["stimulus_type"].astype("str").fillna("untyped")
    tables, figures = {"trial_spans": study.with_variables(spans)}, {}
    if spans["count_span"].notna().any():  # a span needs the stimulus's own box
        tables["gaze_span"] = study.in_order(span.span_table(spans))
        figures["gaze_span"] = partial(span_figure, tables["gaze_span"])
        figures["span_boxes"] = _example(study, spans.dropna(subset="count_span"))
    by_task = amount_interval(spans, ["task"], "n_fixations").set_index("task")
    by_task["count_span"] = spans.groupby("task")["count_span"].mean()
    by_task["duration_ms"] = study.fixations.groupby("task")["duration_ms"].mean()
    values = {
        "by_task": by_task.reset_index(),
        "has_phases": has_phases,
        "has_scores": study.has_scores,
        "rig": study.rig,
    }
    return Section(tables, figures, values)


def _example(study: StudyData, spans: pd.DataFrame) -> "partial[Figure]":
    """Draw the first person's trial whose two boxes differ most."""
    own = spans[spans["participant"] == spans["participant"].iloc[0]]
    trial = own.nsmallest(1, "span_ratio")[TRIAL]
    fixations = study.fixations.merge(trial)[["x_px", "y_px", "duration_ms"]]
    scene = study.scenes.of_trial(tuple(trial.iloc[0]))
    return partial(boxes_figure, scene, fixations, study.kernel)

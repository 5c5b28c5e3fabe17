"""How many fixations a trial had, and how much of its stimulus they spanned."""

from functools import partial

from eyespy.gaze import span
from eyespy.pipeline.study_data import StudyData
from eyespy.report.gaze_charts import span_figure
from eyespy.report.section import Section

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
    by_task = spans.groupby("task")[["n_fixations", "count_span"]].mean()
    by_task["duration_ms"] = study.fixations.groupby("task")["duration_ms"].mean()
    values = {
        "by_task": by_task.reset_index(),
        "has_phases": has_phases,
        "kernel": study.kernel,
        "rig": study.rig,
        "sigma_deg": study.settings.analysis.sigma_deg,
        "has_degrees": study.sessions.geometry.size_px(1) is not None,
    }
    return Section(tables, figures, values)

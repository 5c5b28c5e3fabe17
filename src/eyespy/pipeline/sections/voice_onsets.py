"""When people began to speak: the first voice onset of each trial."""

from functools import partial

import pandas as pd

from eyespy.answers.intervals import amount_interval, overall
from eyespy.pipeline.study_data import StudyData
from eyespy.report.people_charts import people_figure
from eyespy.report.section import Section

PLACE = 35
TITLE = "Voice onsets"

_MOST_LISTED = 12


def applies(study: StudyData) -> bool:
    return bool(study.spoken["onset_ms"].notna().any())


def build(study: StudyData) -> Section:
    first = study.spoken[pd.col("prompt") == 1]
    sure = first.assign(onset_ms=first["onset_ms"].mask(first["onset_doubtful"].fillna(False)))
    table = sure.groupby(["participant", "task"], as_index=False)["onset_ms"].agg(
        n_trials="size", n_onsets="count", median_ms="median", earliest_ms="min", latest_ms="max"
    )
    panels = {"onset_ms": "First voice onset (ms from the trial's onset)"}
    return Section(
        tables={"voice_onsets": table},
        figures={"voice_onsets": partial(people_figure, sure[["participant", "onset_ms"]], panels)},
        values={
            "few_trials": first if len(first) <= _MOST_LISTED else None,
            "n_trials": len(sure),
            "n_onsets": sure["onset_ms"].count(),
            "mean": overall(amount_interval, sure, "onset_ms"),
        },
    )

"""How soon, how often and how long people looked at each area, in each period."""

from functools import partial

import pandas as pd

from eyespy.answers.intervals import amount_interval, overall
from eyespy.pipeline.area_tables import ANY_WORD
from eyespy.pipeline.study_data import StudyData
from eyespy.report.area_charts import areas_figure
from eyespy.report.section import Section
from eyespy.study.settings.analysis import WHOLE_TRIAL

PLACE = 36
TITLE = "Areas"

_MOST_DRAWN = 10


def applies(study: StudyData) -> bool:
    return study.has_areas and len(study.sessions.table("area_totals", ["period"])) > 0


def build(study: StudyData) -> Section:
    keys = ["period", "area"]
    of_tasks = study.sessions.table("area_totals").drop(columns="task")
    totals = of_tasks.groupby([*keys, "participant"], sort=False).sum()
    people = pd.DataFrame(
        {
            "fixated_percent": 100 * totals["n_fixated"] / totals["n_areas"],
            "n_fixations": totals["n_fixations"] / totals["n_areas"],
            "dwell_ms": totals["dwell_ms"] / totals["n_areas"],
            "first_entry_ms": totals["first_entry_ms"] / totals["n_fixated"],
            "skipped_percent": 100 - 100 * totals["n_first_pass"] / totals["n_areas"],
            "gaze_duration_ms": totals["gaze_duration_ms"] / totals["n_first_pass"],
        },
        dtype=float,
    )
    groups = people.groupby(keys, sort=False)
    means = groups.size().to_frame("n_participants").join(groups.mean().round(2)).reset_index()
    names = means.groupby("area", sort=False)["dwell_ms"].sum().nlargest(_MOST_DRAWN).index
    shown = means[means["area"].isin(names)]
    people = shown[keys].merge(people.reset_index())
    several = means["period"].nunique() > 1
    people["name"] = people["period"] + ": " + people["area"] if several else people["area"]
    is_text = bool((means["area"] == ANY_WORD).any())
    panels = (
        {"skipped_percent": "Skipped (%)", "gaze_duration_ms": "Gaze duration (ms)"}
        if is_text
        else {"fixated_percent": "Fixated (%)", "first_entry_ms": "First entry (ms)"}
    ) | {"dwell_ms": "Dwell (ms)"}
    read = people[(people["area"] == ANY_WORD) & (people["period"] == WHOLE_TRIAL)]
    skipped, gaze = (
        overall(amount_interval, read, name) for name in ("skipped_percent", "gaze_duration_ms")
    )
    periods = study.settings.analysis.periods
    return Section(
        tables={"area_means": means},
        figures={"areas": partial(areas_figure, people[["name", *panels]], panels)},
        values={
            "shown": shown,
            "n_more": means["area"].nunique() - len(names),
            "is_text": is_text,
            "n_readers": len(read),
            "skipped": None
            if skipped is None
            else skipped.rename({"mean": "percent"}).clip(0, 100),
            "gaze": gaze,
            "periods": periods,
        },
        warnings=[
            f"No trial has the period {name}. Check its events against events.csv, and its "
            "variables against trials.csv."
            for name in periods
            if name not in set(means["period"])
        ],
    )

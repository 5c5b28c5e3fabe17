"""Mixed models of the spoken answers' accuracy and time, and their long table for lme4."""

import pandas as pd

from eyespy.answers.models import long_table, models
from eyespy.answers.statistics import ALPHA
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section

PLACE = 22
TITLE = "Identification rates"

# Each outcome's heading and decimals.
_OUTCOMES = {
    "accuracy_1": ("First answer's accuracy (log odds)", 2),
    "accuracy_2": ("Second answer's accuracy (log odds)", 2),
    "time_ms": ("First answer's time (ms)", 0),
}


def applies(study: StudyData) -> bool:
    return study.has_scores


def build(study: StudyData) -> Section:
    table = models(study.answers, study.conditions)
    effects = table.dropna(subset="p_corrected")
    values = {
        "has_speech": len(study.spoken) > 0,
        "outcomes": [
            (*_OUTCOMES[name], rows)
            for name in _OUTCOMES
            if len(rows := table[table["outcome"] == name])
        ],
        "gain": table[(table["outcome"] == "gain_percent") & (table["term"] == "intercept")],
        "reference": effects["term"].iloc[0].rpartition(" against ")[2] if len(effects) else None,
        "differences": _differences(effects[effects["p_corrected"] <= ALPHA]),
    }
    long = study.with_variables(long_table(study.answers))
    return Section(tables={"answers_long": long, "models": table}, values=values)


def _differences(effects: pd.DataFrame) -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for row in effects.to_dict("records"):
        condition, _, reference = row["term"].removeprefix("condition ").partition(" against ")
        timed = row["outcome"] == "time_ms"
        above, below = ("slower", "faster") if timed else ("more accurate", "less accurate")
        found.append(
            {
                "condition": condition,
                "was": above if row["estimate"] > 0 else below,
                "reference": reference,
                "answer": "second" if row["outcome"] == "accuracy_2" else "first",
                "p": row["p_corrected"],
            }
        )
    return found

"""Which stimuli were taken for what, and about which people changed their minds."""

import pandas as pd

from eyespy.answers import confusions
from eyespy.answers.rates import GROUPS
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section

PLACE = 30
TITLE = "Confusions"


def applies(study: StudyData) -> bool:
    return study.has_scores


def build(study: StudyData) -> Section:
    errors = confusions.confusion_pairs(study.answers)
    ranked = confusions.identifiability(study.answers)
    confusing = confusions.most_confusing(study.answers)
    changed = confusions.reidentified(study.answers)

    def by_group(table: pd.DataFrame, most: int | None = None) -> dict[str, pd.DataFrame]:
        groups = {study.group_name(group): table[table["group"] == group] for group in GROUPS}
        return {name: rows.iloc[:most] for name, rows in groups.items() if len(rows)}

    values: dict[str, object] = {
        "only_irregular": (study.used_trials["stimulus_type"].str.lower() == "irregular").any(),
        "has_two_answers": study.has_two_answers,
        "errors": by_group(errors),
        "least": by_group(ranked[ranked["percent"] < 100], 8),
        "least_of_label": by_group(ranked[ranked["least_of_label"]].sort_values("label")),
        "most": by_group(ranked.sort_values("percent", ascending=False, kind="stable"), 20),
        "confusing": by_group(confusing[confusing["n_answers"] > 1], 5),
        "changed": by_group(changed, 8),
        "headline": None,
    }
    if len(errors):
        group = "unsmoothed" if (errors["group"] == "unsmoothed").any() else errors["group"].iloc[0]
        values["headline"] = {
            "group": study.group_name(group),
            "errors": errors[errors["group"] == group].head(3),
            "least": ranked[ranked["group"] == group].head(1),
        }
    tables = {
        "identifiability": ranked,
        "confusion_pairs": errors,
        "most_confusing": confusing,
        "reidentified": changed,
    }
    return Section(tables=tables, values=values)

"""Which stimuli were taken for what, and about which people changed their minds."""

from functools import partial
from typing import Any

import pandas as pd

from eyespy.answers import confusions
from eyespy.answers.rates import BY_HAND, GROUPS
from eyespy.pipeline.study_data import StudyData
from eyespy.report.gallery import icon
from eyespy.report.section import Section
from eyespy.sessions.trial_key import TRIAL

PLACE = 30
TITLE = "Confusions"

_WHERE = {BY_HAND: "by hand", "unsmoothed": "in unsmoothed conditions", "smoothed": "when smoothed"}
_ICON_PX = 72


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

    values: dict[str, Any] = {
        "only_irregular": (study.used_trials["stimulus_type"].str.lower() == "irregular").any(),
        "has_two_answers": study.has_two_answers,
        "errors": by_group(errors),
        "least": by_group(ranked[ranked["percent"] < 100], 8),
        "least_of_label": by_group(ranked[ranked["least_of_label"]].sort_values("label")),
        "most": by_group(ranked.sort_values("percent", ascending=False, kind="stable"), 20),
        "confusing": by_group(confusing, 5),
        "changed": by_group(changed, 8),
        "headline": None,
    }
    if len(errors):
        group = "unsmoothed" if (errors["group"] == "unsmoothed").any() else errors["group"].iloc[0]
        own = ranked[ranked["group"] == group]
        values["headline"] = {
            "group": _WHERE.get(study.group_name(group), ""),
            "errors": errors[errors["group"] == group].head(3),
            "least": own[own["percent"] == own["percent"].min()],
        }
    shown = [
        values[name]
        for name in ("errors", "least", "least_of_label", "most", "confusing", "changed")
    ]
    names = {name for groups in shown for rows in groups.values() for name in rows["stimulus"]}
    values["icons"] = _icons(study, names)
    tables = {
        "identifiability": ranked,
        "confusion_pairs": errors,
        "most_confusing": confusing,
        "reidentified": changed,
    }
    return Section(tables=tables, values=values)


def _icons(study: StudyData, names: set[str]) -> dict[str, tuple[int, bytes]]:
    """Return a number and a small picture for each stimulus, from its first trial with gaze."""
    trials = study.used_trials[study.used_trials["stimulus"].isin(names)]
    trials = trials.sort_values("recording", key=pd.isna, kind="stable").drop_duplicates("stimulus")
    icons: dict[str, tuple[int, bytes]] = {}
    for name, *key in trials[["stimulus", *TRIAL]].itertuples(index=False):
        if (scene := study.scenes.of_trial(tuple(key))).has_picture:
            icons[name] = len(icons), study.drawn.picture(partial(icon, scene, _ICON_PX))
    return icons

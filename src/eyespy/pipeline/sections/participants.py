"""participants.csv, and what the methods say of the people and the stimuli."""

import pandas as pd

from eyespy.common.schemas import PARTICIPANTS
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.study import geometry
from eyespy.study.participants import participant_table

PLACE = 1
TITLE = ""

_SOURCES = {
    "nist": "NIST originals",
    "nist-pinned": "NIST images chosen by the stimulus builder",
    "mnist-enlarged": "enlarged from MNIST",
    "own-ink": "of the lab's drawings",
    "own-picture": "of the lab's pictures",
}


def applies(study: StudyData) -> bool:
    return True


def build(study: StudyData) -> Section:
    sessions, codes = study.sessions, study.session_facts["participant"]
    people = participant_table(sessions.study, codes)[list(PARTICIPANTS)]
    # Results are shared, so they only tell the experimenters apart.
    names = people["experimenter"].dropna().unique()
    people["experimenter"] = people["experimenter"].replace(
        {name: f"E{n}" for n, name in enumerate(names, 1)}
    )
    shown = study.used_trials.dropna(subset="stimulus").drop_duplicates("stimulus")
    sources = shown.get("source", pd.Series()).map(_SOURCES)
    unused = pd.concat([sessions.roll.left_out, sessions.failed])
    style = study.settings.stimuli
    values = {
        "banner": sessions.roll.banner,
        "n_people": codes.nunique(),
        "age": people["age"].agg(["count", "min", "max", "mean"]).to_dict(),
        "sexes": people["sex"].dropna().str.lower().value_counts().to_dict(),
        "unused": unused["reason"].value_counts().to_dict(),
        "n_stimuli": len(shown),
        "sources": sources.value_counts().to_dict(),
        "style": style if study.rig and study.settings.short_tasks else None,
        "size_px": geometry.size_px(study.rig.screen, style.size_deg) if study.rig else None,
        "watched": study.trials["recording"].notna().any() or len(study.spoken),
    }
    return Section(tables={"participants": people}, values=values)

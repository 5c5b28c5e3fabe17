"""How well people agree in where they look at each stimulus."""

import numpy as np

from eyespy.gaze.similarity import reliability_table
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section

PLACE = 46
TITLE = "Gaze"

_FEWEST_PEOPLE = 4  # two in each half


def applies(study: StudyData) -> bool:
    return bool(study.fixations["stimulus"].notna().any())


def build(study: StudyData) -> Section:
    rng = np.random.default_rng(study.settings.analysis.seed)
    table = reliability_table(study.fixations, study.kernel, rng, ("task", "stimulus"))
    shown = table[(table["n_participants"] >= _FEWEST_PEOPLE) & table["stimulus"].notna()]
    values = {
        "shown": shown,
        "median": shown[["split_half_cc", "nss"]].median().to_dict(),
        "by_task": shown.groupby("task")["reliability"].median().dropna().to_dict(),
    }
    return Section(tables={"reliability": table}, values=values)

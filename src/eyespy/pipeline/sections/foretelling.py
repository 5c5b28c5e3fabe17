"""Whether people who gave the same answer had looked more alike before it."""

import numpy as np

from eyespy.answers.statistics import ALPHA
from eyespy.gaze.foretelling import foretelling
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section

PLACE = 9
TITLE = "Does gaze foretell the answer?"


def applies(study: StudyData) -> bool:
    return study.has_two_answers and len(study.fixations) > 0


def build(study: StudyData) -> Section:
    analysis, trials = study.settings.analysis, study.spoken_gaze_trials
    rng = np.random.default_rng(analysis.seed)
    table = foretelling(study.fixations, trials, study.kernel.sigma_px, analysis.permutations, rng)
    test = table.iloc[0] if len(table) else None
    values = {"test": test, "reliable": test is not None and test["p"] <= ALPHA}
    return Section({"foretelling": table}, values=values)

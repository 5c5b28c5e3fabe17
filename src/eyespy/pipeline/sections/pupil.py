"""The pupil's mean course around a spoken answer that a beep asked for."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from eyespy.gaze.pupil import pupil_response
from eyespy.pipeline.cache import gather
from eyespy.pipeline.study_data import StudyData
from eyespy.report.gaze_charts import pupil_figure
from eyespy.report.section import Section
from eyespy.sessions.reasons import Reason

PLACE = 44
TITLE = "Gaze"


def applies(study: StudyData) -> bool:
    """A mean around the answers needs trials that go on after them."""
    is_timed = study.has_beeps or study.has_two_answers
    return is_timed and len(study.fixations) > 0 and len(study.spoken_gaze_trials) > 0


def build(study: StudyData) -> Section:
    response = pupil_response(_traces(study), study.spoken_gaze_trials)
    response = replace(response, light=study.in_order(response.light))
    rows = [(why, Reason(why).code, n) for why, n in response.left_out.items()]
    unused = pd.DataFrame(rows, columns=["reason", "code", "n"])
    return Section(
        tables={"pupil_curves": response.curves, "pupil_tests": response.tests},
        figures={"pupil": partial(pupil_figure, response)} if len(response.tests) else {},
        values={"verdict": response.verdict},
        left_out=[unused.assign(what="trials' pupil")],
    )


def _traces(study: StudyData) -> Iterator[pd.DataFrame]:
    """Read one person at a time, with all their sessions: each counts once in the test."""
    for _, own in itertools.groupby(study.sessions.sessions, lambda s: s.header.key.participant):
        if len(traces := gather((steps.gaze for steps in own), "pupil")):
            yield traces

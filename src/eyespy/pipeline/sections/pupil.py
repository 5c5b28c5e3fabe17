"""The pupil's mean course around a spoken answer that a beep asked for."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from eyespy.gaze.pupil import pupil_response
from eyespy.pipeline.cache import Step
from eyespy.pipeline.study_data import StudyData
from eyespy.report.gaze_charts import pupil_figure
from eyespy.report.section import Section
from eyespy.sessions.reasons import Reason

PLACE = 44
TITLE = "Gaze"

_MIXED = "Some sessions recorded the pupil's diameter and others its area. All are tested as area."


def applies(study: StudyData) -> bool:
    """A mean around the answers needs trials that go on after them."""
    is_timed = study.has_beeps or study.has_two_answers
    return is_timed and len(study.fixations) > 0 and len(study.spoken_gaze_trials) > 0


def build(study: StudyData) -> Section:
    recordings = study.sessions.gaze_table("recordings")
    is_mixed = {"area", "diameter"} <= set(recordings["pupil_measure"])
    response = pupil_response(_traces(study, is_mixed), study.spoken_gaze_trials)
    response = replace(response, light=study.in_order(response.light))
    rows = [(why, Reason(why).code, n) for why, n in response.left_out.items()]
    unused = pd.DataFrame(rows, columns=["reason", "code", "n"])
    return Section(
        tables={"pupil_curves": response.curves, "pupil_tests": response.tests},
        figures={"pupil": partial(pupil_figure, response)} if len(response.tests) else {},
        values={"verdict": response.verdict},
        left_out=[unused.assign(what="trials' pupil")],
        warnings=[_MIXED] if is_mixed else [],
    )


def _traces(study: StudyData, as_area: bool) -> Iterator[pd.DataFrame]:
    """Read one person at a time, with all their sessions: each counts once in the test."""
    for _, own in itertools.groupby(study.sessions.sessions, lambda s: s.header.key.participant):
        found = [_trace(steps.gaze, as_area) for steps in own]
        if found := [trace for trace in found if len(trace)]:
            yield pd.concat(found, ignore_index=True)


def _trace(gaze: Step, as_area: bool) -> pd.DataFrame:
    """A change in percent is twice as large in area as in diameter."""
    trace = gaze.table("pupil")
    if as_area and len(trace) and "diameter" in set(gaze.table("recordings")["pupil_measure"]):
        return trace.assign(pupil=trace["pupil"] ** 2)
    return trace

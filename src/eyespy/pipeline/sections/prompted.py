"""Answers to a beep: how many came in time, and how they compare with answers by key."""

from functools import partial

from eyespy.answers import rates
from eyespy.answers.people import response_rates
from eyespy.pipeline.study_data import StudyData
from eyespy.report import answer_charts
from eyespy.report.section import Section

PLACE = 26
TITLE = "Accuracy and speed"


def applies(study: StudyData) -> bool:
    return study.has_beeps and study.has_scores and len(study.spoken) > 0


def build(study: StudyData) -> Section:
    table = study.in_order(response_rates(study.spoken.fillna({"condition": "no condition"})))
    figures = {"response_rates": partial(answer_charts.response_rates_figure, table)}
    both = rates.keyed_beside_spoken(study.answers)
    if len(both):
        both = both.assign(group=both["group"].map(study.group_name))
        figures["small_against_large"] = partial(answer_charts.keyed_beside_spoken_figure, both)
    return Section({"response_rates": table}, figures)

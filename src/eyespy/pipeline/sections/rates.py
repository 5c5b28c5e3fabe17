"""How often and how quickly people answered rightly."""

from functools import partial

import pandas as pd

from eyespy.answers import rates
from eyespy.pipeline.study_data import StudyData
from eyespy.report import answer_charts
from eyespy.report.section import Section
from eyespy.sessions.answer_rows import ask_the_same

PLACE = 20
TITLE = "Accuracy and speed"


def applies(study: StudyData) -> bool:
    return study.has_scores


def build(study: StudyData) -> Section:
    correct = study.in_order(rates.percent_correct(study.answers))
    first = study.in_order(rates.first_answers(study.answers))
    against = rates.manual_against_spoken(study.answers)
    named = against.assign(group=against["group"].map(study.group_name))
    figures = {}
    # A study that names its own factors is drawn by those.
    n_conditions = study.heard["condition"].nunique()
    has_conditions = study.used_trials["condition"].notna().any()
    by_condition = n_conditions > 1 or (has_conditions and not study.settings.analysis.factors)
    if len(correct) and by_condition:
        figures["percent_correct"] = partial(
            answer_charts.rates_figure, correct, "condition", study.conditions
        )
    if len(first) and by_condition:
        figures["first_answers"] = partial(
            answer_charts.first_answers_figure, first, study.conditions
        )
    if len(against) and ask_the_same(study.spoken, study.keyed):
        groups = [study.group_name(group) for group in rates.GROUPS]
        figures["manual_against_spoken"] = partial(
            answer_charts.rates_figure, named, "group", groups
        )
    keyed = first[(first["condition"] == rates.BY_HAND) & (first["stimulus_type"] == "all")]
    return Section(
        tables={
            "percent_correct": correct,
            "first_answers": first,
            "manual_against_spoken": against,
        },
        figures=figures,
        values={
            "against": named,
            "by_type": _by_type(correct, rates.percent_correct(study.answers, spoken=False)),
            "keyed": keyed,
            "has_keys": len(study.keyed) > 0,
            "has_intervals": correct["low"].notna().any() or first["low"].notna().any(),
            "has_two_answers": study.has_two_answers,
            "doubts": study.n_doubtful > 0,
        },
    )


def _by_type(correct: pd.DataFrame, by_hand: pd.DataFrame) -> list[dict[str, object]]:
    """Return each stimulus type's spoken and keyed rates over all conditions. Empty is wrong."""
    spoken = correct[(correct["condition"] == "all") & (correct["answers"] != "both")]
    keyed = by_hand[(by_hand["condition"] == "all") & (by_hand["answers"] == "first")]
    return [
        {
            "name": name,
            "spoken": spoken[spoken["stimulus_type"] == name],
            "keyed": keyed[keyed["stimulus_type"] == name],
        }
        for name in (answer_charts.stimulus_types(correct) if len(correct) else [])
    ]

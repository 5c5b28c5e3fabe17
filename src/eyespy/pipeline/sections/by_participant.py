"""by_participant.csv: how each person did in each condition."""

from functools import partial

import pandas as pd

from eyespy.answers.models import with_times
from eyespy.answers.people import by_participant
from eyespy.pipeline.modelling import Modelling, factor_sets
from eyespy.pipeline.study_data import StudyData
from eyespy.report.people_charts import levels_figure, performance_figure
from eyespy.report.section import Section
from eyespy.sessions.trial_key import TRIAL

PLACE = 24
TITLE = "Accuracy and speed"

_MOST_CELLS = 12
_MEASURES = {"percent_correct": "Correct (%)", "time_ms": "Response time (ms)"}


def applies(study: StudyData) -> bool:
    return len(study.used_trials) > 0


def build(study: StudyData) -> Section:
    answers = study.used_answers[pd.col("prompt") == 1]
    earliest_ms = study.settings.analysis.anticipation_ms
    times = with_times(answers, study.sessions.table("prompts"), earliest_ms)[[*TRIAL, "time_ms"]]
    trials = study.used_trials.merge(times, "left", on=TRIAL)
    factors = Modelling(study).chosen
    table = by_participant(trials, [*dict.fromkeys(["condition", *factors])])
    people = by_participant(trials.assign(session=""), [])
    measures = {name: label for name, label in _MEASURES.items() if people[name].notna().any()}
    figures = {}
    if "percent_correct" in measures and people["participant"].nunique() > 1:
        figures["by_participant"] = partial(performance_figure, people, measures)
    # Where every word is timed, a trial has no one answer whose speed could be drawn.
    is_answered = study.has_scores or not study.has_words
    answered = trials.dropna(subset=["correct_1", "time_ms"], how="all")
    drawn = {}
    for number, crossed in enumerate(factor_sets(answered, factors) if is_answered else (), 1):
        if len(cells := _cells(trials, crossed)):
            name = "by_level" if number == 1 else f"by_level_{number}"
            known = {each: label for each, label in measures.items() if cells[each].notna().any()}
            figures[name], drawn[name] = partial(levels_figure, cells, known), crossed
    return Section(
        {"by_participant": table}, figures, {"drawn": drawn, "has_scores": study.has_scores}
    )


def _cells(trials: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """Return each person's means in each combination of levels, if those are few enough to draw."""
    cells = by_participant(trials.dropna(subset=factors).assign(session=""), factors)
    names = cells[factors].astype("str").agg("\n".join, axis=1) if len(cells) else cells["task"]
    if cells["task"].nunique() > 1:
        names = cells["task"] + "\n" + names
    return cells.assign(level=names) if 1 < names.nunique() <= _MOST_CELLS else cells[:0]

"""How often gaze moved from each area straight to each other one."""

from functools import partial

from eyespy.pipeline.study_data import StudyData
from eyespy.report.area_charts import transitions_figure
from eyespy.report.section import Section
from eyespy.study.settings.analysis import WHOLE_TRIAL

PLACE = 36.2
TITLE = "Areas"

_MOST_DRAWN = 10


def applies(study: StudyData) -> bool:
    return bool(
        (study.sessions.table("transition_totals", ["period"]) == WHOLE_TRIAL).any(axis=None)
    )


def build(study: StudyData) -> Section:
    moves = study.sessions.table("transition_totals")
    moves = moves[moves["period"] == WHOLE_TRIAL]
    counts = moves.groupby(["from_area", "to_area"])["n_transitions"].sum()
    busy = counts.groupby("from_area").sum().add(counts.groupby("to_area").sum(), fill_value=0)
    names = busy.nlargest(_MOST_DRAWN).index
    square = counts.unstack(fill_value=0).reindex(index=names, columns=names, fill_value=0)
    return Section(
        figures={"transitions": partial(transitions_figure, square)},
        values={"n_moves": counts.sum(), "n_drawn": square.sum(axis=None)},
    )

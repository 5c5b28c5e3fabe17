"""What cleaning did to the fixations, and the trials whose lines of text are in doubt."""

from functools import partial

import pandas as pd

from eyespy.gaze.interest.cleaning import MERGED
from eyespy.pipeline.study_data import StudyData
from eyespy.report.area_charts import lines_figure
from eyespy.report.section import Section
from eyespy.study.settings.analysis import Cleaning

PLACE = 53
TITLE = "Sessions and quality"

_MOST_LISTED = 20


def _voted(study: StudyData) -> pd.DataFrame:
    """Return the trials whose fixations were put on lines by the vote, the least sure first."""
    trials = study.gaze_trials
    if "line_agreement" not in trials:
        return trials[:0].assign(line_agreement=0.0, lines_doubtful=False)
    return trials.dropna(subset="line_agreement").sort_values("line_agreement", kind="stable")


def applies(study: StudyData) -> bool:
    is_set = study.settings.analysis.cleaning != Cleaning()
    return len(study.fixations) > 0 and (is_set or len(_voted(study)) > 0)


def build(study: StudyData) -> Section:
    voted = _voted(study)
    doubtful = voted[voted["lines_doubtful"].astype(bool)]
    cleaned = study.sessions.table("used", ["cleaned"])["cleaned"]
    shifts_px = study.gaze_trials.get("shift_px", pd.Series()).dropna()
    values = {
        "cleaning": study.settings.analysis.cleaning,
        "n_merged": (cleaned == MERGED).sum(),
        "n_trials": len(study.gaze_trials),
        "n_shifted": len(shifts_px),
        "shift_px": shifts_px.median(),
        "n_voted": len(voted),
        "n_doubtful": len(doubtful),
        "doubtful": doubtful[:_MOST_LISTED],
    }
    if voted.empty:
        return Section(values=values)
    example, fixations, words = study.gaze_of(voted.iloc[0])
    drawn = fixations[["x_px", "y_px", "clean_y_px", "line"]]
    return Section(
        figures={"lines": partial(lines_figure, drawn, words.filter(like="_px"))},
        values=values | {"example": example},
    )

"""Whether a stimulus's span ratio goes with how often it is named rightly, at any cut-off."""

from functools import partial

from eyespy.answers.statistics import ALPHA
from eyespy.gaze.span import SWEEP_FIXATIONS, sweep_table
from eyespy.pipeline.study_data import StudyData
from eyespy.report.gaze_charts import sweep_figure
from eyespy.report.section import Section

PLACE = 42
TITLE = "Gaze"


def applies(study: StudyData) -> bool:
    return study.has_scores and len(study.fixations) > 0 and len(study.spoken_gaze_trials) > 0


def build(study: StudyData) -> Section:
    table = sweep_table(study.sessions.gaze_table("sweep"), study.spoken_gaze_trials)
    figure = partial(sweep_figure, table, study.kernel.cutoff)
    return Section(
        tables={"cutoff_sweep": table},
        figures={"cutoff_sweep": figure} if len(table) else {},
        values={
            "n_reliable": (table["p_corrected"] <= ALPHA).sum(),
            "n_fixations": SWEEP_FIXATIONS,
        },
    )

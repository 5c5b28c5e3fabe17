"""Each person's spoken and keyed answers to a stimulus, side by side."""

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.answer_rows import by_stimulus
from eyespy.sessions.reasons import Reason

PLACE = 56
TITLE = ""


def applies(study: StudyData) -> bool:
    return bool(study.heard["stimulus"].notna().any())


def build(study: StudyData) -> Section:
    table = by_stimulus(study.answers)
    failed = table.dropna(subset="missing").rename(columns={"missing": "task"})
    reasons = failed["task"].map(lambda task: Reason.NO_COUNTERPART.text(task=task)).astype("str")
    left_out = study.counted(failed, "pairs of spoken and keyed answers", reasons).assign(
        code=Reason.NO_COUNTERPART.code
    )
    return Section({"answers_by_stimulus": table}, left_out=[left_out])

"""Labels and types that were corrected in stimuli.csv after a session ran."""

from collections.abc import Mapping

from eyespy.common.files import digest
from eyespy.study.folder import Study
from eyespy.study.records import TrialEnd
from eyespy.study.session import SessionRecord
from eyespy.study.stimulus_table import TABLE, read_stimuli

Labels = Mapping[str, tuple[str | None, str | None]]
"""Each stimulus's label and type."""


def read_labels(study: Study) -> Labels:
    """Return what stimuli.csv says now; nothing, for data that came without it."""
    if not (study.stimuli / TABLE).exists():
        return {}
    return {row.name: (row.label, row.type) for row in read_stimuli(study)[1]}


def corrections(study: Study, session: SessionRecord, labels: Labels) -> Labels:
    """Return those of ``labels`` that differ from the session's own.

    A name that now stands for another picture is another stimulus, and corrects nothing.
    """

    def same_picture(trial: TrialEnd) -> bool:
        pictures = session.folder / trial.image, study.stimuli / trial.image.partition("/")[2]
        return len({digest(path) for path in pictures if path.exists()}) < 2

    return {
        trial.stimulus: now
        for trial in session.trials
        if (now := labels.get(trial.stimulus))
        and now != (trial.label, trial.stimulus_type)
        and same_picture(trial)
    }

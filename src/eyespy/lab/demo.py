"""``demo``: a simulated study from its stimuli to its report."""

from pathlib import Path

from eyespy.common.errors import InputError
from eyespy.lab.simulating import simulate_participants
from eyespy.pipeline.analyze import Results, analyze
from eyespy.stimuli.new_study import init_study
from eyespy.study.folder import Study
from eyespy.study.session import SessionRecord


def demo(folder: Path | str = "demo-study", participants: int = 8) -> Results:
    """Make the digit study in ``folder``, simulate whole participants, and analyse them.

    An earlier demo in the folder is carried on. A study with people's data is never touched.
    """
    study = Study.open(folder) if (Path(folder) / "study.toml").exists() else init_study(folder)
    starts = [SessionRecord.open(path).start for path in study.session_folders()]
    if any(start.kind != "simulated" for start in starts):
        raise InputError(f"{folder}: this study has people's data. Name a new folder for the demo.")
    if (more := participants - len({start.participant for start in starts})) > 0:
        simulate_participants(folder, more)
    return analyze(folder)

"""What the methods say of each task that eyespy ran, from its table in study.toml."""

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section

PLACE = 3
TITLE = ""


def applies(study: StudyData) -> bool:
    return study.rig is not None


def build(study: StudyData) -> Section:
    ran, tasks = set(study.session_facts["task"]), []
    for name, settings in study.settings:
        if name in ran:
            windows_ms = getattr(settings, "windows_ms", ())
            beeps = [(opens_ms, closes_ms - opens_ms) for opens_ms, closes_ms in windows_ms]
            tasks.append({**settings.model_dump(), "name": name, "beeps": beeps})
    return Section(values={"tasks": tasks, "style": study.settings.stimuli})

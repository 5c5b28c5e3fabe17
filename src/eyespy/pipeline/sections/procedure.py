"""What the methods say of each task that eyespy ran, from its table in study.toml."""

from typing import Any

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.study.timeline import PRACTICE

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
    listed = [_listed(study, name) for name in study.settings.task if name in ran]
    trials = study.used_trials
    values = {
        "tasks": tasks,
        "listed": [task for task in listed if task["settings"].trials],
        "style": study.settings.stimuli,
        "n_drift_checks": trials["drift_deg"].count(),
        "n_tracked": trials["recording"].count(),
        "corrects_drift": study.rig is not None and study.rig.tracker.corrects_drift,
    }
    return Section(values=values)


def _listed(study: StudyData, name: str) -> dict[str, Any]:
    trials = study.used_trials[study.used_trials["task"] == name]
    counts = trials.groupby(["participant", "session"]).size()
    own = study.settings.task[name]
    practice = study.trials[(study.trials["task"] == name) & (study.trials["block"] == PRACTICE)]
    return {
        "name": name,
        "settings": own,
        "from_list": own.patterns(),
        "n_trials": counts.max(),
        "n_blocks": trials["block"].nunique(),
        "has_practice": len(practice) > 0,
    }

"""The built trials of a task that runs from a trial list, and whether they are still current."""

from pathlib import Path
from typing import Any

from eyespy.common.files import digest
from eyespy.study.catalogue import condition_recipe, digest_of, stale
from eyespy.study.folder import Study
from eyespy.study.records import Planned
from eyespy.study.stored import Stored
from eyespy.study.timeline import Trial

BUILT = "built"
"""The folder in stimuli/ that holds every such task's record and files."""
_WORDING = {"instructions", "block_instructions"}
_NOT_SEEN: dict[str, Any] = {
    "expect": True,
    "listen": {"__all__": {"expect"}},
    "show": {"__all__": {"areas"}},
}


class BuiltTask(Stored):
    """stimuli/built/TASK.json."""

    recipe: str
    """A digest of the settings that it was built from."""
    sources: dict[str, str]
    """The SHA-256 of each of the user's files, by its path from the study."""
    files: dict[str, str]
    """The SHA-256 of each built file, by its path in stimuli/."""
    digest: str
    """Changes with what people see, hear and do; not with a right answer or another column."""
    n_lists: int
    """How many lists are handed out: the sets of trials, times the orders of blocks."""
    trials: tuple[Trial, ...]
    """Each row once; or once for each of the study's [[conditions]], if it has any."""


def appearance(trial: Trial | Planned) -> str:
    """Return a digest of what a person sees, hears and does in a trial."""
    timeline = trial.timeline.model_dump_json(exclude=_NOT_SEEN, exclude_defaults=True)
    return digest_of(trial.stimulus, trial.block, timeline)


def record_path(study: Study, task: str) -> Path:
    return study.stimuli / BUILT / f"{task}.json"


def task_recipe(study: Study, task: str) -> str:
    return digest_of(
        study.settings.task[task].model_dump(mode="json", exclude=_WORDING, exclude_defaults=True),
        study.settings.stimuli.background_grey,
        study.rig.screen.model_dump(exclude={"refresh_hz", "index"}),
        study.rig.tracker.calibration_area,
        [(c.name, condition_recipe(study, c)) for c in study.settings.listed_conditions],
    )


def open_built(study: Study, task: str) -> BuiltTask:
    """Return a task's trials, unless they differ from what the study's files now ask for."""
    if (built := BuiltTask.of_file(record_path(study, task))) is None:
        raise stale(study, f"the task {task} has not been built")
    if cause := _change_since(built, study, task):
        raise stale(study, cause)
    for name, before in built.files.items():
        if not (study.stimuli / name).is_file() or digest(study.stimuli / name) != before:
            raise stale(study, f"{name} is missing or was altered")
    return built


def outdated_builds(study: Study) -> list[str]:
    """Return a warning for each built task whose files or settings have changed since."""
    warnings = []
    for task in study.settings.listed_tasks:
        built = BuiltTask.of_file(record_path(study, task))
        if built and (cause := _change_since(built, study, task)):
            warnings.append(
                f"{cause} since the task {task} was built. If that corrects a right answer or a "
                "column, run `eyespy stimuli build`, and analyse again."
            )
    return warnings


def _change_since(built: BuiltTask, study: Study, task: str) -> str | None:
    if built.recipe != task_recipe(study, task):
        return f"[task.{task}] in study.toml, or the screen, has changed"
    for name, before in built.sources.items():
        # The user's own files need not travel to the lab's computer with the study.
        if (study.root / name).is_file() and digest(study.root / name) != before:
            return f"{name} has changed"
    return None


def expected_answers(study: Study, task: str) -> tuple[str, ...]:
    """Return every single spoken answer that the task's last build expects, as "sofa|couch"."""
    built = BuiltTask.of_file(record_path(study, task))
    windows = (w for trial in (built.trials if built else ()) for w in trial.timeline.listen)
    return tuple(sorted({w.expect for w in windows if w.expect and not w.every_word}))

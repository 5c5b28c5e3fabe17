"""A new session's first journal entry, for a task of either kind."""

import platform
from contextlib import suppress
from functools import cache
from importlib import metadata

import numpy as np

from eyespy import __version__
from eyespy.study.folder import Study
from eyespy.study.keys import FIRST_SESSION
from eyespy.study.records import NO_SCRIPT, Kind, SessionStart
from eyespy.tasks.assignment import Assignment
from eyespy.tasks.listed import Listed
from eyespy.tasks.presets import Preset
from eyespy.tasks.scripts import Script
from eyespy.tasks.session_folder import now

RunnableTask = Preset | Listed
_LIBRARIES = ("psychopy", "sounddevice", "sr-research-pylink", "numpy")


def open_task(study: Study, name: str) -> RunnableTask:
    """Return a task that can be run, unless its stimuli must be built first."""
    return Listed(study, name) if name in study.settings.listed_tasks else Preset(study, name)


def plan_session(
    task: RunnableTask,
    participant: str,
    kind: Kind,
    assignment: Assignment,
    seed: int,
    session: str = FIRST_SESSION,
    script: Script | None = None,
) -> SessionStart:
    """Return the entry, and write nothing."""
    assignment = task.used(assignment)
    # The task is part of the seed, so that one person's tasks never share an order.
    rng = np.random.default_rng([seed, *task.name.encode()])
    return SessionStart(
        participant=participant,
        task=task.name,
        session=session,
        kind=kind,
        started=now(),
        seed=seed,
        condition=assignment.condition,
        rotation=assignment.rotation,
        trial_list=assignment.trial_list,
        design=task.design | {"script": script.digest if script else NO_SCRIPT},
        script=script.path.name if script else None,
        versions=_versions(),
        has_gaze=task.has_gaze,
        order=task.order(assignment, rng),
    )


@cache
def _versions() -> dict[str, str]:
    versions = {"eyespy": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions | {"system": f"{platform.system()} {platform.release()}"}

"""A new session: its order of trials, and a folder that holds all that it will show."""

import hashlib
import json
import platform
import re
import shutil
from contextlib import suppress
from datetime import datetime
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np

from eyespy import __version__
from eyespy.common.errors import InputError
from eyespy.common.files import replacing, write_text
from eyespy.study import journal
from eyespy.study.catalogue import NOISE, SMALL, Catalogue, image_name
from eyespy.study.folder import Study
from eyespy.study.records import Kind, Planned, SessionStart
from eyespy.study.session import JOURNAL
from eyespy.study.settings.base import settings_text
from eyespy.study.settings.rig import Screen
from eyespy.study.settings.tasks import Task
from eyespy.tasks.assignment import Assignment

IMAGES = "images"
NOISE_IMAGE = f"{IMAGES}/{NOISE}"
NOTES = "notes.txt"
TRIALS = "trials.csv"
PREPARED = {IMAGES, NOTES, "study.toml", "rig.toml"}
"""All that a session's folder holds before it has a journal."""
_LIBRARIES = ("psychopy", "sounddevice", "sr-research-pylink", "numpy")


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def geometry_digest(screen: Screen) -> str:
    lengths = (screen.width_px, screen.height_px, screen.width_mm, screen.height_mm)
    return _digest(*map(float, (*lengths, screen.distance_mm)))


def design_of(catalogue: Catalogue) -> dict[str, str]:
    """Return digests of what must agree before sessions are pooled."""
    settings = catalogue.study.settings
    verbal, manual, viewing = settings.verbal, settings.manual, settings.viewing
    # As floats, so that 6000 and 6000.0 are one design.
    times_ms = [float(ms) for window in verbal.windows_ms for ms in window]
    times_ms += map(float, (verbal.duration_ms, verbal.baseline_ms, verbal.beep_ms))
    times_ms += map(float, (manual.cross_ms, manual.timeout_ms))
    times_ms += map(float, (viewing.duration_ms, viewing.noise_ms))
    window = verbal.gaze_window_deg and (verbal.gaze_window_deg, float(verbal.gaze_window_edge_deg))
    return {
        "stimuli": _digest(catalogue.digest, settings.stimuli.background_grey, window),
        "timing": _digest(times_ms),
        "geometry": geometry_digest(catalogue.study.rig.screen),
    }


def plan_order(
    catalogue: Catalogue, task: Task, assignment: Assignment, rng: np.random.Generator
) -> tuple[Planned, ...]:
    """Return the tutorials as listed, then the practice and test blocks, each shuffled."""
    order: list[Planned] = []
    blocks = ["practice", "test"]
    if task == "verbal":
        blocks.insert(0, "tutorial")
    for block in blocks:
        rows = list(enumerate(catalogue.select(task, block), 1))
        if block != "tutorial":
            # Neighbours get different conditions, so each type and label is spread over them.
            rows.sort(key=lambda row: (row[1].type or "", row[1].label or "", row[1].name))
        folders = [SMALL] * len(rows)
        if task != "manual":
            folders = assignment.conditions(catalogue.study.settings, len(rows))
        planned = [
            Planned(
                block=block,
                list_index=index,
                stimulus=row.name,
                label=row.label,
                stimulus_type=row.type,
                condition=None if task == "manual" else folder,
                image=f"{IMAGES}/{image_name(row.name, folder)}",
                box_px=catalogue.record.stimuli[row.name].boxes.get(folder),
                source=catalogue.source(row.name),
                sample_answers=row.sample_answers,
            )
            for (index, row), folder in zip(rows, folders, strict=True)
        ]
        order += (
            planned if block == "tutorial" else [planned[i] for i in rng.permutation(len(rows))]
        )
    if not any(planned.block == "test" for planned in order):
        raise InputError(
            f"{catalogue.study.stimuli / 'stimuli.csv'}: it has no test stimulus for the {task} "
            "task. Add one, or take the task out of 'tasks' in study.toml."
        )
    return tuple(order)


def plan_session(
    catalogue: Catalogue,
    participant: str,
    task: Task,
    kind: Kind,
    assignment: Assignment,
    seed: int,
    overrides: tuple[str, ...] = (),
) -> SessionStart:
    """Return a session's first journal entry, and write nothing."""
    if task == "manual":
        assignment = Assignment()
    # The task is part of the seed, so that one person's tasks never share an order.
    rng = np.random.default_rng([seed, *task.encode()])
    return SessionStart(
        participant=participant,
        task=task,
        kind=kind,
        started=now(),
        seed=seed,
        condition=assignment.condition,
        rotation=assignment.rotation,
        design=design_of(catalogue),
        versions=_versions(),
        overrides=overrides,
        order=plan_order(catalogue, task, assignment, rng),
    )


@cache
def _versions() -> dict[str, str]:
    versions = {"eyespy": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions | {"system": f"{platform.system()} {platform.release()}"}


def create_session(study: Study, start: SessionStart) -> Path:
    """Make the session's folder. The journal comes last: without it no session has begun."""
    folder = study.session_folder(start.participant, start.task)
    images = [planned.image for planned in start.order]
    for image in [*images, NOISE_IMAGE] if start.task == "viewing" else images:
        (folder / image).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(study.stimuli / image.removeprefix(f"{IMAGES}/"), folder / image)
    write_text(folder / "study.toml", settings_text(study.settings), sync=True)
    write_text(folder / "rig.toml", settings_text(study.rig), sync=True)
    if not (folder / NOTES).exists():
        title = f"Notes on the {start.task} session of {start.participant}, begun {start.started}"
        write_text(folder / NOTES, f"{title}\n\n")
    with replacing(folder / JOURNAL) as draft:
        journal.append(draft, start.model_dump())
    return folder


def discard_session(folder: Path) -> None:
    """Take back a session in which nothing was shown. Notes stay, if someone has added any."""
    for name in (JOURNAL, TRIALS, "study.toml", "rig.toml"):
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / IMAGES, ignore_errors=True)
    if re.fullmatch(rb"Notes on [^\n]+ begun \S+\s*", (folder / NOTES).read_bytes()):
        (folder / NOTES).unlink()
    with suppress(OSError):  # Unless they hold something else.
        folder.rmdir()
        folder.parent.rmdir()

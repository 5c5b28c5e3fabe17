"""The choice between the two readers. Nothing above this asks who recorded a session."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import pandas as pd
from pydantic import Field, ValidationError

from eyespy.common.errors import InputError
from eyespy.common.files import digest
from eyespy.common.wording import without_folders
from eyespy.sessions.from_journal import read_journalled
from eyespy.sessions.from_recording import read_adopted
from eyespy.sessions.shape import Session
from eyespy.stimuli.timelines import record_path
from eyespy.study import journal
from eyespy.study.adoption import ADOPTION, Adoption
from eyespy.study.folder import Study
from eyespy.study.keys import SessionKey
from eyespy.study.records import Kind, PartStart, SessionStart
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.study.settings.adopt import Adopt
from eyespy.study.settings.rig import Rig
from eyespy.study.settings.study import Settings


@dataclass(frozen=True)
class Header:
    """What can be known of a session without reading its recordings."""

    key: SessionKey
    kind: Kind
    started: str
    design: dict[str, str]
    """Sessions of a task are pooled only if these agree. ``geometry`` is always among them."""
    has_gaze: bool
    seed: int
    """For random draws that must come out the same each time."""
    picture_digests: dict[str, str] = field(default_factory=dict)


def is_session(folder: Path) -> bool:
    return (folder / JOURNAL).exists() or _is_adopted(folder)


def _is_adopted(folder: Path) -> bool:
    return (folder / ADOPTION).exists()


def read_header(folder: Path) -> Header:
    if _is_adopted(folder):
        adoption = Adoption.read(folder)
        design = {"geometry": "x".join(map(str, adoption.screen_px))}
        seed = zlib.crc32(adoption.key.path.encode())
        return Header(
            adoption.key, adoption.kind, adoption.started, design, has_gaze=True, seed=seed
        )
    start, parts = _opening(folder)
    has_gaze = any(part.has_gaze for part in parts)
    return Header(
        start.key,
        start.kind,
        start.started,
        start.design,
        has_gaze,
        start.seed,
        start.picture_digests,
    )


class _Unplanned(SessionStart):
    """A session's start without its plan, which would take most of the time to read."""

    format_version: int = Field(ge=1, le=journal.FORMAT_VERSION)
    order: tuple[()] = Field((), validation_alias="")


def _opening(folder: Path) -> tuple[SessionStart, list[PartStart]]:
    """The first two lines of a journal are enough, unless something is amiss with them."""
    with suppress(ValueError, ValidationError):
        start, part = islice(journal.lines(folder / JOURNAL), 2)
        return _Unplanned.model_validate_json(start), [PartStart.model_validate_json(part)]
    record = SessionRecord.open(folder)
    return record.start, record.parts


def read_session(study: Study, folder: Path) -> Session:
    session = _read(study, folder)
    said = {key: without_folders(v) for key, v in session.facts.items() if isinstance(v, str)}
    notes = tuple(map(without_folders, session.notes))
    return replace(session, facts={**session.facts, **said}, notes=notes)


def _read(study: Study, folder: Path) -> Session:
    if _is_adopted(folder):
        adoption = Adoption.read(folder)
        recording = folder / adoption.recording
        if adoption.digests and recording.exists() and digest(recording) not in adoption.digests:
            raise InputError(
                f"{recording}: it is not the recording that was adopted. Copy the original here "
                "again, or delete this folder and adopt again."
            )
        return read_adopted(study, folder)
    session = read_journalled(folder, study)
    session = replace(session, notes=(*session.notes, *_other_journals(folder)))
    if folder == study.data / session.key.path:
        return session

    def moved(table: pd.DataFrame, column: str) -> pd.DataFrame:
        paths = table[column].map(lambda path: study.placed(path, session.key, folder), "ignore")
        return table.assign(**{column: paths})

    return replace(
        session,
        trials=moved(session.trials, "image"),
        screens=moved(session.screens, "image"),
        audio=moved(session.audio, "file"),
    )


def _other_journals(folder: Path) -> Iterator[str]:
    lines = set((folder / JOURNAL).read_bytes().splitlines())
    for copy in sorted(folder.glob("journal?*.jsonl")):
        if set(copy.read_bytes().splitlines()) - lines:
            yield f"{copy.name} has entries that {JOURNAL} lacks. If it is right, rename it."


def session_inputs(study: Study, folder: Path) -> tuple[list[Path], list[object]]:
    """Return the files and the study's settings on which ``read_session`` depends."""
    own = list(folder.iterdir())
    if not _is_adopted(folder):
        builds = (record_path(study, task) for task in study.settings.listed_tasks)
        return sorted([*own, *filter(Path.is_file, builds)], key=str), []
    files = set(own)
    adopt, adoption = study.settings.adopt or Adopt(), Adoption.read(folder)
    files |= {study.root / study.placed(c, adoption.key, folder) for c in adoption.files.values()}
    for given in (study.root / name for name in (adopt.areas, adopt.images) if name):
        files |= set(given.rglob("*")) if given.is_dir() else {given}
    return sorted(files), [adopt, study.settings.task, study.given_rig]


def settings_as_run(study: Study, folder: Path) -> tuple[Settings, Rig | None]:
    """Return the settings and the rig of a session. An adopted one has only the study's."""
    if _is_adopted(folder):
        return study.settings, study.given_rig
    record = SessionRecord.open(folder)
    return record.settings, record.rig

"""The choice between the two readers. Nothing above this asks who recorded a session."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from eyespy.sessions.from_journal import read_journalled
from eyespy.sessions.from_recording import read_adopted
from eyespy.sessions.shape import Session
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
    return Header(start.key, start.kind, start.started, start.design, has_gaze, start.seed)


def _opening(folder: Path) -> tuple[SessionStart, list[PartStart]]:
    """The first two lines of a journal are enough, unless something is amiss with them."""
    with suppress(ValueError, ValidationError):
        start, part = journal.read(folder / JOURNAL, limit=2)
        return SessionStart.model_validate(start), [PartStart.model_validate(part)]
    record = SessionRecord.open(folder)
    return record.start, record.parts


def read_session(study: Study, folder: Path) -> Session:
    return read_adopted(study, folder) if _is_adopted(folder) else read_journalled(folder)


def session_inputs(study: Study, folder: Path) -> tuple[list[Path], list[object]]:
    """Return the files and the study's settings on which ``read_session`` depends."""
    files = {path for path in folder.iterdir() if path.is_file()}
    if not _is_adopted(folder):
        return sorted(files), []
    adopt = study.settings.adopt or Adopt()
    files |= {study.root / copy for copy in Adoption.read(folder).files.values()}
    for given in (study.root / name for name in (adopt.areas, adopt.images) if name):
        files |= set(given.rglob("*")) if given.is_dir() else {given}
    return sorted(files), [adopt, study.settings.task, study.given_rig]


def settings_as_run(study: Study, folder: Path) -> tuple[Settings, Rig | None]:
    """Return the settings and the rig of a session. An adopted one has only the study's."""
    if _is_adopted(folder):
        return study.settings, study.given_rig
    record = SessionRecord.open(folder)
    return record.settings, record.rig

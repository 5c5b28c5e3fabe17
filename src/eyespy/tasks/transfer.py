"""Getting each part's recording from the tracker, and each session into the backup folder."""

import re
import shutil
from pathlib import Path

from eyespy.common.errors import DeviceError
from eyespy.common.files import digest, keep_as_earlier, replacing
from eyespy.common.places import note_in
from eyespy.devices.tracker import Tracker
from eyespy.study.folder import Study
from eyespy.study.records import Fetched, PartStart, SessionStart
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.tasks.log import SessionLog


def unfetched(session: SessionRecord) -> list[PartStart]:
    """Return the parts with finished trials whose recording is absent, or has changed since."""
    digests = {entry.part: entry.digest for entry in session.of(Fetched)}
    used = {trial.part for trial in session.trials}
    return [
        part
        for part in session.parts
        if part.edf and part.part in used
        if not (path := session.folder / part.edf).is_file()
        or digest(path) != digests.get(part.part)
    ]


def fetch(tracker: Tracker, log: SessionLog, part: PartStart) -> None:
    assert part.edf is not None
    tracker.fetch(part.edf, log.folder / part.edf)
    log.add(Fetched(part=part.part, digest=digest(log.folder / part.edf)))


def backup_of(study: Study, backup_folder: str, start: SessionStart) -> Path:
    """Return where a session is copied. The name is unique even if studies share the folder."""
    stamp = re.sub(r"\D", "", start.started)[:14]
    root = study.backup_root(backup_folder)
    return root / start.participant / f"{start.key.folder_name}-{stamp}-{start.seed}"


def require_backup_folder(study: Study) -> None:
    """Make sure that the rig's backup folder exists, and is apart from the sessions themselves."""
    root = study.backup_root(study.rig.backup_folder)
    if root.resolve().is_relative_to(study.data.resolve()):
        raise DeviceError(f"{root}: backup_folder in rig.toml must lie outside the study's data.")
    try:
        # Without its parents: a missing parent is most likely a disk that is not plugged in.
        root.mkdir(exist_ok=True)
    except OSError as fault:
        raise DeviceError(
            f"{root}: the backup folder cannot be reached ({fault.strerror}). Connect its disk, or "
            "correct backup_folder in rig.toml."
        ) from None


def back_up(study: Study, session: SessionRecord) -> Path | None:
    """Copy what is new in a session to the rig's backup folder, and read each copy back."""
    if not study.rig.backup_folder:
        return None
    require_backup_folder(study)
    target = backup_of(study, study.rig.backup_folder, session.start)
    recorded = {part.edf for part in session.parts}
    try:
        note_in(study.root, target)
        # The journal goes last, so that a backup with a current journal is a whole one.
        for source in sorted(session.folder.rglob("*"), key=lambda path: path.name == JOURNAL):
            name = source.relative_to(session.folder)
            if source.is_file() and not name.parts[0].startswith("."):
                irreplaceable = source.name in recorded or source.suffix.lower() == ".wav"
                _copy(source, target / name, irreplaceable)
    except OSError as fault:
        raise DeviceError(
            f"{target}: the backup failed ({fault.strerror or fault}). Connect that disk or make "
            "room on it."
        ) from None
    return target


def _copy(source: Path, copy: Path, keep_earlier: bool) -> None:
    wanted = digest(source)
    if copy.is_file() and digest(copy) == wanted:
        return
    with replacing(copy, sync=True) as draft:
        shutil.copyfile(source, draft)
        if digest(draft) != wanted:
            raise OSError(f"the copy of {source.name} differs from the original")
        if keep_earlier and copy.is_file():
            keep_as_earlier(copy)

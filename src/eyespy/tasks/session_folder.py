"""A new session's folder, which holds all that it will show."""

import re
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from eyespy.common.files import digest, replacing, write_text
from eyespy.study import journal
from eyespy.study.catalogue import digest_of
from eyespy.study.folder import Study
from eyespy.study.records import IMAGES, SessionStart
from eyespy.study.session import JOURNAL
from eyespy.study.settings.base import settings_text
from eyespy.study.settings.rig import Screen
from eyespy.tasks.scripts import SCRIPT, Script

NOTES = "notes.txt"
TRIALS = "trials.csv"
PREPARED = {IMAGES, NOTES, SCRIPT, "study.toml", "rig.toml"}
"""All that a session's folder holds before it has a journal."""


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def geometry_digest(screen: Screen) -> str:
    lengths = (screen.width_px, screen.height_px, screen.width_mm, screen.height_mm)
    return digest_of(*map(float, (*lengths, screen.distance_mm)))


def create_session(study: Study, start: SessionStart, script: Script | None = None) -> Path:
    """Make the session's folder. The journal comes last: without it no session has begun."""
    folder = study.session_folder(*start.key)
    folder.mkdir(parents=True, exist_ok=True)
    pictures = {shown.image for planned in start.order for shown in planned.timeline.show}
    digests = {}
    for name in sorted({name for planned in start.order for name in planned.timeline.files}):
        (folder / IMAGES / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(study.stimuli / name, folder / IMAGES / name)
        if name in pictures:
            digests[name] = digest(folder / IMAGES / name)
    if script:
        shutil.copyfile(script.path, folder / SCRIPT)
    write_text(folder / "study.toml", settings_text(study.settings), sync=True)
    write_text(folder / "rig.toml", settings_text(study.rig), sync=True)
    if not (folder / NOTES).exists():
        title = f"Notes on the {start.task} session of {start.participant}, begun {start.started}"
        write_text(folder / NOTES, f"{title}\n\n")
    with replacing(folder / JOURNAL) as draft:
        journal.append(draft, start.model_dump() | {"picture_digests": digests})
    return folder


def discard_session(folder: Path) -> None:
    """Take back a session in which nothing was shown. Notes stay, if someone has added any."""
    for name in (JOURNAL, TRIALS, SCRIPT, "study.toml", "rig.toml"):
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / IMAGES, ignore_errors=True)
    if re.fullmatch(rb"Notes on [^\n]+ begun \S+\s*", (folder / NOTES).read_bytes()):
        (folder / NOTES).unlink()
    with suppress(OSError):  # Unless they hold something else.
        folder.rmdir()
        folder.parent.rmdir()

"""What a session's own record says of who it is and of what it recorded."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from eyespy.common.errors import InputError
from eyespy.common.sound_prints import SoundPrint
from eyespy.study import journal
from eyespy.study.adoption import ADOPTION, Adoption
from eyespy.study.keys import FIRST_SESSION, SessionKey
from eyespy.study.session import JOURNAL


class Identity(NamedTuple):
    key: SessionKey
    started: str
    marks: tuple[str, ...]
    """Digests that every copy of the session shares, and no other session has."""


def identity_of(folder: Path) -> Identity | None:
    """Return None if the folder has no readable record."""
    try:
        if (folder / ADOPTION).exists():
            adoption = Adoption.read(folder)
            return Identity(adoption.key, adoption.started, adoption.digests)
        start = journal.read(folder / JOURNAL, limit=1)[0]
        key = SessionKey(start["participant"], start["task"], start.get("session", FIRST_SESSION))
        mark = hashlib.sha256(f"{start['started']} {start['seed']}".encode()).hexdigest()
    except (InputError, OSError, LookupError):
        return None
    return Identity(key, start["started"], (mark,))


def recorded_prints(folder: Path) -> dict[str, SoundPrint]:
    """Return the print of each sound file as recorded or adopted. Release 0.1.0 took none."""
    if (folder / ADOPTION).exists():
        return Adoption.read(folder).sounds
    entries = journal.read(folder / JOURNAL)
    return {e["wav"]: SoundPrint(**e["wav_print"]) for e in entries if e.get("wav_print")}


def folders_with_records(top: Path) -> Iterator[Path]:
    """Yield the folders of sessions at any depth, but for hidden ones."""
    seen = set()
    for folder, inner, files in os.walk(top, followlinks=True):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        if (real := os.path.realpath(folder)) in seen:  # a link may lead in a circle
            inner.clear()
        elif JOURNAL in files or ADOPTION in files:
            yield Path(folder)
        seen.add(real)

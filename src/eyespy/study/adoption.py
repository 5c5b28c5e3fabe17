"""The record of a session that another program ran, kept beside its copied files."""

import json
from pathlib import Path
from typing import Self

from eyespy.common.errors import InputError
from eyespy.study.keys import SessionKey
from eyespy.study.records import Entry, Kind
from eyespy.study.settings.base import require_known_version

ADOPTION = "adopted.json"
FORMAT_VERSION = 1


class Adoption(Entry):
    format_version: int = FORMAT_VERSION
    participant: str
    task: str
    session: str
    kind: Kind = "real"
    started: str = ""
    """ISO 8601, from the recording's header."""
    recording: str
    """The copy's name in the session folder."""
    screen_px: tuple[int, int]
    files: dict[str, str]
    """Where each file that the messages name was copied to, counted from the study folder.

    The keys are the names as written. A file that was not found has no entry."""
    digests: tuple[str, ...] = ()
    """What tells this recording from any other, in each form in which it was found."""

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.participant, self.task, self.session)

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / ADOPTION
        try:
            stored = dict(json.loads(path.read_bytes()))
            require_known_version(path, stored.get("format_version"), FORMAT_VERSION)
            return cls.model_validate(stored)
        except (ValueError, TypeError):
            raise InputError(
                f"{path}: it is damaged. Delete its folder, and adopt the recording again."
            ) from None

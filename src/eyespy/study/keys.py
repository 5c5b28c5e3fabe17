"""What names a session: who, which task, and which visit."""

from pathlib import Path
from typing import NamedTuple, Self

FIRST_SESSION = "1"


def plain_session(text: str) -> str:
    """Session 02 is session 2."""
    return str(int(text)) if text.isdecimal() else text


class SessionKey(NamedTuple):
    participant: str
    task: str
    session: str = FIRST_SESSION
    """Tells apart the same person's runs of a task, as on another day."""

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        task, _, session = folder.name.partition(".")
        return cls(folder.parent.name, task, session or FIRST_SESSION)

    @property
    def folder_name(self) -> str:
        """The folder in data/PARTICIPANT: TASK, or TASK.2 for a second session."""
        return self.task if self.session == FIRST_SESSION else f"{self.task}.{self.session}"

    @property
    def path(self) -> str:
        return f"{self.participant}/{self.folder_name}"

    def __str__(self) -> str:
        return f"{self.participant} {self.folder_name}"

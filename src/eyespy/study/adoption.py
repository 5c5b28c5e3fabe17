"""The record of a session that another program ran, kept beside its copied files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import Field

from eyespy.common.errors import InputError
from eyespy.common.files import write_text
from eyespy.common.sound_prints import SoundPrint
from eyespy.study.keys import SessionKey
from eyespy.study.records import Kind
from eyespy.study.stored import Stored

ADOPTION = "adopted.json"
WITHDRAWN = "withdrawn.json"
SOUNDS = "audio"
SHOWN = "shown"


class Adoption(Stored):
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
    names: dict[str, str] = Field(default_factory=dict)
    """What to call each picture whose name as written would not tell it from the others."""
    n_trials: int = 0
    """As `adopt` last counted them."""
    digests: tuple[str, ...] = ()
    """What tells this recording from any other, in each form in which it was found."""
    sounds: dict[str, SoundPrint] = Field(default_factory=dict)
    """The print of each sound file as it was copied, by the copy's name."""

    def with_files(self, files: dict[str, str], folder: Path) -> Self:
        """Add to ``files``, and take the prints of the sounds among them in ``folder``."""
        copies = (Path(copy) for copy in files.values())
        sounds = {
            copy.name: SoundPrint.of(folder / SOUNDS / copy.name)
            for copy in copies
            if copy.parent.name == SOUNDS
        }
        return self.model_copy(update={"files": self.files | files, "sounds": self.sounds | sounds})

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.participant, self.task, self.session)

    def write(self, folder: Path) -> None:
        write_text(folder / ADOPTION, self.model_dump_json(indent=1) + "\n", sync=True)

    @classmethod
    def read(cls, folder: Path) -> Self:
        if (record := cls.of_file(folder / ADOPTION)) is None:
            raise InputError(
                f"{folder / ADOPTION}: it is damaged. Delete its folder, and adopt the recording "
                "again."
            )
        return record


class _Withdrawn(Stored):
    digests: list[str]


def read_withdrawn(study_folder: Path) -> frozenset[str]:
    """Return the digests of the recordings that must never be adopted again."""
    path = study_folder / WITHDRAWN
    if not path.exists():
        return frozenset()
    if (record := _Withdrawn.of_file(path)) is None:
        raise InputError(
            f"{path}: it is damaged, so the recordings of people who withdrew are unknown. Restore "
            "it from a backup, or delete it and keep their originals out of the source."
        )
    return frozenset(record.digests)


def add_withdrawn(study_folder: Path, digests: Iterable[str]) -> None:
    """Keep digests, which say nothing of the person, in an order that does not group them."""
    record = _Withdrawn(digests=sorted(read_withdrawn(study_folder).union(digests)))
    write_text(study_folder / WITHDRAWN, record.model_dump_json(indent=1) + "\n", sync=True)

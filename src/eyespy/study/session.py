"""A stored session: its journal and the settings that it ran with."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from eyespy.common.errors import InputError
from eyespy.study import journal
from eyespy.study.records import AnyEntry, Entry, PartStart, SessionEnd, SessionStart, TrialEnd
from eyespy.study.settings.base import read_settings
from eyespy.study.settings.rig import Rig
from eyespy.study.settings.study import Settings
from eyespy.study.upgrade import is_first_format, upgraded

JOURNAL = "journal.jsonl"
Chosen = TypeVar("Chosen", bound=Entry)


@cache
def _entries() -> TypeAdapter[tuple[AnyEntry, ...]]:
    return TypeAdapter(tuple[AnyEntry, ...])


def _once_each(path: Path, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    """Drop the lines that a merge of two copies doubled."""
    first: dict[object, Entry] = {}
    for place, entry in enumerate(entries):
        name: object = place
        if isinstance(entry, TrialEnd):
            name = f"trial {entry.trial}"
        elif isinstance(entry, PartStart):
            name = f"part {entry.part}"
        elif isinstance(entry, SessionStart):
            name = "the session's start"
        if first.setdefault(name, entry) != entry:
            raise InputError(
                f"{path}: it records {name} twice, in different ways. Restore the file from a "
                "backup, or delete the line that belongs to another session."
            )
    return tuple(first.values())


@dataclass(frozen=True)
class SessionRecord:
    """One participant's run of one task, as far as it has got."""

    folder: Path
    entries: tuple[Entry, ...]

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / JOURNAL
        try:
            entries = _entries().validate_python(journal.read(path))
        except ValidationError as faults:
            fault = faults.errors()[0]
            raise InputError(
                f"{path}: entry {int(fault['loc'][0]) + 1} is damaged ({fault['loc'][-1]}: "
                f"{fault['msg']}). Restore the file from a backup."
            ) from None
        if not entries or not isinstance(entries[0], SessionStart):
            raise InputError(
                f"{path}: it does not record the start of a session. Restore the file from a "
                "backup, or move the folder out of data/."
            )
        start, record = entries[0], cls(folder, _once_each(path, entries))
        if is_first_format(start):
            later, screen = record.entries[1:], record.rig.screen
            return cls(folder, upgraded(start, later, record.settings, screen))
        return record

    def of(self, kind: type[Chosen]) -> list[Chosen]:
        """Return the entries of one kind, in order."""
        return [entry for entry in self.entries if isinstance(entry, kind)]

    @property
    def start(self) -> SessionStart:
        return cast(SessionStart, self.entries[0])

    @property
    def parts(self) -> list[PartStart]:
        return self.of(PartStart)

    @property
    def trials(self) -> list[TrialEnd]:
        return self.of(TrialEnd)

    @property
    def finished(self) -> bool:
        return bool(self.of(SessionEnd))

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.folder / "study.toml", Settings)

    @cached_property
    def rig(self) -> Rig:
        return read_settings(self.folder / "rig.toml", Rig)

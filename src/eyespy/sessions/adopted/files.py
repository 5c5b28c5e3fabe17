"""The files that a recording names: where they are, and which could not be used."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from eyespy.common.errors import InputError
from eyespy.common.wording import how_many

FileKind = Literal["picture", "area file", "draw list", "audio file"]
Locate = Callable[[str, FileKind], Path | None]
"""Finds a file by its path as the recording spells it, with forward slashes."""
_Content = TypeVar("_Content")
_REMEDIES = {"draw list": " A draw list names a trial's pictures; --images can stand in for it."}


class NamedFile(NamedTuple):
    spelling: str
    kind: FileKind
    path: Path | None


class Files:
    """Looks for each file once and reads it once, and keeps notes of what went wrong."""

    def __init__(self, locate: Locate) -> None:
        self._locate = locate
        self._contents: dict[Path, Any] = {}
        self._notes: list[str] = []
        self.named: dict[tuple[str, FileKind], NamedFile] = {}

    def find(self, spelling: str, kind: FileKind) -> Path | None:
        if (spelling, kind) not in self.named:
            self.named[spelling, kind] = NamedFile(spelling, kind, self._locate(spelling, kind))
        return self.named[spelling, kind].path

    def read(self, path: Path | None, reader: Callable[[Path], _Content]) -> _Content | None:
        """Return what ``reader`` makes of the file, or None if it is missing or unreadable."""
        if path and path not in self._contents:
            self._contents[path] = None
            try:
                self._contents[path] = reader(path)
            except InputError as fault:
                self.note(str(fault).replace(str(path), path.name))
        content: _Content | None = self._contents[path] if path else None
        return content

    def do_without(self, kind: FileKind) -> None:
        """Stop missing the files of this kind, because something stands in for them."""
        self.named = {key: f for key, f in self.named.items() if f.path or f.kind != kind}

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)

    @property
    def notes(self) -> tuple[str, ...]:
        missing = defaultdict(list)
        for file in self.named.values():
            if file.path is None:
                missing[file.kind].append(file.spelling)
        absent = (
            f"Not found, {how_many(len(names), kind)}: {listed(names)}.{_REMEDIES.get(kind, '')}"
            for kind, names in missing.items()
        )
        return (*absent, *self._notes)


def listed(things: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(map(str, things)))

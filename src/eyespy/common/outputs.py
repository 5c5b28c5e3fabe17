"""The one guard on results: eyespy replaces or deletes only what it wrote and nobody has changed.

Each command leaves a hidden receipt beside its files, with their digests.
"""

import json
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from eyespy.common.errors import InputError, require_known_version
from eyespy.common.files import digest, write_text
from eyespy.common.holds import rename
from eyespy.common.older_outputs import older_files
from eyespy.common.places import note_in, study_around

FORMAT_VERSION = 1
RECEIPT = ".eyespy.json"
Inputs = Iterable[Path | str | None]


@dataclass(frozen=True)
class Receipt:
    """What one command wrote into one folder."""

    path: Path
    command: str
    files: dict[str, str] = field(default_factory=dict)
    """Digests by path from the folder. They are blank for a file that is known to have changed."""
    edited: tuple[str, ...] = ()
    """Earlier results that somebody had changed, by the names under which they were kept."""
    sources: tuple[str, ...] = ()
    """Those inputs that lay in a study, as paths from it."""

    @classmethod
    def read(cls, path: Path) -> "Receipt":
        """A receipt that is missing or damaged claims nothing."""
        try:
            stored = json.loads(path.read_bytes())
            require_known_version(path, stored.get("format_version"), FORMAT_VERSION)
            files = {name: str(mark) for name, mark in stored["files"].items() if _is_inside(name)}
            edited = tuple(filter(_is_inside, stored["edited"]))
            return cls(path, stored["command"], files, edited, tuple(stored.get("sources", ())))
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls(path, "")

    @classmethod
    def of(cls, folder: Path, command: str) -> "Receipt":
        """Return a command's receipt, or else what its other records in the folder amount to."""
        stored = cls.read(folder / f".{command}{RECEIPT}")
        if stored.command:
            return stored
        older = older_files(folder, command)
        return cls(stored.path, command, {name: older[name] for name in older if _is_inside(name)})

    @property
    def folder(self) -> Path:
        return self.path.parent

    def is_unchanged(self, name: str, digest_of: Callable[[Path], str] = digest) -> bool:
        path = self.folder / name
        return path.is_file() and digest_of(path) == self.files.get(name)

    def write(self) -> None:
        stored = {name: value for name, value in vars(self).items() if name != "path"}
        write_text(self.path, json.dumps({"format_version": FORMAT_VERSION, **stored}, indent=1))


def _is_inside(name: str) -> bool:
    path = PureWindowsPath(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """Yield a folder that is removed afterwards.

    On Windows, a file that was made in one of tempfile's stays its owner's alone wherever it moves.
    """
    folder = parent / f".partial-{uuid.uuid4().hex[:12]}"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _say(sentence: str) -> None:
    print(f"Warning: {sentence}", file=sys.stderr)


@contextmanager
def output_folder(
    out: Path | str, command: str, inputs: Inputs = (), warn: Callable[[str], None] = _say
) -> Iterator[Path]:
    """Yield an empty folder whose files then take the place of the command's last ones in ``out``.

    A result that somebody changed is kept under another name, and ``warn`` is told. Nothing
    changes if the block fails or writes nothing, or if anybody else's file is in the way.
    """
    out = Path(out)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: a file stands where a folder is needed. Name another folder.")
    is_new = not out.exists()
    try:
        with scratch_in(out) as draft:
            yield draft
            _publish(draft, Receipt.of(out, command), inputs, warn)
    finally:
        if is_new and out.is_dir() and not any(out.iterdir()):
            out.rmdir()


@contextmanager
def output_file(out: Path | str, command: str, inputs: Inputs = ()) -> Iterator[Path]:
    """Do as `output_folder` for one file, whose draft is yielded. A refusal comes at once."""
    out, inputs = Path(out), list(inputs)
    if out.is_dir():
        raise InputError(f"{out}: this is a folder, and a file is needed. Add a file's name.")
    last = Receipt.read(out.with_name(f".{out.name}{RECEIPT}"))
    if last.command != command:
        last = Receipt(last.path, command)
    _require_free(last, [out.name], inputs)
    with scratch_in(out.parent) as draft:
        yield draft / out.name
        _publish(draft, last, inputs, _say)


def _require_free(last: Receipt, names: Iterable[str], inputs: Inputs) -> None:
    given = {Path(path).resolve() for path in inputs if path}
    for name in names:
        if not (path := last.folder / name).exists():
            continue
        if path.resolve() in given:
            raise InputError(f"{path}: a result would overwrite it. Choose another --out.")
        if name not in last.files or path.is_dir():
            raise InputError(
                f"{path}: a result would overwrite it, and this command did not write "
                "it. Move or rename it, or write the results elsewhere."
            )


def _publish(draft: Path, last: Receipt, inputs: Inputs, warn: Callable[[str], None]) -> None:
    """The old files go before the new ones come, so that they never stand side by side.

    The new come in the order written, and the last of them goes first: where it stands, all do.
    """
    paths = sorted(filter(Path.is_file, draft.rglob("*")), key=lambda p: p.stat().st_mtime_ns)
    new = {path.relative_to(draft).as_posix(): digest(path) for path in paths}
    if not new:
        return
    folder, inputs = last.folder, list(inputs)
    old = [name for name in reversed(last.files) if (folder / name).is_file()]
    _require_free(last, [*new, *old], inputs)
    edited = {name: _spare_name(folder, name) for name in old if not last.is_unchanged(name)}
    moved: dict[Path, Path] = {}
    try:
        for name in old:
            place = folder / edited[name] if name in edited else draft / f".old-{len(moved)}"
            moved[folder / name] = rename(folder / name, place)
    except OSError as fault:
        for original, place in reversed(moved.items()):
            rename(place, original)
        raise InputError(
            f"{folder / name}: it cannot be replaced ({fault.strerror}), so the old results stay. "
            "Close it in Excel or whichever program has it open, and run the command again."
        ) from None
    kept = [name for name in (*last.edited, *edited.values()) if (folder / name).exists()]
    given = {Path(path).resolve() for path in inputs if path}
    studies = {path: study for path in given if (study := study_around(path))}
    sources = sorted(path.relative_to(study).as_posix() for path, study in studies.items())
    Receipt(last.path, last.command, new, tuple(kept), tuple(sources)).write()
    for study in set(studies.values()):
        note_in(study, last.path)
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        rename(draft / name, folder / name)
    for name, spare in edited.items():
        warn(f"{name} was changed after eyespy wrote it. That version is kept as {spare}.")


def _spare_name(folder: Path, name: str) -> str:
    path = Path(name)
    names = (path.with_stem(f"{path.stem}.edited-{n}").as_posix() for n in range(1, 10**6))
    return next(spare for spare in names if not (folder / spare).exists())

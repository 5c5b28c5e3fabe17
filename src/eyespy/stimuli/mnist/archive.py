"""NIST Special Database 19 as people download it: by_class or by_write, zipped or unpacked."""

import hashlib
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from eyespy.common.errors import InputError

NO_LABEL = 10
"""The label of every digit in by_write, which does not say what they are."""
_LIMIT_BYTES = 1_000_000
# The folders 30 to 39 are the numerals, by ASCII code. Their train_ folders only repeat the others.
_BY_CLASS = re.compile(r"(?:^|/)3(\d)/hsf_\d+/[^/.][^/]*\.png$", re.IGNORECASE)
_BY_WRITE = re.compile(r"(?:^|/)f\d+_\d+/d\d+_\d+/[^/.][^/]*\.png$", re.IGNORECASE)
_NO_DIGITS = re.compile(r"by_class/[4-7][0-9a-f]|.*/train_3\d|f\d+_\d+/[ulc]\d+_\d+")


@dataclass(frozen=True)
class Archive:
    """The digit images of an archive, sorted by label and name."""

    names: list[str]
    labels: list[int]
    read: Callable[[str], bytes]
    """Returns an image's file, or nothing if it is damaged or far too large."""


def fingerprint(path: Path) -> str:
    """Return a text that changes whenever the archive does, without reading its images."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder. Check the archive's path.")
    files = sorted(_walk(path).items()) if path.is_dir() else [(path.name, str(path))]
    state = hashlib.sha256()
    for name, file in files:
        status = os.stat(file)  # noqa: PTH116 (a Path for each of 400,000 files costs seconds)
        state.update(os.fsencode(f"{name} {status.st_size} {status.st_mtime_ns}\n"))
    return state.hexdigest()


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    if path.is_dir():
        files = _walk(path)

        def read_file(name: str) -> bytes:
            with Path(files[name]).open("rb") as stream:
                return stream.read(_LIMIT_BYTES)

        yield Archive(*_digits(path, files), read_file)
        return
    try:
        zipped = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise InputError(
            f"{path}: it is not a whole zip file. Name by_class.zip or by_write.zip of Special "
            "Database 19's second edition, or download it again if it was cut short."
        ) from None

    def read_member(name: str) -> bytes:
        try:
            with zipped.open(members[name]) as stream:
                return stream.read(_LIMIT_BYTES)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            return b""

    with zipped:
        members = _digit_members(zipped)
        yield Archive(*_digits(path, members), read_member)


def _digit_members(zipped: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Take the digits' entries out of a zip file's list, and free the rest of it.

    by_class.zip lists 1.55 million files, which fill a gigabyte. A quarter of them are digits.
    """
    zipped.NameToInfo.clear()
    members = {}
    while zipped.filelist:
        entry = zipped.filelist.pop()
        name = entry.filename.replace("\\", "/")  # As older Windows tools write it.
        if _BY_CLASS.search(name) or _BY_WRITE.search(name):
            members[name] = entry
    return members


def _walk(root: Path) -> dict[str, str]:
    """Return the PNG files by the names that they would have in the zip, less the letters."""
    root = root.resolve()
    base = root.parent if root.name in ("by_class", "by_write") else root
    files: dict[str, str] = {}
    for folder, inner, names in os.walk(root):
        here = Path(folder)
        inner[:] = [name for name in inner if not _NO_DIGITS.fullmatch(f"{here.name}/{name}")]
        prefix = "".join(f"{part}/" for part in here.relative_to(base).parts)
        files |= {prefix + n: folder + os.sep + n for n in names if n.lower().endswith(".png")}
    return files


def _digits(path: Path, names: Iterable[str]) -> tuple[list[str], list[int]]:
    # Where both layouts are present they hold the same images, and by_class has the labels.
    found = [(int(match[1]), name) for name in names if (match := _BY_CLASS.search(name))]
    found = sorted(found or [(NO_LABEL, name) for name in names if _BY_WRITE.search(name)])
    if not found:
        raise InputError(
            f"{path}: it has no digit images such as by_class/30/hsf_0/hsf_0_00000.png or "
            "by_write/hsf_0/f0000_14/d0000_14/d0000_14_00000.png. Name by_class.zip or "
            "by_write.zip itself, or the folder that it was unpacked into."
        )
    return [name for _, name in found], [label for label, _ in found]

"""Where things that were made from a study lie outside it, so that a withdrawal finds them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from eyespy.common.files import replacing

PLACES = ".outputs"
"""In a study, a file with a line for each receipt or backup that lies outside it."""


def study_around(path: Path) -> Path | None:
    folders = (path, *path.parents)
    return next(
        (f for f in folders if (f / "study.toml").is_file() and (f / "data").is_dir()), None
    )


def note_in(study_folder: Path, made: Path) -> None:
    """Let a withdrawal find what was made from a study, wherever it went."""
    made = made.resolve()
    if not made.is_relative_to(study_folder.resolve()) and made not in noted_in(study_folder):
        with suppress(OSError), (study_folder / PLACES).open("ab") as places:  # it may be read-only
            places.write(_line(study_folder, made))


def _line(study_folder: Path, place: Path) -> bytes:
    """A full path would name the user. One from home also holds once the study has moved."""
    if place.is_relative_to(home := Path.home().resolve()):
        place = "~" / place.relative_to(home)
    else:
        with suppress(ValueError):  # on Windows, another drive
            place = Path(os.path.relpath(place, study_folder.resolve()))
    return os.fsencode(place.as_posix()) + b"\n"


def forget(study_folder: Path, erased: Iterable[Path]) -> None:
    """A backup's path names its participant."""
    noted, gone = noted_in(study_folder), {path.resolve() for path in erased}
    if not gone.isdisjoint(noted):
        kept = (_line(study_folder, path) for path in noted if path not in gone)
        with replacing(study_folder / PLACES) as draft:
            draft.write_bytes(b"".join(kept))


def noted_in(study_folder: Path) -> list[Path]:
    places = study_folder / PLACES
    lines = places.read_bytes().splitlines() if places.is_file() else []
    return [(study_folder / Path(os.fsdecode(line)).expanduser()).resolve() for line in lines]

"""Another program's recordings, copied into a study that every analysis command can read."""

import filecmp
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from eyespy.common import pictures
from eyespy.common.errors import InputError
from eyespy.common.files import write_text
from eyespy.exchange.adopt.choices import new_study_text, with_choices, with_digit_words
from eyespy.exchange.adopt.copying import Copier
from eyespy.exchange.adopt.intake import Intake
from eyespy.exchange.adopt.summary import Adopted
from eyespy.recordings.shapes import read_shapes
from eyespy.sessions.shape import Session
from eyespy.study.folder import Study
from eyespy.study.settings.base import parse_settings, read_toml_text
from eyespy.study.settings.study import Settings
from eyespy.tasks.admission import exclusive

_IMAGES = "stimuli/images"


def adopt(
    source: Path | str,
    study: Path | str,
    *,
    participant: str | None = None,
    stimulus: str | None = None,
    onset: str | None = None,
    end: str | None = None,
    trial_start: str | None = None,
    trial_end: str | None = None,
    images: Path | str | None = None,
    areas: Path | str | None = None,
    expect: str | None = None,
    read_aloud: bool = False,
    language: str | None = None,
    audio_start: str | None = None,
    audio_file: str | None = None,
    screen_px: tuple[int, int] | None = None,
) -> Adopted:
    """Copy the recordings in ``source`` that ``study`` lacks, with the files that they name.

    The study is made if need be. Each option that is given goes into its study.toml, where it is
    explained, and holds for later runs too. A recording that cannot be adopted is listed in
    ``failed``, and the others go on; if none is left, an `InputError` says why.
    """
    source, root = Path(source).resolve(), Path(study)
    _require_apart(source, root.resolve())
    chosen: dict[str, object] = {
        "participant": participant,
        "stimulus": stimulus,
        "onset": onset,
        "end": end,
        "trial_start": trial_start,
        "trial_end": trial_end,
        "audio_start": audio_start,
        "audio_file": audio_file,
        "expect": expect,
        "read_aloud": read_aloud,
        "screen_px": screen_px and list(screen_px),
    }
    chosen = {name: value for name, value in chosen.items() if value}
    # Either way of scoring speech replaces the other from an earlier run.
    if expect or read_aloud:
        chosen = {"expect": None, "read_aloud": False} | chosen
    given_pictures = _pictures(_given(images, source)) if images else []
    table = _given(areas, source) if areas else None
    if table:
        read_shapes(table)
    file, done = root / "study.toml", Adopted(root)
    text = read_toml_text(file) if file.exists() else new_study_text(root.resolve().name)
    before = (
        Study.open(root)
        if file.exists()
        else Study(root, parse_settings(text, Settings, file), None)
    )
    copier = Copier(before)
    with _made(root), exclusive(before), copier.tentatively():
        if images:
            chosen["images"] = _IMAGES
            done.notes += _copy_pictures(given_pictures, root / _IMAGES, copier)
        if table:
            chosen["areas"] = copier.store(table, before.stimuli).relative_to(root).as_posix()
        spoken: dict[str, object] = {"language": language} if language else {}
        tables = {"adopt": chosen, "answers": spoken}
        text = with_choices(text, before.settings, tables)
        opened = replace(before, settings=parse_settings(text, Settings, "The options"))

        def confirm(session: Session) -> None:
            nonlocal text
            if expect or not file.exists():
                text = with_digit_words(text, session)
            if not file.exists() or read_toml_text(file) != text:
                write_text(file, text, sync=True)
            copier.keep()

        read_all = bool(images) or opened.settings != before.settings
        Intake(opened, copier, done, confirm, read_all).take(source, given_pictures)
    return done


def _require_apart(source: Path, root: Path) -> None:
    if not source.exists():
        raise InputError(f"{source}: there is no such folder. Check the name.")
    if root.is_file():
        raise InputError(f"{root}: this is a file. Name a folder for the study.")
    if root.is_relative_to(source) or source.is_relative_to(root):
        raise InputError(
            f"{root}: the study and {source} must not lie one inside the other, so that the "
            "originals stay untouched. Name a folder beside them for the study."
        )


def _given(path: Path | str, source: Path) -> Path:
    """A path counts from the working folder or, if it is not there, from the source."""
    return next((each for each in (Path(path), source / path) if each.exists()), Path(path))


def _pictures(folder: Path) -> list[Path]:
    found = [
        path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() in pictures.SUFFIXES
    ]
    if not found:
        raise InputError(f"{folder}: this is no folder with pictures in it. Check --images.")
    return [folder.resolve() / path.name for path in found]


def _copy_pictures(given: Sequence[Path], folder: Path, copier: Copier) -> list[str]:
    """Pictures keep their names here, since those tie them to the stimuli."""
    notes = []
    for path in given:
        if not (copy := folder / path.name).exists():
            copier.copy(path, copy)
        elif not filecmp.cmp(path, copy, shallow=False):
            notes.append(
                f"{copy} differs from {path}, and is kept. To replace it, delete it first."
            )
    return notes


@contextmanager
def _made(root: Path) -> Iterator[None]:
    """Make the study's folder, and leave nothing of a study that comes to nothing."""
    is_new = not root.exists()
    root.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        if not (root / "study.toml").exists():
            with suppress(OSError):
                (root / "data" / ".lock").unlink(missing_ok=True)
                (root / "data").rmdir()
                if is_new:
                    root.rmdir()

"""Spoken answers from any files and folders of trial recordings."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.progress import track
from eyespy.speech.answers import MODEL_PROBLEM, find_answers
from eyespy.study.folder import Study
from eyespy.study.settings.base import read_settings
from eyespy.study.settings.speech import Answers
from eyespy.study.settings.study import Settings
from eyespy.study.settings.tasks import Verbal

_SUFFIXES = (".wav", ".flac")
_SESSION_FILES = 500  # comparing answers takes memory by the square of their number


def transcribe(
    paths: Iterable[Path | str] | Path | str,
    study: Path | str | None = None,
    model: Path | str | None = None,
) -> pd.DataFrame:
    """Time and recognise the answers in WAV or FLAC files, one file a trial.

    Parameters
    ----------
    paths
        Files, and folders to search at any depth. The files of one folder count as one session.
    study
        The study whose timing and answer words apply. Without it, those of the study.toml beside
        or above a recording do, and failing that the default protocol's.
    model
        A Whisper model's name or folder, in place of the study's.

    Returns
    -------
    The table of `eyespy.speech.answers.find_answers`, with each file's ``folder`` last.
    """
    sessions = list(_sessions([paths] if isinstance(paths, Path | str) else paths))
    if not sessions:
        raise InputError("No recordings were named. Give WAV or FLAC files, or their folders.")
    named = None if study is None else [Study.open(study).root]
    protocols = [_protocol(named or _with_settings(files[0]), model) for files in sessions]
    progress = track(range(sum(map(len, sessions))), "Listening")
    next(progress)
    tables = [
        find_answers(files, verbal, answers, lambda: next(progress, None)).assign(
            folder=files[0].parent.as_posix()
        )
        for files, (verbal, answers) in zip(sessions, protocols, strict=True)
    ]
    table = pd.concat(tables, ignore_index=True)
    table.attrs[MODEL_PROBLEM] = max(each.attrs[MODEL_PROBLEM] for each in tables)
    return table


def _with_settings(recording: Path) -> list[Path]:
    """Return the recording's session, which holds the settings as run, and then its study."""
    return [folder for folder in recording.resolve().parents if (folder / "study.toml").is_file()]


def _protocol(folders: list[Path], model: Path | str | None) -> tuple[Verbal, Answers]:
    """Read the first folder's settings. Paths in them count from the last."""
    verbal, answers = Verbal(), Answers()
    if folders:
        settings = read_settings(folders[0] / "study.toml", Settings)
        verbal, answers = settings.verbal, settings.answers.located(folders[-1])
        if not answers.words:
            raise InputError(
                f"{folders[0]}: the study lists no answer words. Add [answers.words] to its "
                "study.toml, or run 'eyespy analyze', which times its speech without them."
            )
    return verbal, answers if model is None else answers.model_copy(update={"model": str(model)})


def _sessions(paths: Iterable[Path | str]) -> Iterator[list[Path]]:
    by_folder: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in map(Path, paths):
        for file in _recordings(path):
            by_folder[file.parent.resolve()].setdefault(file.name, file)
    for by_name in by_folder.values():
        files = list(by_name.values())
        size = math.ceil(len(files) / math.ceil(len(files) / _SESSION_FILES))
        yield from (files[first : first + size] for first in range(0, len(files), size))


def _recordings(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    # The Windows shell leaves a pattern such as *.wav for the program to expand.
    candidates = path.rglob("*") if path.is_dir() else path.parent.glob(path.name)
    # macOS leaves a hidden "._name.wav", which holds no sound, beside each file on a USB stick.
    found = sorted(
        file
        for file in candidates
        if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and not file.is_dir()
    )
    if found:
        return found
    fault = "it holds no WAV or FLAC file" if path.is_dir() else "there is no such file or folder"
    raise InputError(f"{path}: {fault}. Check the path.")

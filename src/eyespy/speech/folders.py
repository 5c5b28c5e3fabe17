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
from eyespy.study.settings.speech import Answers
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
        The study whose timing and answer words apply. Without it, the default protocol's do.
    model
        A Whisper model's name or folder, in place of the study's.

    Returns
    -------
    The table of `eyespy.speech.answers.find_answers`, with each file's ``folder`` last.
    """
    verbal, answers = Verbal(), Answers()
    if study is not None:
        opened = Study.open(study)
        verbal, answers = opened.settings.verbal, opened.settings.answers.located(opened.root)
        if not answers.words:
            raise InputError(
                f"{opened.root}: the study lists no answer words. Add [answers.words] to its "
                "study.toml, or run 'eyespy analyze', which times its speech without them."
            )
    if model is not None:
        answers = answers.model_copy(update={"model": str(model)})
    sessions = list(_sessions([paths] if isinstance(paths, Path | str) else paths))
    if not sessions:
        raise InputError("No recordings were named. Give WAV or FLAC files, or their folders.")
    progress = track(range(sum(map(len, sessions))), "Listening")
    next(progress)
    tables = [
        find_answers(files, verbal, answers, lambda: next(progress, None)).assign(
            folder=files[0].parent.as_posix()
        )
        for files in sessions
    ]
    table = pd.concat(tables, ignore_index=True)
    table.attrs[MODEL_PROBLEM] = max(each.attrs[MODEL_PROBLEM] for each in tables)
    return table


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

"""Spoken answers from any files and folders of trial recordings."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import ValidationError

from eyespy.common.errors import InputError
from eyespy.common.progress import track
from eyespy.speech.answers import MODEL_PROBLEM, hear_recordings
from eyespy.speech.expected import is_right, read_expected, with_synonyms
from eyespy.speech.listening import Listening, Window
from eyespy.speech.recognition.wording import WordList
from eyespy.speech.words.files import find_words
from eyespy.study.folder import Study
from eyespy.study.settings.base import read_settings
from eyespy.study.settings.speech import Answers
from eyespy.study.settings.study import Settings
from eyespy.study.settings.tasks import Verbal

_SUFFIXES = (".wav", ".flac")
_ANY_SOUND = (*_SUFFIXES, ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".au", ".caf", ".w64")
_SESSION_FILES = 500  # comparing answers takes memory by the square of their number


def transcribe(
    paths: Iterable[Path | str] | Path | str,
    study: Path | str | None = None,
    model: Path | str | None = None,
    *,
    listen: Literal["answer", "words"] | None = None,
    words: Iterable[str] | str = (),
    expect: Path | str | None = None,
    language: str | None = None,
) -> pd.DataFrame:
    """Time and recognise the answers in sound files, one file a trial.

    Parameters
    ----------
    paths
        Files, and folders to search at any depth. The files of one folder count as one session.
    study
        The study whose timing and answer words apply. Without it, those of the study.toml beside
        or above a recording do, and failing that the default protocol's.
    model
        A Whisper model's name or folder, in place of the study's.
    listen
        ``"answer"`` takes one answer from anywhere in each file, with no study, beep or set length.
        ``"words"`` takes every word, and gives the table of `eyespy.speech.words.files.find_words`.
    words
        With ``listen``, the words to listen for. Synonyms are written ``"sofa|couch"``.
    expect
        With ``listen``, a table with the columns ``file`` and ``expect``. All its answers join
        the list, and each file's own is used only to score it. For ``"words"`` it has each text.
    language
        With ``listen``, the code of the language spoken. The default is ``"en"``.

    Returns
    -------
    The table of `eyespy.speech.answers.find_answers`, with each file's ``folder`` before ``said``.
    With ``expect`` it also has ``expect`` and ``correct``.
    """
    if listen not in (None, "answer", "words"):
        raise InputError(f"--listen takes 'answer' or 'words', not {listen!r}.")
    if not listen and (words or expect or language):
        raise InputError("--words, --expect and --language go with --listen. Add --listen answer.")
    given = [paths] if isinstance(paths, Path | str) else paths
    sessions = list(_sessions(given, _ANY_SOUND if listen else _SUFFIXES))
    if not sessions:
        raise InputError("No recordings were named. Give sound files, or their folders.")
    files = [file for session in sessions for file in session]
    expected = {} if expect is None else read_expected(Path(expect), files)
    listed = [*filter(str.strip, words.split(",") if isinstance(words, str) else words)]
    if listen == "words":
        answers = _on_its_own(_stated(study, language), listed)[1]
        return find_words(files, _with_model(answers, model), expected)
    right: dict[Path, str] = {}
    if listen:
        stated = _stated(study, language)
        known = [*(each.split("|") for each in listed), *_spoken_groups(stated)]
        right = {file: with_synonyms(each, known) for file, each in expected.items()}
        own = WordList(stated)
        enough = not listed and all(way in own for r in right.values() for way in r.split("|"))
        expects = [] if enough else [*listed, *right.values()]
        protocols = len(sessions) * [_on_its_own(stated, expects)]
    else:
        named = None if study is None else [Study.open(study).root]
        protocols = [_protocol(named or _with_settings(session[0])) for session in sessions]
    progress = track(files, "Listening")
    next(progress)
    tables = []
    for session, (listening, answers) in zip(sessions, protocols, strict=True):
        recordings = [(file, listening) for file in session]
        table = hear_recordings(
            recordings, _with_model(answers, model), lambda: next(progress, None)
        )
        table.insert(len(table.columns) - 1, "folder", session[0].parent.as_posix())
        tables.append(table)
    table = pd.concat(tables, ignore_index=True)
    if expect is not None:
        table["expect"] = pd.Series([expected.get(file) for file in files], dtype="str")
        table["correct"] = is_right(table, pd.Series(map(right.get, files), dtype="str"))
    table.attrs[MODEL_PROBLEM] = max(each.attrs[MODEL_PROBLEM] for each in tables)
    return table


def _with_model(answers: Answers, model: Path | str | None) -> Answers:
    return answers if model is None else answers.model_copy(update={"model": str(model)})


def _stated(study: Path | str | None, language: str | None) -> Answers:
    """Return the study's answer settings, or else an empty list, in the language asked for."""
    answers = Answers(words={})
    if study is not None:
        opened = Study.open(study)
        answers = opened.settings.answers.located(opened.root)
    try:
        return Answers(**answers.model_dump() | {"language": language or answers.language})
    except ValidationError:
        raise InputError(
            f"--language: '{language}' is no code that Whisper knows, such as en, de or fr."
        ) from None


def _spoken_groups(answers: Answers) -> list[tuple[str, ...]]:
    """Return each answer with the words for it. The English digits are known anyway."""
    return [] if answers.are_digits else [(key, *said) for key, said in answers.words.items()]


def _on_its_own(answers: Answers, expects: list[str]) -> tuple[Listening, Answers]:
    """Listen to the whole file. Only a study's own list is closed to other words."""
    if answers.words and not expects:
        return Listening((Window(1, 0, math.inf),)), answers
    return Listening((Window(1, 0, math.inf, "any word"),)), answers.expecting(expects)


def _with_settings(recording: Path) -> list[Path]:
    """Return the recording's session, which holds the settings as run, and then its study."""
    return [folder for folder in recording.resolve().parents if (folder / "study.toml").is_file()]


def _protocol(folders: list[Path]) -> tuple[Listening, Answers]:
    """Read the first folder's settings. Paths in them count from the last."""
    verbal, answers = Verbal(), Answers()
    if folders:
        settings = read_settings(folders[0] / "study.toml", Settings)
        verbal, answers = settings.verbal, settings.answers.located(folders[-1])
        if not answers.words:
            raise InputError(
                f"{folders[0]}: the study lists no answer words. Add [answers.words] to its "
                "study.toml, or add --listen answer, which needs no list."
            )
    return Listening.of_verbal(verbal), answers


def _sessions(paths: Iterable[Path | str], suffixes: tuple[str, ...]) -> Iterator[list[Path]]:
    by_folder: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in map(Path, paths):
        for file in _recordings(path, suffixes):
            by_folder[file.parent.resolve()].setdefault(file.name, file)
    for by_name in by_folder.values():
        files = list(by_name.values())
        size = math.ceil(len(files) / math.ceil(len(files) / _SESSION_FILES))
        yield from (files[first : first + size] for first in range(0, len(files), size))


def _recordings(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if path.is_file():
        return [path]
    # The Windows shell leaves a pattern such as *.wav for the program to expand.
    candidates = path.rglob("*") if path.is_dir() else path.parent.glob(path.name)
    # macOS leaves a hidden "._name.wav", which holds no sound, beside each file on a USB stick.
    found = sorted(
        file
        for file in candidates
        if file.suffix.lower() in suffixes and not file.name.startswith(".") and not file.is_dir()
    )
    if found:
        return found
    kinds = "WAV or FLAC" if suffixes == _SUFFIXES else "sound"
    fault = f"it holds no {kinds} file" if path.is_dir() else "there is no such file or folder"
    raise InputError(f"{path}: {fault}. Check the path.")

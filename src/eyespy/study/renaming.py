"""Answers that have another name in study.toml now than when a session ran."""

from pathlib import Path

from eyespy.common.files import folded
from eyespy.study.folder import Study
from eyespy.study.session import JOURNAL
from eyespy.study.settings.base import read_settings
from eyespy.study.settings.study import Settings


def answer_for(study: Study, word: str) -> str | None:
    """Return the answer that a spoken word stands for now."""
    listed = study.settings.answers.words.items()
    return next((name for name, said in listed if folded(word) in map(folded, said)), None)


def renamed_answers(study: Study, folder: Path) -> dict[str, str | None]:
    """Return the session's answers that are no longer listed, each with its word's answer now."""
    if not (folder / JOURNAL).exists():
        return {}
    then = read_settings(folder / "study.toml", Settings).answers.words
    now = study.settings.answers.words
    return {name: answer_for(study, said[0]) for name, said in then.items() if name not in now}

"""A study's spoken answers beside their recordings, for listening and for export."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.pipeline.session_steps import SessionSteps
from eyespy.pipeline.steps import StudyTables
from eyespy.sessions.answer_rows import Decisions, audio_files, valid_decisions
from eyespy.study.judgements import read_decisions
from eyespy.study.session import SessionRecord


@dataclass(frozen=True)
class Spoken:
    """One verbal session. The times in ``heard`` and ``decisions`` count from each WAV's start."""

    session: SessionRecord
    wavs: dict[int, Path]
    heard: pd.DataFrame
    """The recogniser's table, with each row's trial."""
    decisions: Decisions
    answers: pd.DataFrame
    """The session's rows of answers.csv."""


def spoken_sessions(tables: StudyTables) -> Iterator[Spoken]:
    """Return the analysed verbal sessions, read one at a time; refuse a study that has none."""
    verbal = [steps for steps in tables.sessions if steps.speech.arrow("heard")]
    if not verbal:
        raise InputError(
            f"{tables.study.root}: there are no spoken answers, because the analysis uses no "
            "session of the verbal task. Record one with 'eyespy run'."
            + "".join(f"\n  {key}: {why.sentence}" for key, why in tables.unused.items())
        )
    return map(_read, verbal)


def unread_sessions(tables: StudyTables) -> list[str]:
    """Return a sentence for each verbal session that could not be analysed."""
    return [f"{key} is left out: {why.sentence}" for key, why in tables.failures.items()]


def _read(steps: SessionSteps) -> Spoken:
    session = SessionRecord.open(steps.folder)
    wavs = audio_files(steps.study.root, steps.shape())
    return Spoken(
        session,
        wavs,
        steps.speech.table("heard"),
        valid_decisions(wavs, read_decisions(steps.study, session.start.key)),
        steps.joined.table("answers"),
    )

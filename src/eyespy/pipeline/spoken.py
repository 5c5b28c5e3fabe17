"""A study's spoken answers beside their recordings, for listening and for export."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.pipeline.session_steps import SessionSteps
from eyespy.pipeline.steps import StudyTables
from eyespy.sessions.answer_rows import Decisions, valid_decisions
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
    verbal = [steps for steps in tables.sessions if steps.folder.name == "verbal"]
    if not verbal:
        reasons = pd.concat([tables.failed, tables.choice.left_out]).itertuples(index=False)
        raise InputError(
            f"{tables.study.root}: there are no spoken answers, because the analysis uses no "
            "session of the verbal task. Record one with 'eyespy run'."
            + "".join(f"\n  {who}: {why}" for who, task, why in reasons if task == "verbal")
        )
    return map(_read, verbal)


def unread_sessions(tables: StudyTables) -> list[str]:
    """Return a sentence for each verbal session that could not be analysed."""
    failed = tables.failed.itertuples(index=False)
    return [f"{who} is left out: {why}" for who, task, why in failed if task == "verbal"]


def _read(steps: SessionSteps) -> Spoken:
    session = SessionRecord.open(steps.folder)
    return Spoken(
        session,
        {trial.trial: session.folder / trial.wav for trial in session.trials if trial.wav},
        steps.speech.table("heard"),
        valid_decisions(session, read_decisions(steps.study, session.start.key)),
        steps.joined.table("answers"),
    )

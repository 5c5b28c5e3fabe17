"""A study's spoken answers beside their recordings, for listening and for export."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.pipeline.hearing import listenings
from eyespy.pipeline.session_steps import SessionSteps
from eyespy.pipeline.steps import StudyTables
from eyespy.sessions.answer_rows import Decisions, audio_files, valid_decisions
from eyespy.sessions.readers import Header
from eyespy.speech.listening import Listening
from eyespy.study.judgements import read_decisions


@dataclass(frozen=True)
class Spoken:
    """One session with speech. Only ``answers`` counts time from the trial's onset; the rest
    counts from each recording's first sample."""

    header: Header
    name: str
    """The participant, followed by ``/task`` if the study has speech in several tasks or visits."""
    wavs: dict[int, Path]
    listenings: dict[int, Listening]
    heard: pd.DataFrame
    """The recogniser's table, with each row's trial."""
    decisions: Decisions
    answers: pd.DataFrame
    """The session's spoken rows of answers.csv."""
    steps: SessionSteps

    def with_doubtful_words(self) -> dict[tuple[int, int], bool]:
        """Return each trial and prompt that counts and has a doubtful word (True) or only start."""
        if not self.steps.joined.arrow("words"):
            return {}
        words = self.steps.joined.table("words").assign(doubtful=pd.col("status") == "doubtful")
        waiting = words[(words["doubtful"] | words["onset_doubtful"]) & words["excluded"].isna()]
        rows = waiting.sort_values("doubtful")[["trial", "prompt", "doubtful"]].to_numpy()
        return {(trial, prompt): doubtful for trial, prompt, doubtful in rows}


def with_speech(tables: StudyTables) -> list[SessionSteps]:
    """Return the analysed sessions that have spoken answers; refuse a study that has none."""
    found = [steps for steps in tables.sessions if steps.speech.arrow("heard")]
    if not found:
        raise InputError(
            f"{tables.study.root}: there are no spoken answers, because no analysed session has "
            "sound recordings. Record one with 'eyespy run', or bring some in with 'eyespy adopt'."
            + "".join(f"\n  {key}: {why.sentence}" for key, why in tables.unused.items())
        )
    return found


def spoken_sessions(tables: StudyTables) -> Iterator[Spoken]:
    """Return the sessions that have spoken answers, read one at a time."""
    sessions = with_speech(tables)
    several = len({steps.header.key.folder_name for steps in sessions}) > 1
    return (
        _read(steps, steps.header.key.path if several else steps.header.key.participant)
        for steps in sessions
    )


def unread_sessions(tables: StudyTables) -> list[str]:
    """Return a sentence for each session that could not be analysed, or heard in full."""
    found = [f"{key} is left out: {why.sentence}" for key, why in tables.failures.items()]
    return found + [
        f"{steps.header.key}: {note}"
        for steps in tables.sessions
        if steps.gaze.arrow("unheard")
        for note in steps.shape().notes
    ]


def _read(steps: SessionSteps, name: str) -> Spoken:
    study, session, answers = steps.study, steps.shape(), steps.joined.table("answers")
    wavs = audio_files(study.root, session)
    return Spoken(
        steps.header,
        name,
        wavs,
        listenings(session.audio, session.prompts, bool(study.settings.answers.words)),
        steps.speech.table("heard"),
        valid_decisions(wavs, read_decisions(study, session.key)),
        answers[answers["answered_by"] == "voice"],
        steps,
    )

"""What people decided about a session: its rating, and corrections to its spoken answers.

Both are journals under review/, one folder a participant. Nothing in them is overwritten: the
latest entry about a thing counts.
"""

from pathlib import Path
from typing import Literal

from eyespy.study import journal
from eyespy.study.folder import Study
from eyespy.study.keys import FIRST_SESSION, SessionKey
from eyespy.study.records import Entry

Grade = Literal["good", "fair", "poor"]


class Rating(Entry):
    task: str
    session: str = FIRST_SESSION
    grade: Grade
    note: str = ""


class Decision(Entry):
    """A listener's verdict on one answer. Times count from the start of the WAV."""

    task: str = "verbal"
    """Version 1 of the format names neither task nor session: there was only this one."""
    session: str = FIRST_SESSION
    trial: int
    prompt: int
    wav_digest: str
    """SHA-256 of the WAV that was heard, so that a verdict never lands on another recording."""
    undone: bool = False
    """Takes back the earlier verdicts on this answer."""
    answer: str | None = None
    """None where nothing was said, and blank for speech that is only timed."""
    onset_ms: float | None = None
    offset_ms: float | None = None
    audit: bool = False
    """The answer was drawn at random from the accepted ones."""
    machine_answer: str | None = None


def decisions_file(study: Study, participant: str) -> Path:
    return study.review_folder(participant) / "answers.jsonl"


def save_rating(study: Study, participant: str, rating: Rating) -> None:
    journal.append(study.review_folder(participant) / "ratings.jsonl", rating.model_dump())


def read_rating(study: Study, key: SessionKey) -> Rating | None:
    entries = journal.read(study.review_folder(key.participant) / "ratings.jsonl")
    ratings = (Rating(**entry) for entry in reversed(entries))
    return next((each for each in ratings if _is_about(each, key)), None)


def save_decision(study: Study, participant: str, decision: Decision) -> None:
    journal.append(decisions_file(study, participant), decision.model_dump())


def read_decisions(study: Study, key: SessionKey) -> dict[tuple[int, int], Decision]:
    """Return the latest verdict on each (trial, prompt) of a session, unless it was undone."""
    every = (Decision(**entry) for entry in journal.read(decisions_file(study, key.participant)))
    latest = {(each.trial, each.prompt): each for each in every if _is_about(each, key)}
    return {answer: decision for answer, decision in latest.items() if not decision.undone}


def _is_about(entry: Rating | Decision, key: SessionKey) -> bool:
    return (entry.task, entry.session) == (key.task, key.session)

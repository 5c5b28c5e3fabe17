"""What people decided about a session: its rating, and corrections to its spoken answers.

Both are journals under review/, one folder a participant. Nothing in them is overwritten: the
latest entry about a thing counts, also if a sync client put it into a conflicted copy.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self, TypeVar, get_args

from pydantic import Field, ValidationError

from eyespy.common.errors import InputError
from eyespy.common.files import folded
from eyespy.common.sound_prints import SoundPrint
from eyespy.study import journal
from eyespy.study.folder import Study
from eyespy.study.identity import Identity, identity_of, recorded_prints
from eyespy.study.keys import FIRST_SESSION, SessionKey
from eyespy.study.records import Entry
from eyespy.study.renaming import answer_for, renamed_answers

Grade = Literal["good", "fair", "poor"]
RATINGS, DECISIONS, WORD_DECISIONS = "ratings", "answers", "words"


class Judgement(Entry):
    task: str
    session: str = FIRST_SESSION
    made: str = ""
    """ISO 8601, in UTC. Release 0.1.0 did not record it."""


class Rating(Judgement):
    grade: Grade
    note: str = ""
    session_mark: str = ""
    """Of the session that was rated, so that a rating never lands on one that takes its place."""


class OnRecording(Judgement):
    """Something that was decided by ear. Times count from the start of the WAV."""

    trial: int
    prompt: int
    wav_digest: str
    """SHA-256 of the WAV that was heard, so that a verdict never lands on another recording."""
    source: str = ""
    """The name of the file that it was imported from, if it was."""
    recorded_as: tuple[str, ...] = Field((), exclude=True)
    """The session's files that had this digest when recorded, however they were saved since."""

    def among(self, prints: Mapping[str, SoundPrint]) -> Self:
        """Fill in ``recorded_as``, from the prints of a session's files as they were recorded."""
        files = tuple(name for name in prints if prints[name].digest == self.wav_digest)
        return self.model_copy(update={"recorded_as": files})


class Decision(OnRecording):
    """A listener's verdict on one answer."""

    task: str = "verbal"
    """Release 0.1.0 names neither task nor session: there was only this one."""
    undone: bool = False
    """Takes back the earlier verdicts on this answer."""
    answer: str | None = None
    """None where nothing was said, and blank for speech that is only timed."""
    unlisted: bool = False
    """``answer`` is what was said, and not on the list."""
    inaudible: bool = False
    """Nobody can tell what was said, so the answer is left out."""
    word: str | None = None
    """The answer's spoken word, which outlasts a change of its name."""
    onset_ms: float | None = None
    offset_ms: float | None = None
    audit: bool = False
    """The answer was drawn at random from the accepted ones."""
    machine_answer: str | None = None


Kind = TypeVar("Kind", bound=Judgement)
Thing = TypeVar("Thing", bound=Hashable)


def decisions_file(study: Study, participant: str) -> Path:
    return study.review_folder(participant) / f"{DECISIONS}.jsonl"


def judgement_files(study: Study, participant: str, name: str) -> list[Path]:
    """Return a person's journals of one ``name``, with any copies of them."""
    homes = _homes(study.root / "review").get(folded(participant), ())
    return sorted(path for home in homes for path in home.glob(f"{name}*.jsonl*"))


def _homes(review: Path) -> Mapping[str, list[Path]]:
    """Return each code's folders. On some drives a folder's time does not tell of a new one."""
    return _by_code(review, tuple(e.name for e in os.scandir(review))) if review.is_dir() else {}


@lru_cache(maxsize=1)
def _by_code(review: Path, names: tuple[str, ...]) -> Mapping[str, list[Path]]:
    homes = defaultdict(list)
    for name in names:
        homes[folded(name).partition(" (")[0]].append(review / name)
    return homes


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def entries_about(path: Path, kind: type[Kind], key: SessionKey) -> list[Kind]:
    try:
        every = [kind(**entry) for entry in journal.read(path)]
    except ValidationError as faults:
        raise InputError(
            f"{path}: an entry is damaged ({faults.errors()[0]['loc'][0]}). Restore the file from "
            "a backup, or correct that line."
        ) from None
    return [each for each in every if (each.task, each.session) == (key.task, key.session)]


def _latest(
    copies: Iterable[list[Kind]], about: Callable[[Kind], Thing]
) -> dict[Thing, list[Kind]]:
    """Return the last word on each thing: several, if copies disagree and none gives its time."""
    histories: dict[Thing, dict[int, list[Kind]]] = {}
    for number, entries in enumerate(copies):
        for entry in entries:
            histories.setdefault(about(entry), {}).setdefault(number, []).append(entry)
    latest = {}
    for thing, by_copy in histories.items():
        every = list(by_copy.values())
        last = {
            own[-1]
            for own in every
            if not any(len(other) > len(own) and other[: len(own)] == own for other in every)
        }
        made = max(entry.made for entry in last)
        latest[thing] = [entry for entry in last if entry.made == made]
    return latest


def save_rating(study: Study, participant: str, rating: Rating) -> None:
    identity = identity_of(study.session_folder(participant, rating.task, rating.session))
    mark = identity.marks[0] if identity and identity.marks else ""
    entry = rating.model_dump() | {"made": now(), "session_mark": mark}
    path = study.review_folder(participant) / f"{RATINGS}.jsonl"
    if path.exists():
        entry["file_time_s"] = path.stat().st_mtime
    journal.append(path, entry)


def read_rating(study: Study, key: SessionKey) -> Rating | None:
    """Return the rating of the session that is there now. Of two in conflict, the worse counts."""
    if not (files := judgement_files(study, key.participant, RATINGS)):
        return None
    identity = identity_of(study.session_folder(*key))
    copies = [
        [each for each in entries_about(path, Rating, key) if _is_of(each, path, identity)]
        for path in files
    ]
    last = _latest(copies, lambda rating: None).get(None, [])
    return max(last, key=lambda each: (get_args(Grade).index(each.grade), each.note), default=None)


def _is_of(rating: Rating, path: Path, identity: Identity | None) -> bool:
    if identity is None:
        return True
    if rating.session_mark:
        return rating.session_mark in identity.marks
    # Release 0.1.0 marked none, but a file cannot rate a session that began after it was written.
    before_s = [entry["file_time_s"] for entry in journal.read(path) if "file_time_s" in entry]
    written_s: float = min([*before_s, path.stat().st_mtime])
    try:
        return written_s >= datetime.fromisoformat(identity.started).timestamp()
    except ValueError:
        return True


def save_decision(study: Study, participant: str, decision: Decision) -> None:
    word, *_ = study.settings.answers.words.get(decision.answer or "", [None])
    entry = decision.model_dump() | {"made": now(), "word": word}
    journal.append(decisions_file(study, participant), entry)


def read_decisions(study: Study, key: SessionKey) -> dict[tuple[int, int], Decision]:
    """Return the latest verdict on each (trial, prompt) of a session, in today's names of answers.

    There is none if it was undone, or if two copies disagree and neither says when.
    """
    copies = [
        entries_about(path, Decision, key)
        for path in judgement_files(study, key.participant, DECISIONS)
    ]
    standing = {
        answer: min(last, key=repr)
        for answer, last in _latest(copies, lambda each: (each.trial, each.prompt)).items()
        if len({each.answer for each in last}) == 1 and not any(each.undone for each in last)
    }
    if not standing:
        return {}
    folder = study.session_folder(*key)
    prints, renamed = recorded_prints(folder), renamed_answers(study, folder)

    def today(each: Decision) -> Decision:
        answer = each.answer
        if answer and answer not in study.settings.answers.words:
            answer = answer_for(study, each.word or answer) or renamed.get(answer) or answer
        machine = answer if each.machine_answer == each.answer else each.machine_answer
        changes = {"answer": answer, "machine_answer": renamed.get(machine or "") or machine}
        unlisted = each.unlisted and answer not in study.settings.answers.words
        return each.among(prints).model_copy(update=changes | {"unlisted": unlisted})

    return {answer: today(decision) for answer, decision in standing.items()}


def judgement_notes(study: Study, key: SessionKey) -> list[str]:
    """Return what is unusual about the files that judge a session."""
    notes = []
    kinds: dict[str, type[Judgement]] = {
        RATINGS: Rating,
        DECISIONS: Decision,
        WORD_DECISIONS: OnRecording,
    }
    for name, kind in kinds.items():
        for path in judgement_files(study, key.participant, name):
            where = path.relative_to(study.root).as_posix()
            is_copy = folded(where) != folded(f"review/{key.participant}/{name}.jsonl")
            if (is_copy or name == RATINGS) and entries_about(path, kind, key):
                if is_copy:
                    notes.append(
                        f"{where} is a conflicted copy. Its entries count too, and the latest wins."
                    )
                if name == RATINGS and not read_rating(study, key):
                    notes.append(f"its rating in {where} was given to an earlier session: unused.")
    return notes

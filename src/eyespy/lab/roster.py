"""Who has done what, and how their sessions were rated."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import pandas as pd

from eyespy.common.errors import InputError, spelling_hint
from eyespy.sessions.readers import is_session
from eyespy.sessions.roll import folder_key, placed_sessions
from eyespy.study.adoption import Adoption
from eyespy.study.folder import Study
from eyespy.study.identity import identity_of
from eyespy.study.judgements import Grade, Rating, read_rating, save_rating
from eyespy.study.keys import FIRST_SESSION, SessionKey, plain_session
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.study.timeline import PRACTICE
from eyespy.tasks.admission import checked_code, known_task, read_sessions
from eyespy.tasks.assignment import Assignment, usable_assignments
from eyespy.tasks.session_folder import NOTES
from eyespy.tasks.transfer import backup_of, unfetched

_COLUMNS = (
    *("participant", "task", "kind", "condition", "started", "trials", "planned_trials"),
    *("finished", "rating", "to_do", "session"),
)


@dataclass(frozen=True)
class Status:
    sessions: pd.DataFrame
    """One row a session. ``trials`` counts finished test trials, and ``to_do`` names the command
    that the session still needs: resume, recover or rate."""
    usable: dict[str, int]
    """For each condition and list, the usable real participants of the latest design."""
    faults: list[str]
    """A message for each session that cannot be read, or lies where it does not count."""

    def __str__(self) -> str:
        if self.sessions.empty:
            return "There are no sessions yet."
        table = self.sessions.drop(columns=["planned_trials", "finished"]).fillna("")
        table["started"] = table["started"].str[:16].str.replace("T", " ")
        table["trials"] = (
            table["trials"].astype(str) + "/" + self.sessions["planned_trials"].astype(str)
        )
        table.insert(2, "session", table.pop("session"))
        if (table["session"] == FIRST_SESSION).all():
            del table["session"]
        lines = [table.rename(columns={"to_do": "to do"}).to_string(index=False)]
        if any(self.usable.values()):
            counts = ", ".join(f"{name} {count}" for name, count in self.usable.items())
            lines.append(f"Usable real participants: {counts}")
        return "\n".join(lines)


def study_status(study: Path | str) -> Status:
    """Return the state of every session, and the balance of the conditions."""
    opened = Study.open(study)
    sessions, faults = read_sessions(opened)
    placed, against = placed_sessions(opened)
    sessions = [session for session in sessions if session.folder in placed]
    faults += [
        f"{folder_key(opened, folder)} is left out: {why.sentence}"
        for folder, why in against.items()
        if not any(str(folder) in fault for fault in faults)
    ]
    rows = [_row(opened, session) for session in sessions]
    adopted = (folder for folder in opened.adopted_folders() if folder in placed)
    rows += [_adopted_row(opened, Adoption.read(folder)) for folder in adopted]
    rows.sort(key=lambda row: str(row[0]))
    return Status(
        pd.DataFrame(rows, columns=list(_COLUMNS)),
        _usable(opened, [session for session in sessions if session.start.kind == "real"]),
        faults,
    )


def _usable(study: Study, real: list[SessionRecord]) -> dict[str, int]:
    """Count the people in each condition, and those with each list of each task."""
    listed = study.settings.listed_tasks

    def taken(sessions: list[SessionRecord]) -> list[Assignment]:
        latest = sessions[-1].start.design if sessions else {}
        return usable_assignments(study, sessions, "real", latest)

    counts = Counter(
        each.condition for each in taken([s for s in real if s.start.task not in listed])
    )
    usable = {condition.name: counts[condition.name] for condition in study.settings.conditions}
    for task in listed:
        lists = Counter(
            each.trial_list or 0 for each in taken([s for s in real if s.start.task == task])
        )
        usable |= {f"{task} (list {number})": lists[number] for number in sorted(lists)}
    return usable


def _row(study: Study, session: SessionRecord) -> tuple[object, ...]:
    start = session.start
    rating = read_rating(study, start.key)
    condition = "within" if start.rotation is not None else start.condition
    to_do: str | None
    if not session.finished:
        to_do = "resume"
    elif unfetched(session) or _lacks_backup(study, session):
        to_do = "recover"
    else:
        to_do = None if rating or start.kind != "real" else "rate"
    return (
        start.participant,
        start.task,
        start.kind,
        condition or (f"list {start.trial_list}" if start.trial_list else None),
        start.started,
        sum(trial.block != PRACTICE for trial in session.trials),
        len(start.tests),
        session.finished,
        rating.grade if rating else "unrated",
        to_do,
        start.key.session,
    )


def _adopted_row(study: Study, record: Adoption) -> tuple[object, ...]:
    """Nobody here saw the session run, so it is not waiting for a rating."""
    rating = read_rating(study, record.key)
    about = record.participant, record.task, record.kind, None, record.started
    grade = rating.grade if rating else "unrated"
    return (*about, record.n_trials, record.n_trials, True, grade, None, record.session)


def _lacks_backup(study: Study, session: SessionRecord) -> bool:
    if not study.rig.backup_folder:
        return False
    copy = backup_of(study, study.rig.backup_folder, session.start) / JOURNAL
    return not copy.is_file() or copy.stat().st_size != (session.folder / JOURNAL).stat().st_size


def rate_session(
    study: Path | str,
    task: str,
    participant: str,
    grade: str,
    note: str = "",
    *,
    session: str | int = FIRST_SESSION,
) -> Rating:
    """Rate a session's data good, fair or poor. Earlier ratings are kept, and the latest counts.

    The note also goes into the session's notes.txt.
    """
    opened = Study.open(study)
    folder = _session_folder(opened, checked_code(opened, participant), task, str(session))
    if grade.lower() not in get_args(Grade):
        raise InputError(f"{grade!r} is not a rating. {spelling_hint(grade, get_args(Grade))}")
    key = identity.key if (identity := identity_of(folder)) else SessionKey.of_folder(folder)
    rating = Rating(task=key.task, session=key.session, grade=grade.lower(), note=note)
    save_rating(opened, key.participant, rating)
    if note:
        with (folder / NOTES).open("a", encoding="utf-8") as notes:
            notes.write(f"Rated {rating.grade}: {note}\n")
    return rating


def _session_folder(study: Study, code: str, task: str, session: str) -> Path:
    folder = study.session_folder(code, known_task(study, task), plain_session(session))
    if not is_session(folder):
        raise InputError(
            f"{folder}: no session has begun here. Check the code, the task and --session with "
            "`eyespy status`."
        )
    return folder

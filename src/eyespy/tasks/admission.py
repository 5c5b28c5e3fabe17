"""The safeguards that a session passes before anything is shown or written."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import composed, folded, require_safe_name
from eyespy.common.holds import rename
from eyespy.devices.triggers import onset_code
from eyespy.study.folder import SET_ASIDE, Study
from eyespy.study.identity import folders_with_records
from eyespy.study.presets import TRAITS
from eyespy.study.records import Kind, SessionStart, differences
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.tasks.session_folder import PREPARED, geometry_digest

Ask = Callable[[str], bool]
"""Puts a yes-or-no question to the person at the terminal."""
_RANK: dict[Kind, int] = {"simulated": 0, "pilot": 1, "real": 2}


@dataclass(frozen=True)
class Waivers:
    """The safeguards that the experimenter waives for one real session."""

    before_verbal: bool = False
    new_design: bool = False
    accept_enlarged: bool = False


@contextmanager
def exclusive(study: Study) -> Iterator[None]:
    """Keep other eyespy processes from changing data/. The system frees a killed one's lock."""
    study.data.mkdir(exist_ok=True)
    lock = FileLock(study.data / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{study.root}: another eyespy is running a session of this study, or changing its "
            "data. Wait for it to end, or end it."
        ) from None
    try:
        yield
    finally:
        lock.release()


def read_sessions(study: Study) -> tuple[list[SessionRecord], list[str]]:
    """Return the sessions, oldest first, and a message for each that cannot be read."""
    sessions, faults = [], []
    for folder in study.session_folders():
        try:
            sessions.append(SessionRecord.open(folder))
        except InputError as fault:
            faults.append(str(fault))
    return sorted(sessions, key=lambda session: session.start.started), faults


def checked_code(study: Study, participant: str) -> str:
    """Return a participant's code, unless it is unsafe or could be taken for another."""
    code = require_safe_name(composed(participant), "a participant's code")
    for other in study.codes():
        if folded(other) == folded(code) and composed(other) != code:
            raise InputError(
                f"{study.data / other}: the code {code} differs from this one only in letter "
                f"case. Type {other} if it is the same person, or choose another code."
            )
    return code


def known_task(study: Study, task: str) -> str:
    """Return a task's name as study.toml spells it."""
    for known in study.settings.tasks:
        if folded(known) == folded(task):
            return known
    raise InputError(
        f"{study.root / 'study.toml'}: {task!r} is not among its tasks. "
        f"{spelling_hint(task, study.settings.tasks)}"
    )


def checked_task(study: Study, task: str) -> str:
    if (known := known_task(study, task)) not in study.settings.runnable_tasks:
        raise InputError(
            f"{study.root / 'study.toml'}: the task {task} is only analysed, not run. Bring in "
            "its recordings with `eyespy adopt`."
        )
    return known


def begun_session(study: Study, participant: str, task: str, session: str) -> SessionRecord:
    folder = study.session_folder(checked_code(study, participant), task, session)
    if not (folder / JOURNAL).is_file():
        raise InputError(
            f"{folder}: no session has begun here. Check the code and the task with `eyespy "
            "status`; a new session starts with `eyespy run`, without --resume."
        )
    return SessionRecord.open(folder)


def require_filled_rig(study: Study, has_gaze: bool, kind: Kind) -> None:
    """The first real session freezes the rig, so it must serve all of the study's tasks."""
    settings = study.settings
    others = [TRAITS[task].has_gaze for task in settings.short_tasks]
    others += [table.gaze for table in settings.listed_tasks.values()]
    tracked = has_gaze or (kind == "real" and any(others))
    if kind != "simulated" and tracked and not study.rig.tracker.address.strip():
        raise InputError(
            f"{study.root / 'rig.toml'}: it gives no tracker address, so nobody has filled it in "
            "yet. Check each value against your lab, and enter the Host PC's address under "
            "[tracker]. To try the task without a tracker, add --dummy."
        )


def require_trigger_codes(study: Study, start: SessionStart) -> None:
    """A wrong code must not wait for its trial to stop the session."""
    if study.rig.triggers.is_on:
        for planned in start.order:
            onset_code(planned.variables)


def require_resumable(
    study: Study, session: SessionRecord, kind: Kind, condition: str | None
) -> None:
    start = session.start
    if (start.kind == "simulated") != (kind == "simulated") or _RANK[start.kind] > _RANK[kind]:
        how = (
            "with --dummy"
            if start.kind == "simulated"
            else "without --dummy, --autopilot or --pilot"
        )
        raise InputError(f"{session.folder}: this session is {start.kind}. Resume it {how}.")
    if condition and condition.casefold() != (start.condition or "").casefold():
        raise InputError(
            f"{session.folder}: a resumed session keeps its condition. Leave out --condition."
        )
    if geometry_digest(study.rig.screen) != start.design["geometry"]:
        raise InputError(
            f"{study.root / 'rig.toml'}: [screen] has changed since this session began. Put back "
            f"the values that are in {session.folder / 'rig.toml'}."
        )


def must_set_aside(study: Study, own: Sequence[SessionRecord], start: SessionStart) -> bool:
    """Refuse to overwrite; tell whether rehearsals under the same code must make way.

    All the sessions under one code are of one kind, so that no rehearsal is ever taken for a
    part of a real person's data.
    """
    code, folder = start.participant, study.session_folder(*start.key)
    highest = max((session.start.kind for session in own), key=_RANK.__getitem__, default=None)
    if highest and _RANK[highest] > _RANK[start.kind]:
        raise InputError(
            f"{folder.parent}: {code} has {highest} sessions, so a {start.kind} one needs another "
            "code, such as TEST1."
        )
    same = next((session for session in own if session.start.key == start.key), None)
    if same and highest == start.kind:
        step = "" if same.finished else "Add --resume to go on with it, or "
        raise InputError(
            f"{folder}: {code} has {'finished' if same.finished else 'begun'} this task, and a "
            f"session is never overwritten. {step}{'c' if step else 'C'}hoose another code. "
            "For the same person on another day, add --session and its number."
        )
    found = {path.name for path in folder.glob("[!.]*")}
    if not same and found - PREPARED:
        raise InputError(
            f"{folder}: this folder has files but no readable journal, and it is never "
            "overwritten. Move it out of data/, or choose another code."
        )
    if highest in (None, start.kind):
        return False
    if moved := [s.folder for s in own if s.folder.parent != study.data / code]:
        raise InputError(f"{moved[0]}: this rehearsal has the same code. Move it out of data/.")
    if others := set(folders_with_records(study.data / code)) - {s.folder for s in own}:
        raise InputError(
            f"{min(others)}: this may be no rehearsal, and would be set aside with the rest. "
            f"Move the rehearsals of {code} out of data/ yourself, or choose another code."
        )
    return True


def set_aside(study: Study, code: str) -> Path:
    """Move a code's rehearsals, with their ratings, to where no analysis looks."""
    home = study.root / SET_ASIDE / code
    target = next(path for n in range(1, 10**6) if not (path := home / str(n)).exists())
    target.mkdir(parents=True)
    for name, folder in (("review", study.review_folder(code)), ("data", study.data / code)):
        if folder.exists():
            rename(folder, target / name)
    return target


def bring_back(study: Study, code: str, place: Path) -> None:
    """Undo ``set_aside`` for a session that never began, unless its folder now holds notes."""
    if not (study.data / code).exists():
        for name, folder in (("review", study.review_folder(code)), ("data", study.data / code)):
            if (place / name).exists():
                rename(place / name, folder)
        os.removedirs(place)


def design_objection(
    study: Study, real: Sequence[SessionRecord], start: SessionStart, family: Collection[str]
) -> str | None:
    """Say why a session could not be pooled with the ``real`` ones before it, if it could not.

    All tasks share the geometry, those of one ``family`` their stimuli, and each has its script.
    """
    own = [session for session in real if session.start.task == start.task]
    related = [session for session in real if session.start.task in family]
    # The latest real session that could tell of each: a waived change stands from then on.
    latest = {"script": own[-1:], "geometry": real[-1:]}
    changed = {
        name: session
        for name in start.design
        for session in latest.get(name, related[-1:])
        if name in differences(start.design, session.start.design)
    }
    if not changed:
        return None
    return (
        f"{study.root}: its {' and '.join(changed)} changed after real sessions began, so this "
        "session could not be pooled with them. Put back what is in "
        f"{next(iter(changed.values())).folder}, or add --new-design to go on with the change."
    )

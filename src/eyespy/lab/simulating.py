"""Whole sessions of simulated participants, through the live tasks' own code."""

import gc
import itertools
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from eyespy.common.errors import DeviceError, InputError
from eyespy.common.files import folded
from eyespy.common.progress import track
from eyespy.common.wording import how_many
from eyespy.pipeline.workers import run_jobs
from eyespy.simulation.rigs import virtual_rig, with_simulated_host
from eyespy.simulation.voices import Voices, voices_for
from eyespy.study.folder import Study
from eyespy.study.keys import FIRST_SESSION, SessionKey, plain_session
from eyespy.study.records import SessionStart
from eyespy.study.session import SessionRecord
from eyespy.tasks.admission import exclusive, read_sessions
from eyespy.tasks.assignment import assignment_of, usable_assignments
from eyespy.tasks.planning import RunnableTask, open_task, plan_session
from eyespy.tasks.session import run_task
from eyespy.tasks.session_folder import create_session
from eyespy.tasks.transfer import back_up, require_backup_folder

LIMIT_PARTICIPANTS = 2000


class _Person(NamedTuple):
    code: str
    seed: int
    """Of their first session, which gave them their voice and pace."""
    starts: list[SessionStart]


def simulate_participants(
    study: Path | str,
    participants: int,
    seed: int = 0,
    voices: Path | str | None = None,
    jobs: int = -1,
    *,
    session: str | int = FIRST_SESSION,
) -> pd.DataFrame:
    """Add simulated participants, who do each of the study's tasks on a virtual clock.

    They get the next free codes, and conditions that balance the earlier simulated ones. The same
    ``seed`` and code give the same person, however many ``jobs`` run (-1: one a core).
    ``voices`` is a folder of spoken words to use in place of the synthetic ones.
    With a later ``session``, the first simulated participants who lack it come back for it.

    Returns one row a session: participant, task, condition, trials and folder. Its
    ``attrs["skipped_voices"]`` names the clips whose word has no clear start or end.
    """
    if not 1 <= participants <= LIMIT_PARTICIPANTS or seed < 0 or jobs == 0:
        raise InputError(
            f"Simulate 1 to {LIMIT_PARTICIPANTS} participants, with a seed of 0 or more and at "
            "least one job."
        )
    opened = Study.open(study)
    tasks = [open_task(opened, name) for name in opened.settings.runnable_tasks]
    if not tasks:
        raise InputError(f"{opened.root}: its tasks are only analysed, so none can be simulated.")
    if opened.rig.backup_folder:
        require_backup_folder(opened)
    with exclusive(opened):
        if (visit := plain_session(str(session))) == FIRST_SESSION:
            people = _new_people(opened, tasks, participants, seed)
        else:
            people = _returning_people(opened, tasks, participants, seed, visit)
        orders = (start.order for person in people for start in person.starts)
        clips = voices_for(opened.settings.answers, itertools.chain(*orders), voices)
        # Starting a worker costs about as much as one participant.
        n_jobs = min(effective_n_jobs(jobs), (participants + 1) // 2)
        job = partial(_take_part, opened, clips)
        done = run_jobs(job, people, jobs=n_jobs, cluster=None)
        rows: dict[str, list[tuple[object, ...]]] = {}
        try:
            for code, sessions in track(done, "Simulating participants", participants):
                rows[code] = sessions
        finally:
            for person in people:
                if person.code not in rows:
                    _discard(opened, person)
    table = pd.DataFrame(
        [row for person in people for row in rows[person.code]],
        columns=["participant", "task", "condition", "trials", "folder"],
    )
    table.attrs["skipped_voices"] = clips.skipped if clips else ()
    return table


def _new_people(
    study: Study, tasks: Sequence[RunnableTask], count: int, seed: int
) -> list[_Person]:
    sessions, _ = read_sessions(study)
    families = {task.family: task for task in tasks}
    taken = {
        family: usable_assignments(
            study, [s for s in sessions if s.start.task in family], "simulated", task.design
        )
        for family, task in families.items()
    }
    used = {folded(code) for code in study.codes()}
    used |= {folded(path.name) for path in study.root.glob("review/*")}
    free = (number for number in itertools.count(1) if f"p{number:02}" not in used)
    people = []
    for number in itertools.islice(free, count):
        rng = np.random.default_rng([seed, number])
        own_seed = int(rng.integers(2**32))
        for family, task in families.items():
            taken[family].append(task.assign(taken[family], rng))
        code = f"P{number:02}"
        starts = [plan_session(t, code, "simulated", taken[t.family][-1], own_seed) for t in tasks]
        people.append(_Person(code, own_seed, starts))
    return people


def _returning_people(
    study: Study, tasks: Sequence[RunnableTask], count: int, seed: int, session: str
) -> list[_Person]:
    """They keep their conditions and lists, as real people do, and get new orders."""
    firsts = {
        first.start.key: first
        for first in read_sessions(study)[0]
        if first.start.kind == "simulated"
    }
    codes = [
        code
        for code in sorted({key.participant for key in firsts}, key=lambda code: (len(code), code))
        if all(SessionKey(code, task.name) in firsts for task in tasks)
        if not any(study.session_folder(code, task.name, session).exists() for task in tasks)
    ]
    if len(codes) < count:
        raise InputError(
            f"{study.root}: it has {how_many(len(codes), 'simulated participant')} with session 1 "
            f"and without session {session}, not {count}. Simulate more without --session first."
        )
    people = []
    for code in codes[:count]:
        earlier = [firsts[SessionKey(code, task.name)] for task in tasks]
        person_seed = earlier[0].start.seed
        own_seed = int(
            np.random.default_rng([seed, person_seed, *session.encode()]).integers(2**32)
        )
        starts = [
            plan_session(task, code, "simulated", assignment_of(first), own_seed, session)
            for task, first in zip(tasks, earlier, strict=True)
        ]
        people.append(_Person(code, person_seed, starts))
    return people


def _discard(study: Study, person: _Person) -> None:
    """Half a simulated visit is of no use. Its folders were free, so nothing else is in them."""
    for start in person.starts:
        shutil.rmtree(study.data / start.key.path, ignore_errors=True)
    with suppress(OSError):  # It holds their earlier sessions.
        (study.data / person.code).rmdir()


def _take_part(
    study: Study, voices: Voices | None, person: _Person
) -> tuple[str, list[tuple[object, ...]]]:
    gc.collect()  # the last person's devices refer to each other, and hold all that they recorded
    rows: list[tuple[object, ...]] = []
    for start in person.starts:
        folder = create_session(study, start)
        with tempfile.TemporaryDirectory() as host:
            rig = virtual_rig(
                study,
                folder,
                Path(host),
                seed=start.seed,
                voices=voices,
                person_seed=person.seed,
                timelines=(planned.timeline for planned in start.order),
            )
            devices = rig.devices(unattended=True)
            try:
                cause = run_task(with_simulated_host(study), folder, devices)
            finally:
                rig.participant.write_truth()
        if cause:
            raise DeviceError(f"{folder}: the simulated session stopped. {cause}")
        session = SessionRecord.open(folder)
        back_up(study, session)
        rows.append((start.participant, start.task, start.condition, len(session.trials), folder))
    return person.code, rows

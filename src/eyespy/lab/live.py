"""Live sessions, and the choice between real and simulated devices."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from traceback import format_exc

import numpy as np

from eyespy.common.errors import DeviceError, EyespyError
from eyespy.devices.disk import require_disk_space
from eyespy.devices.interfaces import Clock, Display
from eyespy.devices.lab import SystemClock, load_sounddevice, open_window
from eyespy.devices.makes import load_driver
from eyespy.devices.tracker import TrackerDriver
from eyespy.simulation.rigs import autopilot_rig, dummy_driver
from eyespy.study.catalogue import Catalogue
from eyespy.study.folder import Study
from eyespy.study.records import Kind, SessionStart
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.study.settings.tasks import Task
from eyespy.tasks import admission, transfer
from eyespy.tasks.admission import Ask, Waivers
from eyespy.tasks.assignment import assign, assignment_of, named_assignment, usable_assignments
from eyespy.tasks.blocks import pending
from eyespy.tasks.log import SessionLog
from eyespy.tasks.plan import create_session, design_of, discard_session, plan_session
from eyespy.tasks.session import end_if_complete, end_interrupted, needs_sound, run_task
from eyespy.tasks.stage import Devices
from eyespy.tasks.summary import Summary, summarise

DUMMY_HOST = ".dummy-host"
"""The simulated Host PC's disk, inside the study, so that it outlives a killed session."""


def run_session(
    study: Path | str,
    task: str,
    participant: str,
    *,
    condition: str | None = None,
    dummy: bool = False,
    autopilot: bool = False,
    pilot: bool = False,
    resume: bool = False,
    waivers: Waivers | None = None,
    ask: Ask | None = None,
) -> Summary:
    """Run one participant through one task, in the experiment's window.

    ``dummy`` uses the simulated Host PC, and ``autopilot`` adds the simulated participant; either
    marks the session as simulated. ``ask`` puts a question to the experimenter; without it, what
    needs confirming is refused.

    A session that stops early also returns, and its summary's ``faults`` give the next step.
    """
    opened = Study.open(study)
    chosen = admission.checked_task(opened, task)
    kind: Kind = "simulated" if dummy or autopilot else "pilot" if pilot else "real"
    with admission.exclusive(opened):
        code = admission.checked_code(opened, participant)
        folder = opened.session_folder(code, chosen)
        make_way = False
        if resume:
            log = SessionLog(admission.begun_session(opened, code, chosen).folder)
            admission.require_resumable(opened, log.session, kind, condition)
            if log.session.finished or not pending(log.session, "test"):
                return _recover(opened, log)
            start, opened = log.start, replace(opened, settings=log.settings)
            admission.require_filled_rig(opened, chosen, kind)
        else:
            start, make_way = _admit(opened, code, chosen, kind, condition, waivers, ask)
        require_disk_space(folder)
        if opened.rig.backup_folder and not resume:
            transfer.require_backup_folder(opened)
        moved = admission.set_aside(opened, code) if make_way else None
        if not resume:
            # Before the window, which is slow to open: from here on a kill leaves what resumes.
            create_session(opened, start)
        cause = _attend(opened, start, folder, autopilot=autopilot)
        if not (folder / JOURNAL).is_file():
            raise DeviceError(f"{cause}\nOnce {folder} is back, add --resume to the same command.")
        session = SessionRecord.open(folder)
        if not session.parts:
            # A device never answered, so the design is not frozen yet.
            discard_session(folder)
            if moved:
                admission.bring_back(opened, code, moved)
            raise DeviceError(
                f"{cause}\nThe session has not begun. Start it anew, without --resume."
            )
        return replace(_conclude(opened, session, cause, autopilot=autopilot), set_aside=moved)


def _attend(study: Study, start: SessionStart, folder: Path, *, autopilot: bool) -> str | None:
    """Open the devices and run the task. Whatever stops it, the backup and summary must follow."""
    try:
        with _devices(study, start, autopilot=autopilot) as devices:
            run_as = with_simulated_host(study) if start.kind == "simulated" else study
            return run_task(run_as, folder, devices)
    except KeyboardInterrupt:
        cause = "The experimenter stopped the session with Ctrl-C."
    except EyespyError as fault:
        cause = str(fault)
    except Exception:  # From a device's library, a lab's own step, or a bug of ours.
        cause = f"The session met an unforeseen fault. Please report it:\n{format_exc().strip()}"
    end_interrupted(folder, cause)
    return cause


def recover_session(study: Path | str, task: str, participant: str) -> Summary:
    """Fetch a session's missing or altered recordings again, and renew its backup."""
    opened = Study.open(study)
    with admission.exclusive(opened):
        session = admission.begun_session(opened, participant, admission.checked_task(opened, task))
        return _recover(opened, SessionLog(session.folder))


def with_simulated_host(study: Study) -> Study:
    """Return the study with an address that is no network's, for the simulated Host PC."""
    tracker = study.rig.tracker.model_copy(update={"address": "simulated"})
    return replace(study, given_rig=study.rig.model_copy(update={"tracker": tracker}))


def _admit(
    study: Study,
    code: str,
    task: Task,
    kind: Kind,
    condition: str | None,
    waivers: Waivers | None,
    ask: Ask | None,
) -> tuple[SessionStart, bool]:
    """Plan a new session and apply every safeguard; also tell whether rehearsals must move."""
    admission.require_filled_rig(study, task, kind)
    catalogue = Catalogue.open(study)
    catalogue.require_current()
    # Another person's damaged journal is for `status` to report; it must not cost this session.
    sessions, _ = admission.read_sessions(study)
    own = [session for session in sessions if session.start.participant == code]
    seed = secrets.randbits(32)
    offered = {None, *(condition.name for condition in study.settings.conditions)}
    earlier = [
        session
        for session in own
        if session.start.kind == kind and session.start.task != "manual"
        if session.start.condition in offered
    ]
    if condition is not None:
        assignment = named_assignment(study.settings, condition)
    elif earlier:
        assignment = assignment_of(earlier[0])
    else:
        taken = usable_assignments(study, sessions, kind, design_of(catalogue))
        assignment = assign(study.settings, taken, np.random.default_rng(seed))
    start = plan_session(catalogue, code, task, kind, assignment, seed)
    make_way = admission.must_set_aside(study, own, start)
    admission.require_runnable(study, start)
    if kind == "real":
        waived = admission.real_overrides(catalogue, sessions, start, waivers or Waivers(), ask)
        start = start.model_copy(update={"overrides": waived})
    return start, make_way


def _driver(
    study: Study, start: SessionStart, clock: Clock, display: Display | None
) -> TrackerDriver:
    if start.kind != "simulated":
        return load_driver(study.rig.tracker)
    return dummy_driver(study.rig, _host_disk(study, start), clock, display)


def _host_disk(study: Study, start: SessionStart) -> Path:
    return study.root / DUMMY_HOST / start.participant / start.task


@contextmanager
def _devices(study: Study, start: SessionStart, *, autopilot: bool) -> Iterator[Devices]:
    clock, simulated, task = SystemClock(), start.kind == "simulated", start.task
    folder = study.session_folder(start.participant, task)
    settings = study.settings
    driver = None if simulated or task == "manual" else load_driver(study.rig.tracker)
    sounddevice = None
    try:
        sounddevice = load_sounddevice()
    except DeviceError:
        if needs_sound(start, settings):
            raise
    background = settings.stimuli.background_grey
    display, keys = open_window(study.rig.screen, clock, background, require_size=not simulated)
    with ExitStack() as stack:
        stack.callback(display.close)
        if autopilot:
            disk = _host_disk(study, start)
            rig = autopilot_rig(
                study, folder, disk, clock, display, keys, sounddevice, seed=start.seed
            )
            stack.callback(rig.participant.write_truth)
            yield rig.devices()
        else:
            if simulated and task != "manual":
                driver = _driver(study, start, clock, display)
            yield Devices(clock, display, keys, sounddevice, driver)


def _recover(study: Study, log: SessionLog) -> Summary:
    end_if_complete(log)
    cause = None
    try:
        _fetch_missing(study, log)
    except DeviceError as fault:  # The backup can still be renewed.
        cause = str(fault)
    log.write_trials()
    return _conclude(study, log.session, cause)


def _fetch_missing(study: Study, log: SessionLog) -> None:
    if not (parts := transfer.unfetched(log.session)):
        return
    clock, faults = SystemClock(), []
    rig = with_simulated_host(study).rig if log.start.kind == "simulated" else study.rig
    driver = _driver(study, log.start, clock, None)
    with closing(driver(rig, clock)) as tracker:
        tracker.connect()
        for part in parts:
            try:
                transfer.fetch(tracker, log, part)
            except DeviceError as fault:
                faults.append(str(fault))
    if faults:
        raise DeviceError("\n".join(faults))


def _conclude(
    study: Study, session: SessionRecord, cause: str | None, *, autopilot: bool = False
) -> Summary:
    """Back the session up, and sum it up with whatever is left to do."""
    start = session.start
    named = f'"{study.root}" {start.task} --participant "{start.participant}"'
    faults = [cause] if cause else []
    if not session.finished:
        flags = {"real": "", "pilot": " --pilot", "simulated": " --dummy"}
        flag = " --autopilot" if autopilot else flags[start.kind]
        faults.append(
            f"Every finished trial is saved. Go on with: eyespy run {named}{flag} --resume"
        )
    if missing := [str(part.edf).upper() for part in transfer.unfetched(session)]:
        faults.append(
            f"{', '.join(missing)} did not arrive from the Host PC; until then the analysis uses "
            f"the gaze that came over the link. Check the cable, then: eyespy recover {named}"
        )
    backup = None
    try:
        backup = transfer.back_up(study, session)
    except DeviceError as fault:
        faults.append(f"{fault} Then: eyespy recover {named}")
    return replace(summarise(session), backup=backup, faults=tuple(faults))

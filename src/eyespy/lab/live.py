"""Live sessions, and the choice between real and simulated devices."""

import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from traceback import format_exc

import numpy as np

from eyespy.common.errors import DeviceError, EyespyError, InputError
from eyespy.devices.clock import SystemClock
from eyespy.devices.disk import require_disk_space
from eyespy.devices.interfaces import Clock, Display
from eyespy.devices.lab import load_sounddevice, open_window
from eyespy.devices.makes import load_driver
from eyespy.devices.tracker import TrackerDriver
from eyespy.devices.triggers import Triggers
from eyespy.simulation.rigs import autopilot_rig, dummy_driver, with_simulated_host
from eyespy.study.folder import DUMMY_HOST, Study
from eyespy.study.keys import FIRST_SESSION, SessionKey, plain_session
from eyespy.study.records import Kind, SessionStart
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.tasks import admission, transfer
from eyespy.tasks.admission import Ask, Waivers
from eyespy.tasks.assignment import Assignment, assignment_of, usable_assignments
from eyespy.tasks.blocks import pending_tests
from eyespy.tasks.log import SessionLog
from eyespy.tasks.planning import open_task, plan_session
from eyespy.tasks.presets import Preset
from eyespy.tasks.scripts import SCRIPT, Script, require_same_script, script_of
from eyespy.tasks.session import (
    end_if_complete,
    end_interrupted,
    procedure_of,
    run_task,
)
from eyespy.tasks.session_folder import create_session, discard_session
from eyespy.tasks.stage import Devices
from eyespy.tasks.summary import Summary, summarise


def run_session(
    study: Path | str,
    task: str,
    participant: str,
    *,
    session: str | int = FIRST_SESSION,
    condition: str | None = None,
    dummy: bool = False,
    autopilot: bool = False,
    pilot: bool = False,
    resume: bool = False,
    waivers: Waivers | None = None,
    ask: Ask | None = None,
) -> Summary:
    """Run one participant through one task, in the experiment's window.

    ``session`` tells apart the same person's visits.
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
        key = SessionKey(code, chosen, plain_session(str(session)))
        folder, script = opened.session_folder(*key), script_of(procedure_of(chosen))
        make_way = False
        if resume:
            log = SessionLog(admission.begun_session(opened, *key).folder)
            admission.require_resumable(opened, log.session, kind, condition)
            if log.session.finished or not pending_tests(log.session):
                return _recover(opened, log)
            require_same_script(log.session, script)
            start, opened = log.start, replace(opened, settings=log.settings)
            admission.require_filled_rig(opened, start.has_gaze, kind)
        else:
            start, make_way = _admit(
                opened, key, kind, condition, script, waivers or Waivers(), ask
            )
        require_disk_space(folder)
        if opened.rig.backup_folder and not resume:
            transfer.require_backup_folder(opened)
        moved = admission.set_aside(opened, code) if make_way else None
        if not resume:
            # Before the window, which is slow to open: from here on a kill leaves what resumes.
            create_session(opened, start, script)
        cause = _attend(opened, start, folder, autopilot=autopilot)
        if not (folder / JOURNAL).is_file():
            raise DeviceError(f"{cause}\nOnce {folder} is back, add --resume to the same command.")
        record = SessionRecord.open(folder)
        if not record.parts:
            # A device never answered, so the design is not frozen yet.
            discard_session(folder)
            if moved:
                admission.bring_back(opened, code, moved)
            raise DeviceError(
                f"{cause}\nThe session has not begun. Start it anew, without --resume."
            )
        summary = _conclude(opened, record, cause, script, autopilot=autopilot)
        return replace(summary, set_aside=moved)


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


def recover_session(
    study: Path | str, task: str, participant: str, *, session: str | int = FIRST_SESSION
) -> Summary:
    """Fetch a session's missing or altered recordings again, and renew its backup."""
    opened = Study.open(study)
    with admission.exclusive(opened):
        chosen = admission.checked_task(opened, task)
        record = admission.begun_session(opened, participant, chosen, plain_session(str(session)))
        return _recover(opened, SessionLog(record.folder))


def named_session(key: SessionKey) -> str:
    """Return the options that name a session on the command line."""
    visit = "" if key.session == FIRST_SESSION else f' --session "{key.session}"'
    return f'--participant "{key.participant}"{visit}'


def _admit(
    study: Study,
    key: SessionKey,
    kind: Kind,
    condition: str | None,
    script: Script | None,
    waivers: Waivers,
    ask: Ask | None,
) -> tuple[SessionStart, bool]:
    """Plan a new session and apply every safeguard; also tell whether rehearsals must move."""
    task, code, seed = open_task(study, key.task), key.participant, secrets.randbits(32)
    admission.require_filled_rig(study, task.has_gaze, kind)
    # Another person's damaged journal is for `status` to report; it must not cost this session.
    sessions, _ = admission.read_sessions(study)
    own = [session for session in sessions if session.start.participant == code]
    related = [s for s in sessions if s.start.kind == kind and s.start.task in task.family]
    offered = {None, *(condition.name for condition in study.settings.conditions)}
    earlier = [
        assignment
        for session in related
        if session.start.participant == code and session.start.condition in offered
        if (assignment := assignment_of(session)) != Assignment()
    ]
    if condition is not None:
        assignment = task.named(condition)
    elif earlier:
        assignment = earlier[0]
    else:
        taken = usable_assignments(study, related, kind, task.design)
        assignment = task.assign(taken, np.random.default_rng(seed))
    start = plan_session(task, code, kind, assignment, seed, key.session, script)
    admission.require_trigger_codes(study, start)
    make_way = admission.must_set_aside(study, own, start)
    if kind != "real":
        return start, make_way
    waived = task.waived(related, code, waivers, ask) if isinstance(task, Preset) else []
    real = [session for session in sessions if session.start.kind == "real"]
    if objection := admission.design_objection(study, real, start, task.family):
        if not waivers.new_design:
            raise InputError(objection)
        waived.append("new_design")
    return start.model_copy(update={"overrides": tuple(waived)}), make_way


def _driver(
    study: Study, start: SessionStart, clock: Clock, display: Display | None
) -> TrackerDriver:
    if start.kind != "simulated":
        return load_driver(study.rig.tracker)
    return dummy_driver(study.rig, _host_disk(study, start), clock, display)


def _host_disk(study: Study, start: SessionStart) -> Path:
    return study.root / DUMMY_HOST / start.key.path


@contextmanager
def _devices(study: Study, start: SessionStart, *, autopilot: bool) -> Iterator[Devices]:
    clock, simulated = SystemClock(), start.kind == "simulated"
    folder, settings = study.session_folder(*start.key), study.settings
    driver = load_driver(study.rig.tracker) if start.has_gaze and not simulated else None
    sounddevice, background = load_sounddevice(), settings.stimuli.background_grey
    with ExitStack() as stack:
        triggers = stack.enter_context(closing(Triggers(study.rig.triggers, clock)))
        triggers.open()
        screen = study.rig.screen
        display, keys = open_window(screen, clock, background, require_size=not simulated)
        stack.callback(display.close)
        if autopilot:
            disk = _host_disk(study, start)
            rig = autopilot_rig(
                study, folder, disk, clock, display, keys, sounddevice, seed=start.seed
            )
            stack.callback(rig.participant.write_truth)
            devices = rig.devices()
        else:
            if simulated and start.has_gaze:
                driver = _driver(study, start, clock, display)
            devices = Devices(clock, display, keys, sounddevice, driver)
        tell_operator = partial(print, file=sys.stderr, flush=True)
        yield replace(devices, triggers=triggers, tell_operator=tell_operator)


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
    study: Study,
    session: SessionRecord,
    cause: str | None,
    script: Script | None = None,
    *,
    autopilot: bool = False,
) -> Summary:
    """Back the session up, and sum it up with whatever is left to do."""
    start = session.start
    named = f'"{study.root}" {start.task} {named_session(start.key)}'
    faults = [cause] if cause else []
    if not session.finished:
        flags = {"real": "", "pilot": " --pilot", "simulated": " --dummy"}
        flag = " --autopilot" if autopilot else flags[start.kind]
        command = f"eyespy run {named}"
        if script or start.script:
            path = script.path if script else session.folder / SCRIPT
            command = f'python "{path}" "{study.root}" {named_session(start.key)}'
        faults.append(f"Every finished trial is saved. Go on with: {command}{flag} --resume")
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

"""Checking a study's files, and the devices that its tasks use, before a participant comes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from eyespy.common.errors import DeviceError, InputError
from eyespy.devices.clock import SystemClock
from eyespy.devices.doctor import Check, check_rig
from eyespy.devices.interfaces import Display, Keys
from eyespy.devices.lab import load_sounddevice, open_window
from eyespy.devices.makes import load_driver
from eyespy.devices.tracker import TrackerDriver
from eyespy.lab.bundle import bundled
from eyespy.simulation.rigs import dummy_driver, with_simulated_host
from eyespy.study.folder import DUMMY_HOST, Study
from eyespy.tasks.admission import exclusive, require_trigger_codes
from eyespy.tasks.planning import open_task, plan_session
from eyespy.tasks.session import needs_sound
from eyespy.tasks.transfer import require_backup_folder


def check_study_rig(
    study: Path | str,
    *,
    dummy: bool = False,
    interactive: bool = True,
    bundle: Path | str | None = None,
) -> Iterator[Check]:
    """Check the stimuli, screen and disks, and the keys, sound and tracker that the tasks need.

    ``bundle`` names a zip file for what was found, to send with a report of a fault.
    """
    opened = Study.open(study)
    check = partial(_check, opened, dummy, interactive)
    return check(None) if bundle is None else bundled(opened, Path(bundle), check)


def _check(opened: Study, dummy: bool, interactive: bool, keep_in: Path | None) -> Iterator[Check]:
    clock = SystemClock()
    settings, rig = opened.settings, (with_simulated_host(opened) if dummy else opened).rig
    starts, faults = [], []
    for name in opened.settings.runnable_tasks:
        try:
            task = open_task(opened, name)
            assignment = task.assign([], np.random.default_rng(0))
            starts.append(plan_session(task, "doctor", "real", assignment, seed=0))
            require_trigger_codes(opened, starts[-1])
        except InputError as fault:
            faults.append(str(fault))
    yield Check("stimuli", not faults, "\n".join(dict.fromkeys(faults)) or "up to date")
    try:
        if rig.backup_folder:
            require_backup_folder(opened)
    except DeviceError as fault:
        yield Check("backup folder", False, str(fault))
        rig = rig.model_copy(update={"backup_folder": ""})
    windows: list[Display] = []

    def window() -> tuple[Display, Keys]:
        background = settings.stimuli.background_grey
        display, keys = open_window(rig.screen, clock, background, require_size=False)
        windows.append(display)
        return display, keys

    def driver() -> TrackerDriver:
        if not dummy:
            return load_driver(rig.tracker)
        disk = opened.root / DUMMY_HOST / ".doctor"
        return dummy_driver(opened.rig, disk, clock, next(iter(windows), None))

    # Of a task that cannot be planned nothing is known, so it may need any device.
    spoken = bool(faults) or any(start.listens for start in starts)
    tracked = bool(faults) or any(start.has_gaze for start in starts)
    sounding = spoken or any(map(needs_sound, starts))
    answer_keys = tuple(dict.fromkeys(key for start in starts for key in start.keys))
    with exclusive(opened):
        yield from check_rig(
            rig,
            opened.root,
            clock,
            open_window=window,
            load_sounddevice=load_sounddevice if sounding else None,
            load_driver=driver if tracked else None,
            listen=spoken,
            answer_keys=answer_keys,
            interactive=interactive,
            keep_in=keep_in,
        )

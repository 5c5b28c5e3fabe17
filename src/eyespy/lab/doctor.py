"""Checking a study's files, and the devices that its tasks use, before a participant comes."""

from collections.abc import Iterator
from pathlib import Path

from eyespy.common.errors import DeviceError, InputError
from eyespy.devices.doctor import Check, check_rig
from eyespy.devices.interfaces import Display, Keys
from eyespy.devices.lab import SystemClock, load_sounddevice, open_window
from eyespy.devices.makes import load_driver
from eyespy.devices.tracker import TrackerDriver
from eyespy.lab.live import DUMMY_HOST, with_simulated_host
from eyespy.simulation.rigs import dummy_driver
from eyespy.study.catalogue import Catalogue
from eyespy.study.folder import Study
from eyespy.tasks.admission import exclusive
from eyespy.tasks.manual import answers_by_key
from eyespy.tasks.transfer import require_backup_folder


def check_study_rig(
    study: Path | str, *, dummy: bool = False, interactive: bool = True
) -> Iterator[Check]:
    """Check the stimuli, screen and disks, and the keys, sound and tracker that the tasks need."""
    opened, clock = Study.open(study), SystemClock()
    settings, rig = opened.settings, (with_simulated_host(opened) if dummy else opened).rig
    try:
        Catalogue.open(opened).require_current()
        yield Check("stimuli", True, "up to date")
    except InputError as fault:
        yield Check("stimuli", False, str(fault))
    answer_keys: tuple[str, ...] = ()
    try:
        answer_keys = tuple(answers_by_key(settings)) if "manual" in settings.tasks else ()
    except InputError as fault:
        yield Check("answer keys", False, str(fault))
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

    spoken = "verbal" in settings.tasks
    sounding = spoken or ("manual" in settings.tasks and settings.manual.feedback)
    with exclusive(opened):
        yield from check_rig(
            rig,
            opened.root,
            clock,
            open_window=window,
            load_sounddevice=load_sounddevice if sounding else None,
            load_driver=None if set(settings.tasks) == {"manual"} else driver,
            listen=spoken,
            answer_keys=answer_keys,
            interactive=interactive,
        )

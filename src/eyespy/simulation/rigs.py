"""The three simulated set-ups: all virtual, a real rig on autopilot, and the dummy tracker."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from eyespy.devices.eyelink.driver import EyeLinkTracker
from eyespy.devices.interfaces import Clock, Display, Keys
from eyespy.devices.tracker import TrackerDriver
from eyespy.simulation.clock import VirtualClock
from eyespy.simulation.console import VirtualDisplay, VirtualKeys, WatchedDisplay
from eyespy.simulation.eyes import Mouse
from eyespy.simulation.faults import Faults, Timing
from eyespy.simulation.host.machine import HostPc
from eyespy.simulation.host.pylink import Pylink
from eyespy.simulation.participant import Participant
from eyespy.simulation.room import Mouth
from eyespy.simulation.sound import VirtualSounddevice, VoicedSounddevice
from eyespy.simulation.voices import Voices
from eyespy.study.folder import Study
from eyespy.study.settings.rig import Rig
from eyespy.study.timeline import Timeline, frame_span
from eyespy.tasks.stage import Devices

AnyClock = TypeVar("AnyClock", bound=Clock)
VIRTUAL_FRAME_HZ = 30
"""Fewer frames make a simulation faster."""


@dataclass(frozen=True)
class SimulatedRig(Generic[AnyClock]):
    """Devices for one session, with a simulated participant before them."""

    clock: AnyClock
    display: WatchedDisplay
    keys: VirtualKeys
    sounddevice: Any
    pylink: Pylink
    participant: Participant
    faults: Faults

    def devices(self, *, unattended: bool = False) -> Devices:
        driver = partial(EyeLinkTracker, self.pylink)
        return Devices(self.clock, self.display, self.keys, self.sounddevice, driver, unattended)


def with_simulated_host(study: Study) -> Study:
    """Return the study with an address that is no network's, for the simulated Host PC."""
    tracker = study.rig.tracker.model_copy(update={"address": "simulated"})
    return replace(study, given_rig=study.rig.model_copy(update={"tracker": tracker}))


def virtual_rig(
    study: Study,
    session_folder: Path,
    host_folder: Path,
    *,
    seed: int = 0,
    voices: Voices | None = None,
    timing: Timing | None = None,
    faults: Faults | None = None,
    person_seed: int | None = None,
    timelines: Iterable[Timeline] = (),
) -> SimulatedRig[VirtualClock]:
    """Return devices on a virtual clock. ``host_folder`` is the Host PC's disk.

    ``person_seed``, the seed of an earlier session, brings back that session's participant.
    The display skips no refresh at which an item of ``timelines`` comes or goes.
    """
    timing, faults = timing or Timing(), faults or Faults()
    clock = VirtualClock(start_ms=10_000 + 7919 * (seed % 97))
    stride = _stride(study.rig.screen.refresh_hz, timelines)
    display = WatchedDisplay(VirtualDisplay(clock, study.rig.screen, stride))
    keys = VirtualKeys(clock)
    sounddevice = VirtualSounddevice(clock, timing=timing, faults=faults, seed=seed)
    participant = Participant(
        study, session_folder, keys, sounddevice.mouth, seed, voices, person_seed
    )
    host = HostPc(study.rig, host_folder, clock, participant.eyes, timing, faults, seed + 1)
    pylink = _seat(participant, display, host)
    return SimulatedRig(clock, display, keys, sounddevice, pylink, participant, faults)


def autopilot_rig(
    study: Study,
    session_folder: Path,
    host_folder: Path,
    clock: Clock,
    display: Display,
    keys: Keys,
    sounddevice: Any,
    *,
    seed: int = 0,
) -> SimulatedRig[Clock]:
    """Return real devices, wrapped so that the participant can see, press and speak.

    The experimenter's keyboard still works.
    """
    watched, both_keys = WatchedDisplay(display), VirtualKeys(clock, keys)
    mouth, faults = Mouth(), Faults()
    voiced = VoicedSounddevice(sounddevice, mouth, seed)
    participant = Participant(study, session_folder, both_keys, mouth, seed)
    host = HostPc(study.rig, host_folder, clock, participant.eyes, Timing(), faults, seed + 1)
    pylink = _seat(participant, watched, host)
    return SimulatedRig(clock, watched, both_keys, voiced, pylink, participant, faults)


def dummy_driver(
    rig: Rig, host_folder: Path, clock: Clock, display: Display | None, faults: Faults | None = None
) -> TrackerDriver:
    """Return the driver of ``--dummy``: the EyeLink's, over a simulated Host PC."""
    return partial(EyeLinkTracker, dummy_pylink(rig, host_folder, clock, display, faults=faults))


def dummy_pylink(
    rig: Rig,
    host_folder: Path,
    clock: Clock,
    display: Display | None,
    *,
    timing: Timing | None = None,
    faults: Faults | None = None,
    attended: bool = False,
) -> Pylink:
    """Return a tracker whose gaze is the display's pointer, or is lost if there is no display.

    Unless it is ``attended`` by a simulated operator, the keyboard runs its calibration.
    """
    source = Mouse(clock, display)
    host = HostPc(rig, host_folder, clock, source, timing or Timing(), faults or Faults(), seed=0)
    return Pylink(host, attended)


def _stride(refresh_hz: float, timelines: Iterable[Timeline]) -> int:
    spans = {frame_span(shown, 0, 1000 / refresh_hz) for each in timelines for shown in each.show}
    frames = (int(frame) for span in spans for frame in span if math.isfinite(frame))
    return math.gcd(max(round(refresh_hz / VIRTUAL_FRAME_HZ), 1), *frames)


def _seat(participant: Participant, display: WatchedDisplay, host: HostPc) -> Pylink:
    """Put the participant before the display, with the Host's button box in hand."""
    pylink = Pylink(host, attended=True)

    def press_box(times_ms: list[float]) -> bool:
        if connected := bool(pylink.connection and pylink.connection.isConnected()):
            host.intend_presses(times_ms)
        return connected

    participant.press_box = press_box
    display.previewers.append(participant.preview)
    display.watchers.append(participant.see)
    return pylink

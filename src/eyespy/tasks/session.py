"""Running a session: its parts, and what happens when one of them meets a fault."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.disk import require_disk_space
from eyespy.devices.interfaces import Cue, Text
from eyespy.study.folder import Study
from eyespy.study.records import Fetched, Interrupted, PartStart, SessionEnd, SessionStart
from eyespy.study.settings.texts import OperatorTexts
from eyespy.tasks import listed, manual, transfer, verbal, viewing
from eyespy.tasks.blocks import pending_tests
from eyespy.tasks.log import SessionLog
from eyespy.tasks.session_folder import now
from eyespy.tasks.stage import QUIT_KEYS, Devices, Stage, Stopped

PROCEDURES: dict[str, Callable[[Stage], None]] = {
    "verbal": verbal.procedure,
    "manual": manual.procedure,
    "viewing": viewing.procedure,
}
"""The presets' steps. A lab's script may give any task its own, as those in experiments/ do."""
_FAULTS_IN_A_ROW = 3
_CLOSING_MS = 3000
_LOG = logging.getLogger(__name__)


def procedure_of(task: str) -> Callable[[Stage], None]:
    return PROCEDURES.get(task, listed.procedure)


def run_task(study: Study, folder: Path, devices: Devices) -> str | None:
    """Take the session in ``folder`` from wherever it stands to its end.

    A fault pauses the session, and trying again is the same as resuming it: a new part, which
    knows only what the journal says. Returns why the session stopped early, if it did.
    """
    with suppress(OSError):
        for draft in folder.glob(".partial-*.*"):  # Files that a killed process was writing.
            draft.unlink()
    faults, trials_at_fault, log = 0, 0, SessionLog(folder)
    while True:
        try:
            try:
                log = SessionLog(folder)
                _run_part(Stage(study, log, devices))
                return None
            except (DeviceError, OSError) as fault:
                cause = _explain(fault)
            # A fault after the last trial costs only the closing validation.
            if end_interrupted(folder, cause):
                return None
            faults = faults + 1 if len(log.session.trials) == trials_at_fault else 1
            trials_at_fault = len(log.session.trials)
            # Before the first part there is nothing to keep the window open for.
            if not log.session.parts or faults == _FAULTS_IN_A_ROW:
                return cause
            if not _pause(devices, log.settings.texts.operator, cause):
                return cause
        except (KeyboardInterrupt, Stopped) as stop:
            how = "Ctrl-C" if isinstance(stop, KeyboardInterrupt) else "the quit key"
            cause = f"The experimenter stopped the session with {how}."
            return None if end_interrupted(folder, cause) else cause
        finally:
            with suppress(OSError):
                SessionLog(folder).write_trials()


def _explain(fault: DeviceError | OSError) -> str:
    if isinstance(fault, DeviceError):
        return str(fault)
    return (
        f"The session's files cannot be written ({fault.strerror or fault}). Make room on the "
        "disk, and check that it is connected and that no other program has them open."
    )


def end_interrupted(folder: Path, cause: str) -> bool:
    """Journal an interruption if the disk allows, and tell whether the session is over anyway."""
    with suppress(OSError):
        log = SessionLog(folder)
        with suppress(OSError):
            log.add(Interrupted(cause=cause))
            end_if_complete(log)
        return log.session.finished
    return False


def end_if_complete(log: SessionLog) -> None:
    if not log.session.finished and not pending_tests(log.session):
        log.add(SessionEnd(ended=now()))


def _pause(devices: Devices, texts: OperatorTexts, cause: str) -> bool:
    """Show the cause, and tell whether the experimenter wants to try again."""
    _LOG.warning("Paused: %s", cause)
    scene = devices.display.prepare(
        Text(texts.paused, 0.2),
        Text(cause, 0.5, size=0.85),
        Text(texts.paused_keys, 0.88),
        cue=Cue("button"),
    )
    devices.keys.poll()
    while True:
        devices.display.show(scene)
        for press in devices.keys.poll():
            if press.name == "space" or press.name in QUIT_KEYS:
                return press.name == "space"


def _run_part(stage: Stage) -> None:
    log = stage.log
    require_disk_space(log.folder)
    with ExitStack() as closing:
        audio = _open_audio(stage, closing)
        part = PartStart(
            part=stage.part,
            started=now(),
            rig=_changed_rig(stage),
            frame_ms=stage.display.frame_ms,
        )
        if audio and stage.listens:
            heard = {"hears_loudspeaker": audio.measure_loop_delay() is not None}
            timing = {"audio_timing": audio.timing, "loop_delay_ms": audio.loop_delay_ms}
            part = part.model_copy(update=heard | timing | {"audio_placed": audio.is_placed})
        if stage.tracked:
            _open_recording(stage, part, audio, closing)
        else:
            log.add(part)
        procedure_of(log.start.task)(stage)
        log.add(SessionEnd(ended=now()))
        stage.quit_presses = 0
        stage.notice(stage.texts.closing, _CLOSING_MS)


def _changed_rig(stage: Stage) -> dict[str, Any] | None:
    """Return the rig if someone has mended rig.toml since the session began."""
    found, first = (
        rig.model_dump(mode="json", exclude={"tracker": {"address"}})
        for rig in (stage.study.rig, stage.log.session.rig)
    )
    return None if found == first else found


def needs_sound(start: SessionStart) -> bool:
    """Tell whether a session must stop for want of sound.

    Calibration can do without its sounds, and a rehearsal without feedback.
    """
    timelines = [planned.timeline for planned in start.order]
    feedback = start.kind != "simulated" and any(timeline.feedback for timeline in timelines)
    return feedback or any(timeline.listen or timeline.play for timeline in timelines)


def _open_audio(stage: Stage, closing: ExitStack) -> AudioStream | None:
    start, devices = stage.log.start, stage.devices
    if not (stage.tracked or any(planned.timeline.has_sound for planned in start.order)):
        return None
    try:
        if devices.sounddevice is None:
            raise DeviceError("PortAudio is not installed.")
        trial_ms = max(planned.timeline.sound_span_ms for planned in start.order)
        stream = AudioStream(
            devices.sounddevice,
            stage.study.rig.audio,
            stage.clock,
            listen=stage.listens,
            trial_ms=trial_ms,
        )
        stage.audio, stage.has_audio = closing.enter_context(stream), True
    except DeviceError as fault:
        if needs_sound(start):
            raise
        _LOG.warning("Going on without sound. %s", fault)
        return None
    return stream


def _open_recording(
    stage: Stage, part: PartStart, audio: AudioStream | None, closing: ExitStack
) -> None:
    """Fetch what earlier parts left on the tracker, and open this part's file."""
    log, rig, devices, start = stage.log, stage.study.rig, stage.devices, stage.log.start
    background = stage.settings.stimuli.background_grey
    assert devices.tracker_driver is not None
    stage.tracker = tracker = devices.tracker_driver(
        rig, stage.clock, stage.display, devices.keys, audio, background, stage.texts.operator
    )
    closing.callback(tracker.close)
    tracker.connect()
    fetched = {entry.part for entry in log.session.of(Fetched)}
    left = [last for last in log.session.parts[-1:] if last.part not in fetched]
    for earlier in dict.fromkeys([*transfer.unfetched(log.session), *left]):
        # A file that will not come must not hold up the participant. The summary names it.
        with suppress(DeviceError):
            transfer.fetch(tracker, log, earlier)
    name = tracker.recording_name(*start.key, start.kind, start.seed, stage.part)
    link_asc = None if devices.unattended else f"{Path(name).stem}.link.asc"
    part = part.model_copy(update={"edf": name, "link_asc": link_asc})
    log.add(part)
    tracker.open_file(name, log.folder / link_asc if link_asc else None, stage.settings.procedure)
    closing.callback(_close_recording, stage, part)


def _close_recording(stage: Stage, part: PartStart) -> None:
    """Fetch the part's file if that can be done. If not, it stays safe on the tracker."""
    with suppress(DeviceError, OSError):
        stage.tracker.close_file()
    try:
        transfer.fetch(stage.tracker, stage.log, part)
    except (DeviceError, OSError) as fault:
        with suppress(OSError):
            stage.log.add(Interrupted(cause=_explain(fault)))

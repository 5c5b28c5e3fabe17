"""Checks of the rig before a participant comes. Each passes, or says what to do."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eyespy.common.errors import DeviceError, EyespyError
from eyespy.common.wording import how_many
from eyespy.devices.audio.card import SoundCard
from eyespy.devices.audio.listening import LiveVoiceKey
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.disk import free_mb, require_disk_space
from eyespy.devices.interfaces import Clock, Cue, Display, Keys, QuitRequested, Text
from eyespy.devices.level_meter import FAINT_DBFS, LOUD_DBFS, LevelMeter
from eyespy.devices.resolution import wrong_size
from eyespy.devices.tracker import TrackerDriver
from eyespy.devices.triggers import Triggers
from eyespy.study.records import ONSET
from eyespy.study.settings.rig import Rig, Screen

_PATIENCE_MS = 10_000
_RECORDER_MS = 3000
_Console = tuple[Display, Keys]


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    text: str

    def __str__(self) -> str:
        return f"{'pass' if self.passed else 'FAIL'}  {self.name}: {self.text}"


def check_rig(
    rig: Rig,
    folder: Path,
    clock: Clock,
    *,
    open_window: Callable[[], _Console],
    load_sounddevice: Callable[[], SoundCard] | None,
    load_driver: Callable[[], TrackerDriver] | None,
    listen: bool = True,
    answer_keys: Sequence[str] = tuple("0123456789"),
    interactive: bool = True,
    keep_in: Path | None = None,
) -> Iterator[Check]:
    """Check every device, going on past those that fail, and close what was opened.

    ``folder`` is the study's. ``interactive`` asks someone to press keys, speak and calibrate.
    A device with no loader is left out, and so is the microphone without ``listen``.
    ``keep_in`` gets the tracker's test recording.
    """
    with ExitStack() as stack:
        console = None
        try:
            console = open_window()
        except DeviceError as fault:
            yield Check("screen", False, str(fault))
        if console is not None:
            stack.enter_context(closing(console[0]))
            yield _resolution(console[0], rig.screen)
            yield _refresh(console[0], rig.screen)
        person = console if interactive else None
        if person is not None:
            yield _keys(person, clock, answer_keys)
        audio = None
        try:
            if load_sounddevice is not None:
                stream = AudioStream(load_sounddevice(), rig.audio, clock, listen=listen)
                yield from _sound(stack.enter_context(stream), rig, person)
                audio = stream
        except DeviceError as fault:
            yield Check("microphone" if listen else "loudspeaker", False, str(fault))
        if rig.triggers.is_on:
            yield _triggers(rig, clock)
        yield _disk("disk", folder)
        if rig.backup_folder:
            yield _disk("backup folder", folder / Path(rig.backup_folder).expanduser())
        if load_driver is None:
            return
        start_ms = clock.now_ms()
        try:
            yield _round_trip(load_driver(), rig, folder, clock, person, audio, keep_in)
        except (EyespyError, OSError) as fault:
            yield Check("tracker", False, str(fault))
        except QuitRequested:
            yield Check("tracker", False, "The check was quit. Leave set-up with O or Esc.")
        if audio is not None and listen:
            yield _audio_beside_tracker(audio, start_ms)


def _sound(audio: AudioStream, rig: Rig, person: _Console | None) -> Iterator[Check]:
    if audio.listens:
        delay = _loop_delay(audio, rig)
        yield _microphone(audio, person)
        yield delay
    else:
        yield Check("loudspeaker", True, f"opens at {audio.rate_hz} Hz on {audio.host_api}")


def _audio_beside_tracker(audio: AudioStream, start_ms: float) -> Check:
    name = "audio beside the tracker"
    try:
        losses = audio.losses_since(start_ms)
    except DeviceError as fault:
        return Check(name, False, str(fault))
    if losses:
        remedy = "Close other programs, and raise buffer_ms under [audio]."
        return Check(name, False, f"Audio was lost {how_many(losses, 'time')}. {remedy}")
    latency = "{:.0f} ms in, {:.0f} ms out".format(*audio.latency_ms)
    return Check(name, True, f"nothing lost ({audio.host_api}, {latency})")


def _triggers(rig: Rig, clock: Clock) -> Check:
    settings = rig.triggers
    with closing(Triggers(settings, clock)) as triggers:
        try:
            triggers.open()
            until_ms = clock.now_ms() + _RECORDER_MS
            while triggers.unheard and clock.now_ms() < until_ms:
                clock.sleep_ms(100)
            for name in dict.fromkeys([ONSET, *settings.codes]):
                triggers.send(name, clock.now_ms())
                clock.sleep_ms(settings.pulse_ms + 100)
        except DeviceError as fault:
            return Check("triggers", False, str(fault))
        if triggers.fault:
            return Check("triggers", False, f"{triggers.fault} Check its cable.")
        sent = []
        if settings.serial_port:
            sent.append(f"{' '.join(map(str, settings.codes.values()))} on {settings.serial_port}")
        if settings.lsl_stream:
            heard = "no program receives yet" if triggers.unheard else "a program receives"
            sent.append(f"markers on the LSL stream {settings.lsl_stream!r}, which {heard}")
    return Check("triggers", True, f"sent {' and '.join(sent)}. Look for them in the EEG.")


def _resolution(display: Display, screen: Screen) -> Check:
    width_px, height_px = getattr(display, "monitor_px", display.size_px)
    found = f"{width_px}x{height_px} pixels"
    if fault := getattr(display, "monitor_fault", "") or wrong_size((width_px, height_px), screen):
        return Check("resolution", False, fault)
    stretch = (screen.width_mm / width_px) / (screen.height_mm / height_px)
    if abs(stretch - 1) > 0.03:
        return Check(
            "resolution",
            False,
            f"{found}, but by width_mm and height_mm a pixel is {stretch:.2f} times as wide as it "
            "is high. Measure the lit area again, or choose a resolution of the monitor's shape.",
        )
    return Check("resolution", True, found)


def _refresh(display: Display, screen: Screen) -> Check:
    if not getattr(display, "has_vsync", True):
        return Check(
            "refresh rate",
            False,
            "Flips do not wait for the monitor, so stimulus onsets would be wrong by up to a "
            "frame. Turn on vertical sync in the graphics driver, and do not use a remote desktop.",
        )
    scene = display.prepare(Text("Measuring the refresh rate"))
    frames_ms = np.diff([display.show(scene) for _ in range(130)][10:])
    usual_ms = float(np.median(frames_ms))
    dropped = int((frames_ms > 1.5 * usual_ms).sum())
    found = f"{1000 / usual_ms:.1f} Hz, {dropped} of {len(frames_ms)} frames dropped"
    if abs(1000 / usual_ms / screen.refresh_hz - 1) > 0.02:
        remedy = f"rig.toml says {screen.refresh_hz:g} Hz. Set the monitor to it, or correct it."
        return Check("refresh rate", False, f"{found}, but {remedy}")
    if dropped > 2:
        return Check("refresh rate", False, f"{found}. Close other programs, and mirror no screen.")
    return Check("refresh rate", True, found)


def _keys(console: _Console, clock: Clock, answer_keys: Sequence[str]) -> Check:
    display, keys = console
    for wanted in ("space", *answer_keys):
        name = f"{wanted}, on the keypad if there is one" if wanted.isdigit() else wanted.title()
        scene = display.prepare(Text(f"Press {name}"), cue=Cue("key", key=wanted))
        pressed: list[str] = []
        until_ms = clock.now_ms() + _PATIENCE_MS
        while wanted not in pressed:
            if display.show(scene) > until_ms:
                got = f"came as '{pressed[-1]}'" if pressed else "was not pressed within 10 s"
                remedy = "Click on the window and switch Num Lock, or use the top row of digits."
                return Check("keys", False, f"'{wanted}' {got}. {remedy}")
            pressed += [press.name for press in keys.poll()]
    return Check("keys", True, " ".join(("Space", *answer_keys)))


def _microphone(audio: AudioStream, console: _Console | None) -> Check:
    clock = audio.clock
    start_ms = clock.now_ms()
    room = audio.cut(start_ms, start_ms + 1000)
    found = f"room {room.level_dbfs:.0f} dBFS"
    if room.overruns:
        return Check("microphone", False, "Audio was lost. Raise buffer_ms under [audio].")
    if room.clipped_share or room.level_dbfs > -30:
        return Check("microphone", False, f"{found}. Quieten the room, or lower the input level.")
    if console is None:
        return Check("microphone", True, f"{found}; nobody was asked to speak")
    meter = LevelMeter(console[0], audio, 'Say "Continue"')
    key, start_ms = LiveVoiceKey(audio), clock.now_ms()
    while not key.heard_since(start_ms):
        audio.check()
        if console[0].show(meter.scene()) > start_ms + _PATIENCE_MS:
            remedy = "Bring the microphone nearer, and check microphone under [audio]."
            return Check("microphone", False, f"No voice was heard within 10 s. {remedy}")
    voice = audio.cut(start_ms, clock.now_ms() + 700)
    found += f", voice peak {voice.peak_dbfs:.0f} dBFS"
    if voice.peak_dbfs > LOUD_DBFS:
        return Check("microphone", False, f"{found}. Loud answers will clip: lower the level.")
    if voice.peak_dbfs < max(FAINT_DBFS, room.level_dbfs + 30):
        return Check("microphone", False, f"{found}. That is faint: bring the microphone nearer.")
    return Check("microphone", True, found)


def _loop_delay(audio: AudioStream, rig: Rig) -> Check:
    if (delay_ms := audio.measure_loop_delay()) is not None:
        found = f"{delay_ms:.1f} ms from loudspeaker to microphone; timing by {audio.timing}"
        stored_ms = rig.audio.loop_delay_ms
        if stored_ms is not None and abs(stored_ms - delay_ms) > 3:
            return Check("loop delay", False, f"{found}. Correct loop_delay_ms, now {stored_ms:g}.")
        return Check("loop delay", True, found)
    if rig.audio.loop_delay_ms is not None:
        return Check("loop delay", True, "not heard, so sessions will use loop_delay_ms")
    return Check(
        "loop delay",
        False,
        "The microphone did not hear the loudspeaker. Raise the volume and turn off echo "
        "cancellation. With headphones, hold one to the microphone for this check and enter the "
        "result as loop_delay_ms under [audio].",
    )


def _disk(name: str, folder: Path) -> Check:
    try:
        # A missing parent usually means that the drive is not connected.
        with tempfile.TemporaryFile(dir=folder if folder.exists() else folder.parent):
            require_disk_space(folder)
    except OSError as fault:
        remedy = "Connect the drive, or choose another folder."
        return Check(name, False, f"{folder} cannot be written ({fault.strerror}). {remedy}")
    except DeviceError as fault:
        return Check(name, False, str(fault))
    return Check(name, True, f"{free_mb(folder) / 1000:,.1f} GB free")


def _round_trip(
    driver: TrackerDriver,
    rig: Rig,
    folder: Path,
    clock: Clock,
    console: _Console | None,
    audio: AudioStream | None,
    keep_in: Path | None,
) -> Check:
    display, keys = console or (None, None)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(driver(rig, clock, display, keys, audio)) as tracker,
        ExitStack() as keeping,
    ):
        if keep_in is not None:
            keeping.callback(shutil.copytree, scratch, keep_in, dirs_exist_ok=True)
        name = tracker.recording_name("doctor", uuid.uuid4())
        recording, link_asc = Path(scratch, name), Path(scratch, name).with_suffix(".link.asc")
        tracker.connect()
        tracker.open_file(name, link_asc)
        unread = False
        if display is not None:
            tracker.calibrate()
            unread = (
                tracker.drift_correct(text="Look at the dot, and press Space").error_deg is None
            )
            display.show(display.prepare(Text("Look around the screen")))
        tracker.begin_trial(1, "eyespy doctor")
        tracker.start_recording()
        until_ms = clock.now_ms() + 2000
        while clock.now_ms() < until_ms:
            tracker.poll()
            clock.sleep_ms(10)
        tracker.end_trial({})
        tracker.close_file()
        tracker.fetch(name, recording)
        passed, text = tracker.compare_with_link(recording, link_asc)
        if unread:
            text += " (This tracker's drift errors are in its recording only.)"
        if not passed:
            kept = shutil.copytree(scratch, folder / "doctor", dirs_exist_ok=True)
            text += f" Both files are in {kept}."
        return Check("tracker", passed, f"{tracker.version_text}: {text}")

"""What every task works with: the devices, the journal, slides and the experimenter's keys."""

import shutil
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from eyespy.common.errors import DeviceError, InputError
from eyespy.common.files import replacing
from eyespy.devices.audio.card import SoundCard
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.interfaces import (
    ELSEWHERE,
    QUIT_KEY,
    Clock,
    Cue,
    Display,
    KeyPress,
    Keys,
    QuitRequested,
    Scene,
    Text,
)
from eyespy.devices.tracker import Tracker, TrackerDriver
from eyespy.devices.triggers import Triggers
from eyespy.study.folder import Study
from eyespy.study.records import IMAGES, Calibrated, StepDone
from eyespy.study.settings.rig import TriggerSettings
from eyespy.study.timeline import Timeline
from eyespy.tasks.log import SessionLog

Result = TypeVar("Result")
QUIT_KEYS = (QUIT_KEY, "escape")
SKIP_KEY = "s"
# One press that bounces, or two in haste, must not pass a slide unread.
_DEAF_MS = 250


class Stopped(Exception):
    """The experimenter chose to end the session."""


@dataclass(frozen=True)
class Devices:
    """Real or simulated. Sound and tracker are None where the task does without."""

    clock: Clock
    display: Display
    keys: Keys
    sounddevice: SoundCard | None
    tracker_driver: TrackerDriver | None
    unattended: bool = False
    """Leaves out what only serves people during the session: the operator's picture, the copy of
    the link's gaze, and rewriting trials.csv after every trial."""
    triggers: Triggers | None = None
    tell_operator: Callable[[str], object] | None = None
    """Gets a line on each finished trial."""


class Stage:
    """One part of a session, from its start or resumption to its end or a fault."""

    audio: AudioStream
    tracker: Tracker

    def __init__(self, study: Study, log: SessionLog, devices: Devices) -> None:
        self.study, self.log, self.devices = study, log, devices
        self.clock, self.display = devices.clock, devices.display
        self.settings, self.texts = log.settings, log.settings.texts
        self.triggers = devices.triggers or Triggers(TriggerSettings(), self.clock)
        self.part = len(log.session.parts) + 1
        self.tracked = log.start.has_gaze
        self.blank = self.display.prepare()
        self.answer_keys: Collection[str] = log.start.keys
        """Keys that give answers, and so cannot be the experimenter's."""
        self.has_audio, self.listens = False, log.start.listens
        self.quit_presses = 0
        self.skip_pressed = False
        self.ignored_keys_ms: list[float] = []
        self.interrupted = self.part > 1
        self._without_triggers = False

    @property
    def window(self) -> Any:
        """PsychoPy's window, whose units are pixels from its centre."""
        return self.display.window

    def file(self, name: str) -> Path:
        """Return the session's copy of a file of stimuli/, made now if a script adds it."""
        copy, original = self.log.folder / IMAGES / name, self.study.stimuli / name
        if not copy.exists() and original.is_file():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with replacing(copy) as draft:
                shutil.copyfile(original, draft)
        return copy

    def require_sound_for(self, timeline: Timeline) -> None:
        """The devices were opened for the planned trials, and a script may ask for more."""
        if (timeline.play and not self.has_audio) or (timeline.listen and not self.listens):
            raise InputError(
                "The script's timeline plays or listens, and the task in study.toml does not. Give "
                "the task a sound, or a [[task.NAME.listen]], so that the device is opened."
            )
        if self.has_audio and timeline.sound_span_ms > self.audio.longest_trial_ms:
            raise InputError(
                f"The script's timeline listens or plays for {timeline.sound_span_ms:,.0f} ms, and "
                f"the sound card was opened for {self.audio.longest_trial_ms:,} ms. Give the task "
                "in study.toml trials as long as the script's longest."
            )

    def poll(self) -> list[KeyPress]:
        """Return new key presses, and note the experimenter's among them."""
        presses = self.devices.keys.poll()
        for press in presses:
            if press.name not in self.answer_keys:
                self.quit_presses += press.name in QUIT_KEYS
                self.skip_pressed |= press.name == SKIP_KEY
        self.ignored_keys_ms += [press.time_ms for press in presses if press.name == ELSEWHERE]
        return [press for press in presses if press.name != ELSEWHERE]

    def settle_quit(self) -> None:
        """If the quit key was pressed, ask, and end the session on a yes."""
        if not self.quit_presses:
            return
        if self._agrees(self.texts.operator.quit, self.texts.operator.quit_keys):
            raise Stopped
        self.quit_presses = 0

    def _agrees(self, question: str, keys: str, cue: Cue | None = None) -> bool:
        scene = self.display.prepare(Text(question), Text(keys, 0.88), cue=cue)
        while True:
            self.display.show(scene)
            for press in self.devices.keys.poll():
                if press.name in ("y", "n"):
                    return press.name == "y"

    def frames_of(self, scene: Scene | Callable[[], Scene]) -> Iterator[tuple[float, list[str]]]:
        """Show ``scene`` without end; yield each frame's time on it, and the keys pressed."""
        now = scene if callable(scene) else lambda: scene
        self.poll()
        first_ms = flip_ms = self.display.show(now())
        while True:
            yield flip_ms - first_ms, [press.name for press in self.poll()]
            self.settle_quit()
            flip_ms = self.display.show(now())

    def slide(self, *texts: str) -> None:
        """Show each text until the button is pressed. An empty text is passed over."""
        foot = Text(self.texts.go_on if self.tracked else self.texts.go_on_keyboard, 0.88)
        for text in filter(str.strip, texts):
            self.wait_for_button(self.display.prepare(Text(text, 0.45), foot, cue=Cue("button")))

    def wait_for_button(self, scene: Scene) -> None:
        for shown_ms, names in self.frames_of(scene):
            pressed = (self.tracked and self.tracker.button() is not None) or "space" in names
            if pressed and shown_ms >= _DEAF_MS:
                return

    def notice(self, text: str, duration_ms: float) -> None:
        for shown_ms, _ in self.frames_of(self.display.prepare(Text(text))):
            if shown_ms >= duration_ms:
                return

    def once(self, step: str, action: Callable[[], object]) -> None:
        """Do ``action``, unless an earlier part of the session got through it."""
        if not self.log.is_done(step):
            action()
            self.log.add(StepDone(step=step))

    def introduce(self, slides: tuple[str, ...]) -> None:
        if self.log.is_done("introduction"):
            self.slide(self.texts.resumed)
        self.once("introduction", partial(self.slide, *slides))

    def at_tracker(self, screen: Callable[[], Result]) -> Result:
        """Run one of the tracker's own screens, and come back to it if quitting is called off."""
        while True:
            self.settle_quit()
            try:
                return screen()
            except QuitRequested:
                self.quit_presses += 1

    def calibrate(self, *, closing: bool = False) -> None:
        """Calibrate and validate, or only validate after the last trial."""
        self.slide(self.texts.last_validation if closing else self.texts.calibration)
        if not self._set_up(closing) and not closing:
            self.insist_on_validation()

    def insist_on_validation(self) -> None:
        """Go back to the set-up until the operator validates, or chooses to do without."""
        texts = self.texts.operator
        while not self._agrees(texts.unvalidated, texts.unvalidated_keys, Cue("key", key="y")):
            if self._set_up(closing=False):
                return

    def insist_on_triggers(self) -> None:
        """Open a port that was lost, or have the operator agree to do without until it is back."""
        while True:
            try:
                self.triggers.open()
            except DeviceError as fault:
                self._without_triggers = self._without_triggers or self._agrees(
                    str(fault), self.texts.operator.no_triggers_keys, Cue("key", key="y")
                )
                if self._without_triggers:
                    return
            else:
                self._without_triggers = False
                return

    def _set_up(self, closing: bool) -> bool:
        """Hand over to the operator, and tell whether they ended with a validation."""
        found = self.at_tracker(
            lambda: self.tracker.calibrate("validate" if closing else "calibrate")
        )
        self.log.add(
            Calibrated(
                part=self.part, closing=closing, message=found.message, error_deg=found.error_deg
            )
        )
        return found.error_deg is not None

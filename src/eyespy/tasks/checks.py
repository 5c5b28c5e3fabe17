"""Trying the microphone and the answer keys, with the participant, before the first trial."""

from collections.abc import Mapping

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.listening import LiveVoiceKey
from eyespy.devices.interfaces import Cue, Text
from eyespy.devices.level_meter import LevelMeter
from eyespy.tasks.stage import Stage

_FIRST_TRY_MS = 5000
_LISTEN_MS = 30_000


def check_microphone(stage: Stage) -> None:
    """Go on once the voice key hears a word, or the experimenter skips the test."""
    stage.skip_pressed = False
    texts, key = stage.texts, LiveVoiceKey(stage.audio)
    for text, wait_ms in (
        (texts.microphone_test, _FIRST_TRY_MS),
        (texts.microphone_retry, _LISTEN_MS),
    ):
        scene = LevelMeter(stage.display, stage.audio, text).scene
        start_ms = stage.clock.now_ms()
        for shown_ms, _ in stage.frames_of(scene):
            stage.audio.check()
            if stage.skip_pressed or key.heard_since(start_ms):
                return
            if shown_ms > wait_ms:
                break
    raise DeviceError(
        "The microphone heard no voice. Check that it is switched on, near the mouth, and the "
        "one that rig.toml names, and raise its level. S skips the microphone test."
    )


def check_keys(stage: Stage, answers: Mapping[str, str]) -> None:
    """Ask for each key in turn, since a keypad may send other names or nothing."""
    stage.skip_pressed = False
    for key, answer in answers.items():
        name = key.upper() if key == answer.lower() else f"{key.upper()} ({answer})"
        items = [Text(stage.texts.key_check.replace("{key}", name))]
        while not stage.skip_pressed:
            scene = stage.display.prepare(*items, cue=Cue("key", key=key))
            names = next(names for _, names in stage.frames_of(scene) if names)
            if key in names:
                break
            items[1:] = [Text(stage.texts.key_check_retry.replace("{key}", names[0].upper()), 0.7)]

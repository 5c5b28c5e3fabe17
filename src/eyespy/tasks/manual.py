"""The manual task: a small image, answered with a key."""

import re
from functools import partial

from eyespy.common.errors import InputError
from eyespy.devices.audio.sounds import tone
from eyespy.devices.interfaces import Cross, Cue, KeyPress, Picture, Text
from eyespy.study.geometry import size_px
from eyespy.study.records import Planned
from eyespy.study.settings.study import Settings
from eyespy.tasks.blocks import Measures, Practice, run_practice, run_test
from eyespy.tasks.frames import Frames
from eyespy.tasks.stage import Stage

_KEY = re.compile(r"[a-z0-9]|up|down|left|right")
_RIGHT_HZ, _RIGHT_MS = 1320, 120
_WRONG_HZ, _WRONG_MS = 220, 300
_PAUSE_MS = 400


def answers_by_key(settings: Settings) -> dict[str, str]:
    """Return the answer that each key gives, or say what the settings lack."""
    manual, answers = settings.manual, settings.answers.words
    remedy = 'Under [manual.keys] give each answer its own letter, digit or arrow, as in red = "r".'
    if unknown := [answer for answer in manual.keys if answer not in answers]:
        raise InputError(f"study.toml: {unknown[0]!r} has a key but is not an answer. {remedy}")
    by_key: dict[str, str] = {}
    for answer in answers:
        key = manual.key_of(answer)
        if not _KEY.fullmatch(key):
            raise InputError(f"study.toml: the manual task has no key for {answer!r}. {remedy}")
        if by_key.setdefault(key, answer) != answer:
            raise InputError(f"study.toml: {by_key[key]!r} and {answer!r} share a key. {remedy}")
    return by_key


def procedure(stage: Stage) -> None:
    answers = answers_by_key(stage.settings)
    stage.answer_keys = answers
    stage.introduce(stage.texts.manual_introduction)
    check_keys(stage, answers)
    rule = Practice(
        stage.settings.manual.practice_tries,
        lambda done: done.key_answer == done.label,
        at_once=False,
    )
    run_practice(stage, partial(trial, answers), stage.texts.manual_practice, rule)
    run_test(stage, partial(trial, answers), stage.texts.manual_test)


def check_keys(stage: Stage, answers: dict[str, str]) -> None:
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


def trial(answers: dict[str, str], stage: Stage, planned: Planned, number: int) -> Measures:
    manual, display = stage.settings.manual, stage.display
    screen = stage.study.rig.screen
    cross = display.prepare(Cross(size_px(screen, stage.settings.stimuli.manual_size_deg)))
    cue = Cue("manual", number, planned.stimulus)
    picture = display.prepare(Picture(stage.log.folder / planned.image), cue=cue)

    def answered() -> KeyPress | None:
        # By the time of the press, so that a key struck at the cross is no answer.
        for press in frames.presses:
            if press.name in answers and onset_ms < press.time_ms <= deadline_ms:
                return press
        return None

    with Frames(stage, recording=False, sounding=stage.has_audio) as frames:
        due_ms = frames.lead_in(cross, manual.cross_ms)
        frames.hold(cross, due_ms)
        onset_ms = frames.show(picture)
        deadline_ms = onset_ms + manual.timeout_ms
        frames.hold(picture, deadline_ms, answered)
        offset_ms = frames.show(stage.blank)
        frames.show(stage.blank)
    press = answered()
    answer = answers[press.name] if press else None
    if stage.has_audio:
        pitch = (_RIGHT_HZ, _RIGHT_MS) if answer == planned.label else (_WRONG_HZ, _WRONG_MS)
        stage.audio.play(tone(*pitch, stage.audio.rate_hz))
    stage.clock.sleep_ms(_PAUSE_MS)
    return frames.account() | {
        "planned_onset_local_ms": due_ms,
        "onset_local_ms": onset_ms,
        "offset_local_ms": offset_ms,
        "key_answer": answer,
        "key_local_ms": press.time_ms if press else None,
    }

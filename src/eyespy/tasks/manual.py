"""The manual preset: a small image, answered with a key."""

import re

from eyespy.common.errors import InputError
from eyespy.study.settings.study import Settings
from eyespy.tasks.blocks import Practice, run_practice, run_test
from eyespy.tasks.checks import check_keys
from eyespy.tasks.stage import Stage
from eyespy.tasks.trial import TrialRun, TrialScript

_KEY = re.compile(r"[a-z0-9]|up|down|left|right")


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


def procedure(stage: Stage, trial: TrialScript = TrialRun.run) -> None:
    stage.introduce(stage.texts.manual_introduction)
    check_keys(stage, answers_by_key(stage.settings))
    rule = Practice(stage.settings.manual.practice_tries, at_once=False)
    run_practice(stage, trial, stage.texts.manual_practice, rule)
    run_test(stage, trial, stage.texts.manual_test, rests=False)

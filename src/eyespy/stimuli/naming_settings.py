"""The settings of a study in which people name the user's own images."""

import string
from collections.abc import Iterable, Sequence
from itertools import product

from eyespy.common.files import composed
from eyespy.study.settings.speech import DIGIT_WORDS, Answers
from eyespy.study.settings.stimuli import Condition, Stimuli
from eyespy.study.settings.study import Settings
from eyespy.study.settings.tasks import Manual
from eyespy.study.settings.texts import Texts

_KEYS = string.ascii_lowercase + string.digits


def naming_settings(labels: Iterable[str]) -> Settings:
    """Return the digit study's tasks with these answers, and with each image shown as it is.

    There is no manual task if the answers outnumber the keys.
    """
    spellings: dict[str, str] = {}
    for label in map(composed, labels):
        spellings.setdefault(label.casefold(), label)
    answers = [spellings[key] for key in sorted(spellings)]
    keys = _keys(answers) if len(answers) <= len(_KEYS) else {}
    words = {a: [w for w in DIGIT_WORDS.get(a, ()) if w not in spellings] or [a] for a in answers}
    usual = Texts()
    return Settings(
        title="Naming pictures",
        tasks=("verbal", "manual") if keys else ("verbal",),
        stimuli=Stimuli(manual_size_deg=4),
        conditions=(Condition(name="natural"),),
        answers=Answers(words={answer: tuple(said) for answer, said in words.items()}),
        manual=Manual(keys=keys),
        texts=Texts(
            verbal_introduction=(
                "Welcome. You will name pictures aloud, while a camera follows your eyes.",
                usual.verbal_introduction[1],
                "Each picture comes with two beeps. After each beep, say its name in one word.",
                usual.verbal_introduction[3],
            ),
            manual_introduction=(
                "In this part you answer with the keyboard. Look at the cross. When a picture "
                "appears, press its key. Give your one best answer.",
                f"The keys are: {', '.join(f'{k.upper()} for {a}' for a, k in keys.items())}.",
            )[: 2 if keys else 1],
        ),
    )


def _keys(answers: Sequence[str]) -> dict[str, str]:
    """Give each answer the first of its own letters that is free, or else any free key."""
    keys: dict[str, str] = {}
    # Initials go first, so that the second letter of black does not take the L of lilac.
    for initial_only, answer in product((True, False), sorted(answers, key=len)):
        choices = answer.lower()[:1] if initial_only else answer.lower() + _KEYS
        if free := [key for key in choices if key in _KEYS and key not in keys.values()]:
            keys.setdefault(answer, free[0])
    return {answer: keys[answer] for answer in answers}

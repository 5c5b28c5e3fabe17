"""Writing the choices into study.toml, and keeping all else in it as its author left it."""

import re
import tomllib
from collections.abc import Mapping

import tomlkit

from eyespy.sessions.shape import Session
from eyespy.study.settings.adopt import ADOPTED_TASK, Adopt
from eyespy.study.settings.base import FORMAT_VERSION, settings_text
from eyespy.study.settings.speech import DIGIT_WORDS
from eyespy.study.settings.study import Settings

_SPEECH = f"""
# Each trial's sound is searched for one spoken answer. For set answer windows, copy this table
# once for each window, without the # signs. Times count from the trial's onset.
# [[task.{ADOPTED_TASK}.listen]]
# window_ms = [0, 1500]
"""
_WORDS = """
# If the answers come from a fixed list, give each with the words that people say for it.
# [answers.words]
# sofa = ["sofa", "couch"]
"""


def new_study_text(title: str) -> str:
    """Return the study.toml of a study for which nothing is chosen yet."""
    head = tomlkit.dumps({"format_version": FORMAT_VERSION, "title": title})
    return (
        f'{head}tasks = ["{ADOPTED_TASK}"]\n\n'
        "# How to read the recordings. After a change here, run `eyespy analyze` again.\n"
        f"[adopt]\n{settings_text(Adopt())}{_SPEECH}{_WORDS}"
    )


def with_choices(text: str, settings: Settings, tables: Mapping[str, Mapping[str, object]]) -> str:
    """Return a study.toml with the ``tables``' values set. A value of None is removed."""
    for table, values in tables.items():
        for name, value in values.items():
            text = text if value is None else _uncommented(text, table, name)
    document = tomlkit.parse(text)
    if ADOPTED_TASK not in settings.tasks:
        document["tasks"] = [*settings.tasks, ADOPTED_TASK]
    for table, values in tables.items():
        for name, value in values.items():
            if value is None:
                document.get(table, {}).pop(name, None)
            else:
                document.setdefault(table, tomlkit.table())[name] = value
    return tomlkit.dumps(document)


def with_digit_words(text: str, session: Session) -> str:
    """List the ten digits as the answers, if English digits were asked for and there is no list."""
    answers = tomllib.loads(text).get("answers", {})
    spoken = session.trials[session.trials["trial"].isin(session.prompts["trial"])]
    expected = set(spoken["label"].dropna())
    is_english = str(answers.get("language", "en")).lower().startswith("en")
    if "words" in answers or not (is_english and expected and expected <= DIGIT_WORDS.keys()):
        return text
    document = tomlkit.parse(text.replace(_WORDS, ""))
    words = tomlkit.item({digit: list(said) for digit, said in DIGIT_WORDS.items()})
    words.comment("Each answer, with the words that people say for it.")
    document.setdefault("answers", tomlkit.table(is_super_table=True))["words"] = words
    return tomlkit.dumps(document)


def _uncommented(text: str, table: str, name: str) -> str:
    """Turn a setting's example into the setting, so that it stands under its explanation."""
    changed = re.sub(rf"^# (?={name} = )", "", text, count=1, flags=re.MULTILINE)
    try:
        before, after = (tomllib.loads(each).get(table, {}) for each in (text, changed))
    except tomllib.TOMLDecodeError:
        return text
    return changed if name in after and name not in before else text

"""The part of study.toml that lists the answers and says how they are recognised."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator

from eyespy.study.settings.base import Section, Share

_NUMERALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
DIGIT_WORDS: dict[str, tuple[str, ...]] = {
    str(n): (word, "oh") if n == 0 else (word,) for n, word in enumerate(_NUMERALS)
}
_LANGUAGES = """
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi
hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no
oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo
yue zh
"""
LARGER_MODEL = "openai/whisper-small"


class Answers(Section):
    language: str = "en"
    """The language of the spoken answers, as Whisper's two-letter code."""
    model: str = "openai/whisper-base"
    """The recogniser: a Whisper model's name on huggingface.co, or a folder that holds one."""
    second_model: str | None = Field(None, examples=[LARGER_MODEL])
    """A larger recogniser for the answers that the first leaves unsure, or "" for none. Unless
    this is set, it is openai/whisper-small, or none if the answers are English numerals."""
    min_confidence: Share = 0.6
    """An answer with less confidence than this is doubtful, and waits for a listener."""
    words: dict[str, tuple[str, ...]] = Field(default_factory=lambda: dict(DIGIT_WORDS))
    """Each answer as the tables write it, with the words that people say for it."""

    @field_validator("language")
    @classmethod
    def _as_code(cls, language: str) -> str:
        code = language.strip().lower().replace("_", "-").partition("-")[0]
        if code not in _LANGUAGES.split():
            raise ValueError('give the code of a language that Whisper knows: "en", "de", "fr" ...')
        return code

    @field_validator("words", mode="before")
    @classmethod
    def _as_lists(cls, given: Any) -> Any:
        """Take a plain list of words, and a single word without its brackets."""
        if isinstance(given, list | tuple):
            return {str(word).strip(): (word,) for word in given}
        if isinstance(given, dict):
            return {key: (said,) if isinstance(said, str) else said for key, said in given.items()}
        return given

    @field_validator("words")
    @classmethod
    def _distinct(cls, given: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        words = {key: tuple(map(str.strip, said)) or (key,) for key, said in given.items()}
        meanings: dict[str, str] = {}
        for answer, said in words.items():
            if not answer.strip() or not all(said):
                raise ValueError("an answer or one of its words is blank; fill it in or remove it")
            for word in said:
                if (other := meanings.setdefault(word.casefold(), answer)) != answer:
                    raise ValueError(f"'{word}' stands for both {other} and {answer}; keep one")
        return words

    @property
    def are_digits(self) -> bool:
        """Whether they are the English numerals, for which the scores of the list are enough."""
        return self.language == "en" and self.words == DIGIT_WORDS

    @property
    def larger_model(self) -> str:
        """The ``second_model`` in force; empty if there is none."""
        if self.second_model is not None:
            return self.second_model
        return "" if self.are_digits else os.environ.get("EYESPY_SECOND_MODEL", LARGER_MODEL)

    def located(self, study_folder: Path) -> Self:
        """Return these settings with model folders inside the study given by their full paths."""
        inside = {
            setting: str((study_folder / name).resolve())
            for setting in ("model", "second_model")
            if (name := getattr(self, setting)) and (study_folder / name).is_dir()
        }
        return self.model_copy(update=inside)

    def expecting(self, expects: Iterable[str]) -> Self:
        """Return these settings with a word list made of right answers such as "sofa|couch".

        Synonyms count as the first of them, unless one is also expected without the others.
        """
        groups: dict[frozenset[str], list[str]] = {}
        for expect in sorted(set(expects)):
            words = {word.strip().casefold(): word.strip() for word in expect.split("|")}
            words.pop("", None)
            groups.setdefault(frozenset(words), list(words.values()))
        uses = Counter(word for group in groups for word in group)
        listed: dict[str, tuple[str, ...]] = {}
        for group, said in groups.items():
            apart = any(uses[word] > 1 for word in group)
            for synonyms in [(word,) for word in said] if apart else [tuple(said)] * bool(said):
                listed.setdefault(synonyms[0].casefold(), synonyms)
        numerals = {
            figure: names
            for figure, names in DIGIT_WORDS.items()
            if self.language == "en" and uses.keys().isdisjoint(names)
        }
        spoken = {
            said[0]: tuple(dict.fromkeys(w for word in said for w in numerals.get(word, (word,))))
            for said in listed.values()
        }
        return self.model_copy(update={"words": spoken})

"""The part of study.toml that lists the answers and says how they are recognised."""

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


class Answers(Section):
    language: str = "en"
    """The language of the spoken answers, as Whisper's two-letter code."""
    model: str = "openai/whisper-base"
    """The recogniser: a Whisper model's name on huggingface.co, or a folder that holds one."""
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

    def located(self, study_folder: Path) -> Self:
        """Return these settings with a model folder inside the study given by its full path."""
        folder = study_folder / self.model
        return self.model_copy(update={"model": str(folder.resolve())}) if folder.is_dir() else self

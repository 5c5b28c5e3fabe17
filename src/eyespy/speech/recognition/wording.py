"""Comparing what a model wrote with the words of a list."""

import re
import unicodedata
from difflib import SequenceMatcher

from eyespy.common.files import composed
from eyespy.speech.words.comparing import plain
from eyespy.study.settings.speech import DIGIT_WORDS, Answers

_HESITATION = re.compile(r"(?:[uäeaö]+h+m*|u+m+|h+m+|m+h*m+|erm|euh|(?:h[ae])+h|h[ae](?:h[ae])+)+")
_STOCK = re.compile(r"you|bye(?:bye)?|thank(?:you|s).*|(?:vielen)?danke?|merci|gracias|grazie")


def spoken_form(text: str) -> str:
    """Return the words of a text in lower case, without the punctuation around them."""
    letters = (
        sign if sign in "'-" or unicodedata.category(sign)[0] in "LMN" else " "
        for sign in composed(text.lower())
    )
    return " ".join(filter(None, (word.strip("'-") for word in "".join(letters).split())))


def likeness(one: str, other: str) -> float:
    """Return the share of their letters that two texts have in common, from 0 to 1."""
    return SequenceMatcher(None, plain(one), plain(other)).ratio()


def is_hesitation(text: str) -> bool:
    """Tell whether a text is nothing, "uh", "hmm" or laughter."""
    return all(_HESITATION.fullmatch(plain(word)[:12]) for word in spoken_form(text).split())


def is_stock_phrase(text: str) -> bool:
    """Tell whether a text is one that Whisper writes for any sound that it cannot make out."""
    return bool(_STOCK.fullmatch(plain(text)))


def has_several_syllables(word: str) -> bool:
    """Judge by the spelling. In other scripts than the Latin, go by the word's length."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.lower()))
    if not bare.isascii():
        return len(word) > 1
    return len(re.findall("[aeiouy]+", re.sub("(?<=[^l])e$", "", bare))) > 1


class WordList:
    """A list's words, found by any spelling. Whisper writes numbers in figures."""

    def __init__(self, answers: Answers) -> None:
        self.answer_of = {word: key for key, said in answers.words.items() for word in said}
        self._known = set(map(plain, [*answers.words, *self.answer_of]))
        figures = {key: said[0] for key, said in DIGIT_WORDS.items() if said[0] in self.answer_of}
        figures |= {key: said[0] for key, said in answers.words.items() if key.isdecimal()}
        self._spelt = figures | {plain(word): word for word in self.answer_of if plain(word)}

    def __contains__(self, text: str) -> bool:
        """Tell whether ``text`` is an answer or one of its words."""
        return plain(text) in self._known

    def word(self, text: str) -> str | None:
        """Return the listed word that is all of ``text``, but for an "uh"."""
        fluent = "".join(word for word in spoken_form(text).split() if not is_hesitation(word))
        return self._spelt.get(plain(text)) or self._spelt.get(plain(fluent))

    def within(self, text: str) -> str | None:
        """Return the first listed word in ``text``, as in "a dog"."""
        return next(filter(None, map(self.word, [text, *spoken_form(text).split()])), None)

    def may_be_rewritten(self, text: str) -> bool:
        """Tell whether ``text`` may be a listed number: "12" for "twelve", or the reverse."""
        return bool(self.answer_of) and any(
            sign.isdecimal() for word in (text, *self.answer_of) for sign in word
        )

    def likeness(self, text: str) -> float:
        """Return how near ``text`` comes to the nearest listed word."""
        return max((likeness(text, word) for word in self.answer_of), default=0)

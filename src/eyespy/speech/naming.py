"""Deciding what was said: a listed word, another word, or nothing that can be trusted.

Each sound is written down twice, freely and after the list. The list makes a model hear its words
in poor sound, but also in half a word, which the free text gives away. What the first model leaves
unsure goes to a larger one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from eyespy.speech.choice import Candidate
from eyespy.speech.recognition.settling import Recognition
from eyespy.speech.recognition.wording import (
    WordList,
    is_hesitation,
    is_stock_phrase,
    likeness,
    spoken_form,
)
from eyespy.speech.words.comparing import plain
from eyespy.study.settings.speech import Answers

if TYPE_CHECKING:
    from eyespy.speech.recognition.transcriber import Transcriber, Transcript

# The probability of a text at which its confidence is 0.6, the default least for acceptance.
_LISTED_TWICE, _LISTED_BY_LARGER, _LETTER = 0.5, 0.2, 0.7
_UNLISTED_BY_BOTH, _UNLISTED_BY_ONE = 0.4, 0.8
_PART, _OTHER = 0.3, 0.6  # a free text this likely stands against the listed word
_NEAR = 0.75  # an unlisted word this like a listed one may be that word, misheard
_RECORDING_START_MS = 30
_WHOLE_LIST_TOKENS, _SHORTLIST_TOKENS = 110, 60


@dataclass(frozen=True)
class Naming:
    """What one sound was taken for."""

    answer: str | None
    """None for a word that is not on the list."""
    said: str
    confidence: float
    disputed: bool = False
    """Something speaks against it, whatever the confidence."""
    hesitant: bool = False
    """The text starts with an "uh", which may have been taken for the onset."""

    def sure(self, answers: Answers) -> bool:
        return self.confidence >= answers.min_confidence and not self.disputed


def by_list(choice: Candidate, recognition: Recognition, answers: Answers) -> Naming:
    """Take the listed answer that scored best, and the likeliest of its synonyms."""
    answer, words = list(answers.words.items())[recognition.answer]
    word = choice.hearing.among(words) if choice.hearing else words[0]
    return Naming(answer, word, recognition.confidence)


class Namer:
    """Writes sounds down for one list of answers, which may be empty."""

    def __init__(self, answers: Answers) -> None:
        self._answers, self._list = answers, WordList(answers)

    def first(
        self, model: "Transcriber", choices: Sequence[Candidate], scored: Sequence[Naming | None]
    ) -> list[Naming]:
        """Name each sound. ``scored`` is its best listed answer, which the text must bear out."""
        return [
            self._checked(self._first(*texts, best), choice, *texts)
            for choice, texts, best in zip(
                choices, self._write(model, choices), scored, strict=True
            )
        ]

    def second(
        self, model: "Transcriber", choices: Sequence[Candidate], earlier: Sequence[Naming]
    ) -> list[Naming]:
        """Name each sound with the larger model, knowing what the first one wrote."""
        return [
            self._checked(self._second(*texts, old), choice, *texts)
            for choice, texts, old in zip(
                choices, self._write(model, choices), earlier, strict=True
            )
        ]

    def _checked(
        self, naming: Naming, choice: Candidate, free: "Transcript", primed: "Transcript"
    ) -> Naming:
        """Where the recording may have missed a word's start, the list must not supply it."""
        first, _, rest = spoken_form(primed.text).partition(" ")
        begun = choice.cut.edges.onset()[0] < _RECORDING_START_MS
        supplied = begun and self._list.word(free.text) != self._list.word(primed.text)
        return replace(
            naming,
            disputed=naming.disputed or supplied,
            hesitant=bool(rest) and is_hesitation(first),
        )

    def _first(self, free: "Transcript", primed: "Transcript", best: Naming | None) -> Naming:
        if not (word := self._list.word(primed.text)):
            # Only a second opinion can tell an unlisted word from a listed one, misheard.
            named = self._unlisted(primed, _UNLISTED_BY_ONE)
            return replace(named, disputed=named.disputed or bool(self._answers.words))
        answer, confidence = self._list.answer_of[word], 0.0
        if self._list.word(free.text) == word:
            confidence = _confidence(primed, _LISTED_TWICE)
        if best and best.answer == answer:
            confidence = max(confidence, best.confidence)
        return Naming(answer, word, confidence, _is_letter(word) or self._denies(free, word))

    def _second(self, free: "Transcript", primed: "Transcript", first: Naming) -> Naming:
        if word := self._list.word(primed.text):
            confidence = _confidence(primed, _LETTER if _is_letter(word) else _LISTED_BY_LARGER)
            answer = self._list.answer_of[word]
            rivalled = first.answer not in (None, answer) and first.confidence > 0.4
            return Naming(answer, word, confidence, rivalled or self._denies(free, word))
        agreed = plain(primed.text) == plain(first.said)
        named = self._unlisted(primed, _UNLISTED_BY_BOTH if agreed else _UNLISTED_BY_ONE)
        return replace(named, disputed=named.disputed or first.answer is not None)

    def _unlisted(self, written: "Transcript", needed: float) -> Naming:
        text, inside = written.text, self._list.within(written.text)
        disputed = is_hesitation(text) or is_stock_phrase(text) or written.not_speech > 0.3
        disputed |= bool(inside) or self._list.likeness(text) >= _NEAR
        disputed |= self._list.may_be_rewritten(text)
        answer = self._list.answer_of[inside] if inside else None
        return Naming(answer, spoken_form(text), _confidence(written, needed), disputed)

    def _denies(self, free: "Transcript", word: str) -> bool:
        """Tell whether the free text is clearly a part of ``word``, or clearly something else."""
        if self._list.word(free.text) == word or is_stock_phrase(free.text) or _is_letter(word):
            return False
        return free.probability > (_PART if plain(free.text) in plain(word) else _OTHER)

    def _write(
        self, model: "Transcriber", choices: Sequence[Candidate]
    ) -> list[tuple["Transcript", "Transcript"]]:
        """Return each sound's text, written freely and after the list."""
        from eyespy.speech.recognition.transcriber import batches, positions_for

        clips = [choice.clip for choice in choices]
        written: dict[int, tuple[Transcript, Transcript]] = {}
        for batch in batches([positions_for(clip) for clip in clips]):
            _, heard = model.encode([clips[n] for n in batch])
            free = primed = model.write_heard(heard, len(batch) * [model.script.start])
            if self._answers.words:
                starts = [
                    self._start(model, choices[n], f) for n, f in zip(batch, free, strict=True)
                ]
                primed = model.write_heard(heard, starts)
            written |= dict(zip(batch, zip(free, primed, strict=True), strict=True))
        return [written[n] for n in range(len(clips))]

    def _start(
        self, model: "Transcriber", choice: Candidate, free: "Transcript"
    ) -> tuple[int, ...]:
        """Prime with the list or, if that is too long, with the words nearest to the sound."""
        words = list(self._list.answer_of)
        whole = model.script.start_after(", ".join(words) + ".")
        if len(whole) <= _WHOLE_LIST_TOKENS or not choice.hearing:
            return whole
        score = dict(zip(self._answers.words, np.sqrt(choice.hearing.scores), strict=True))
        words.sort(key=lambda word: -score[self._list.answer_of[word]] - likeness(word, free.text))
        return model.script.start_after(", ".join(words), _SHORTLIST_TOKENS)


def _is_letter(word: str) -> bool:
    """The names of letters are so alike that they need the larger model, and more evidence."""
    return len(word) == 1 and word.lower() != word.upper()


def _confidence(written: "Transcript", needed: float) -> float:
    return written.probability / (written.probability + needed * 2 / 3)

"""A study's answer words as Whisper's tokens."""

import random
from collections import defaultdict

from eyespy.speech.recognition.script import Script, Tokens
from eyespy.study.settings.speech import Answers


class Vocabulary:
    """The ways to write each word, and the texts that make the decoder expect them."""

    def __init__(self, script: Script, answers: Answers) -> None:
        self._script = script
        self.words = [word for said in answers.words.values() for word in said]
        self.answer_of = [n for n, said in enumerate(answers.words.values()) for _ in said]
        self.main_words = [said[0] for said in answers.words.values()]

        # Whisper writes numbers in figures and letters by themselves, as the tables do.
        as_written = [(key, said[0]) for key, said in answers.words.items()]
        short = [(key, word) for key, word in as_written if key.isdecimal() or len(key) == 1]
        self.spellings: dict[Tokens, int] = {
            script.tokens(space + spelling): self.words.index(word)
            for text, word in [*short, *zip(self.words, self.words, strict=True)]
            for spelling in (text, text.lower(), text.capitalize())
            for space in ((" ",) if text.isascii() else (" ", ""))
        }
        """The position in ``words`` of each spelling."""
        self.following: dict[Tokens, set[int]] = defaultdict(set)
        """The tokens that can continue each beginning of a spelling."""
        for tokens in self.spellings:
            for length, token in enumerate(tokens):
                self.following[tokens[:length]].add(token)

    def primers(self) -> list[Tokens]:
        """Return texts that make the model expect the list: shuffled, and in its own order."""
        words, draw = self.main_words, random.Random(0)
        shuffled = [word for _ in range(3) for word in draw.sample(words, len(words))]
        return [self._script.start_after(" ".join(listed)) for listed in (shuffled, words)]

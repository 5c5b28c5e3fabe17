"""A study's answer words as Whisper's tokens."""

import random
from collections import defaultdict
from pathlib import Path

from tokenizers import Tokenizer

from eyespy.common.errors import InputError
from eyespy.speech.recognition.model_files import TOKENIZER
from eyespy.study.settings.speech import Answers

Tokens = tuple[int, ...]
_PREAMBLE_TOKENS = 200  # Whisper takes 224 tokens of earlier text


class Vocabulary:
    """The ways to write each word, and the texts that set the decoder going."""

    def __init__(self, model_folder: Path, answers: Answers) -> None:
        self._tokenizer = Tokenizer.from_buffer((model_folder / TOKENIZER).read_bytes())
        self.words = [word for said in answers.words.values() for word in said]
        self.answer_of = [n for n, said in enumerate(answers.words.values()) for _ in said]
        self.main_words = [said[0] for said in answers.words.values()]

        # Whisper writes numbers in figures and letters by themselves, as the tables do.
        as_written = [(key, said[0]) for key, said in answers.words.items()]
        short = [(key, word) for key, word in as_written if key.isdecimal() or len(key) == 1]
        self.spellings: dict[Tokens, int] = {
            self.tokens(space + spelling): self.words.index(word)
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

        self.start = self._start(answers)
        self.end_of_text = self.tokens("<|endoftext|>")[0]
        self.endings = [self.end_of_text, *(self.tokens(mark)[0] for mark in (*".!?。", "..."))]
        self.annotations = [self.tokens(mark)[0] for mark in (" [", " (", " *")]
        """How Whisper opens a note such as "[cough]"."""

    def tokens(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def primers(self) -> list[Tokens]:
        """Return texts that make the model expect the list: shuffled, and in its own order."""
        words, draw = self.main_words, random.Random(0)
        shuffled = [word for _ in range(3) for word in draw.sample(words, len(words))]
        return [
            self.tokens("<|startofprev|> " + " ".join(listed))[:_PREAMBLE_TOKENS] + self.start
            for listed in (shuffled, words)
        ]

    def _start(self, answers: Answers) -> Tokens:
        english_only = self._tokenizer.token_to_id("<|endoftext|>") == 50256
        if len(self.tokens(f"<|{answers.language}|>")) != 1 or (
            english_only and answers.language != "en"
        ):
            raise InputError(
                f"The speech model '{answers.model}' has no language '{answers.language}'. Under "
                '[answers] in study.toml, give language as a Whisper code such as "en", "de" or '
                '"ja", and name a multilingual model.'
            )
        task = "" if english_only else f"<|{answers.language}|><|transcribe|>"
        return self.tokens(f"<|startoftranscript|>{task}<|notimestamps|>")

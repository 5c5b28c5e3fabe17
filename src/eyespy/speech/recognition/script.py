"""Text as Whisper's tokens, in one language."""

import re
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from eyespy.common.errors import InputError
from eyespy.speech.recognition.model_files import TOKENIZER

Tokens = tuple[int, ...]
_PRIMER_TOKENS = 200  # Whisper takes 224 tokens of earlier text
# What opens a note such as "[cough]", or marks music. The tokenizer spells bytes as letters,
# and "âĻ" is how a musical sign begins.
_NOT_SPEECH = re.compile(r'[\[\](){}<>*#_~|/\\"]|âĻ')


class Script:
    """A model's tokenizer, and the tokens that have a meaning of their own."""

    def __init__(self, model_folder: Path, language: str) -> None:
        self._tokenizer = Tokenizer.from_buffer((model_folder / TOKENIZER).read_bytes())
        self.start = self._start(language)
        """What sets the decoder going."""
        self.end_of_text = self.tokens("<|endoftext|>")[0]
        self.endings = [self.end_of_text, *(self.tokens(mark)[0] for mark in (*".!?。", "..."))]
        self.annotations = [self.tokens(mark)[0] for mark in (" [", " (", " *")]
        """How Whisper opens a note such as "[cough]"."""

    def tokens(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def start_after(self, primer: str, most_tokens: int = _PRIMER_TOKENS) -> Tokens:
        """Return `start` for a decoder that takes ``primer`` for what was said just before."""
        earlier = self.tokens(f"<|startofprev|> {primer}")[:most_tokens] if primer else ()
        return earlier + self.start

    def not_speech(self) -> list[int]:
        """Return the tokens that write no speech: brackets, signs, and the model's own."""
        return [
            token
            for text, token in self._tokenizer.get_vocab().items()
            if token != self.end_of_text and _NOT_SPEECH.search(text)
        ]

    def _start(self, language: str) -> Tokens:
        english_only = self._tokenizer.token_to_id("<|endoftext|>") == 50256
        if len(self.tokens(f"<|{language}|>")) != 1 or (english_only and language != "en"):
            raise InputError(
                f"The speech model has no language '{language}'. Give the language (under "
                "[answers] in study.toml, or --language) as a Whisper code such as "
                '"en", "de" or "ja", and name a multilingual model.'
            )
        task = "" if english_only else f"<|{language}|><|transcribe|>"
        return self.tokens(f"<|startoftranscript|>{task}<|notimestamps|>")

"""Some seconds of speech as Whisper heard them: the words, and how other texts fit the sound."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from eyespy.speech.audio import Samples
from eyespy.speech.recognition.network import Memory
from eyespy.speech.recognition.script import Script
from eyespy.speech.recognition.transcriber import PER_POSITION, Transcriber, Transcript
from eyespy.speech.timing.spectra import Floats
from eyespy.speech.words.comparing import plain


@dataclass(frozen=True)
class Written:
    """One word with its punctuation, and the probability of its letters."""

    text: str
    probability: float


@dataclass(frozen=True)
class Phrase:
    """One clip, encoded, with the words that the model writes for it."""

    transcriber: Transcriber
    heard: Memory
    clip: Samples
    words: list[Written]

    @torch.inference_mode()
    def log_likelihoods(self, *wordings: Sequence[str], primer: str = "") -> list[float]:
        """Return how likely the model is to write each wording. Only their differences count."""
        script = self.transcriber.script
        texts = [
            (*script.tokens("".join(f" {word}" for word in words)), script.end_of_text)
            for words in wordings
        ]
        return self.transcriber.network.follow(texts, script.start_after(primer), *self._sound)

    @torch.inference_mode()
    def attention(self, letters: str) -> Floats:
        """Spell ``letters`` to the model, and return where it listens before each and at the end.

        These are logits, shaped (layers, heads, letters + 1, positions).
        """
        script = self.transcriber.script
        spelt = [script.tokens(letter) for letter in letters]
        tokens = [*script.start, *(token for letter in spelt for token in letter)]
        rows = len(script.start) - 1 + np.cumsum([0, *map(len, spelt)])
        logits: Floats = self.transcriber.network.attention(tokens, *self._sound).numpy()
        return logits[:, :, rows, : len(self.clip) // PER_POSITION]

    def heard_by(self, other: Transcriber) -> "Phrase":
        if other is self.transcriber:
            return self
        return Phrase(other, other.encode([self.clip])[1], self.clip, self.words)

    @property
    def _sound(self) -> tuple[Memory, Memory]:
        return self.heard, self.transcriber.silence_after(len(self.heard.log_weight))


def hear_phrases(transcriber: Transcriber, clips: Sequence[Samples], primer: str) -> list[Phrase]:
    """Transcribe clips together, each as if ``primer`` had been said before it."""
    script, (_, heard) = transcriber.script, transcriber.encode(clips)
    transcripts = transcriber.write_heard(heard, [script.start_after(primer)] * len(clips))
    return [
        Phrase(transcriber, heard.select(slice(n, n + 1)), clip, _words(each, script))
        for n, (clip, each) in enumerate(zip(clips, transcripts, strict=True))
    ]


def _words(transcript: Transcript, script: Script) -> list[Written]:
    tokens, chances = transcript.tokens, transcript.chances
    starts = [n for n, token in enumerate(tokens) if not n or script.text([token]).startswith(" ")]
    words = [
        Written(script.text(tokens[first:stop]).strip(), math.prod(chances[first:stop]))
        for first, stop in zip(starts, [*starts[1:], len(tokens)], strict=False)
    ]
    return [word for word in words if plain(word.text)]

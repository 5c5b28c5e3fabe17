"""Writing down what a sound says, with no list to choose from."""

import functools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from eyespy.speech.audio import Samples
from eyespy.speech.recognition.mel import brightened, log_mel
from eyespy.speech.recognition.model_files import kept_while_unchanged, no_model
from eyespy.speech.recognition.network import Memory, Whisper, best_arithmetic
from eyespy.speech.recognition.script import Script, Tokens
from eyespy.speech.timing.spectra import RATE_HZ

PER_POSITION = RATE_HZ // 50  # samples
_SHORTEST, _DENSE = 32, 160  # positions: the fewest given to a sound, and where words end
_BATCH = 16
_POSITIONS_AT_ONCE = 768  # more would leave the processor's cache, and be slower
_TOKENS_PER_POSITION = 0.25  # faster than anyone speaks; it ends a decoder that loops
_VARIANTS = 8  # how many of the likeliest tokens are searched for the same letters


@dataclass(frozen=True)
class Transcript:
    """The likeliest text, token by token."""

    text: str
    tokens: Tokens
    chances: tuple[float, ...]
    """Of each token, in capitals or not; 1 for punctuation."""
    not_speech: float = 0
    """The chance that the model would rather have written a note such as "[cough]"."""

    @property
    def probability(self) -> float:
        return math.prod(self.chances)


@kept_while_unchanged
def load(folder: Path, language: str) -> "Transcriber":
    """Return the model in ``folder``, loaded once a process."""
    try:
        return Transcriber(Whisper(folder, *best_arithmetic()), Script(folder, language))
    except (SafetensorError, KeyError, ValueError) as fault:
        raise no_model(str(folder), f"it is not a whole Whisper model ({fault})") from None


def positions_for(clip: Samples) -> int:
    """Return how many of the encoder's positions a clip is given."""
    return max(4 * (len(clip) // (4 * PER_POSITION) + 2), _SHORTEST)


def batches(shapes: Sequence[Hashable]) -> Iterator[list[int]]:
    """Yield the indices of items that can be computed together, having the same shape."""
    alike = defaultdict(list)
    for index, shape in enumerate(shapes):
        alike[shape].append(index)
    for indices in alike.values():
        yield from (indices[first : first + _BATCH] for first in range(0, len(indices), _BATCH))


class Transcriber:
    """One model in one language, which computes only as much of its 30 s as a sound fills."""

    @torch.inference_mode()
    def __init__(self, network: Whisper, script: Script) -> None:
        self.network, self.script = network, script
        # A burst of noise stands in for the word. The silence after it is thinned out, by a
        # stride that does not beat with the sines of the position code.
        burst = np.random.default_rng(0).standard_normal(RATE_HZ // 2) * np.hanning(RATE_HZ // 2)
        self._positions = torch.tensor(
            [*range(_SHORTEST), *range(_SHORTEST, _DENSE, 4), *range(_DENSE, network.positions, 7)]
        )
        self._silence, self._heard_silence = network.encode(
            self._mel([burst.astype(np.float32)], 40), positions=self._positions
        )

    @torch.inference_mode()
    def encode(
        self, clips: Sequence[Samples], again: bool = False, longest: int | None = None
    ) -> tuple[Tensor, Memory]:
        """Hear 16 kHz clips, in at most ``longest`` positions.

        Returns the encoder's states, shaped (clips, positions, width), and the decoder's memory.
        ``again`` alters the sound, so that the mistakes are not those of the first hearing.
        """
        length = min(max(map(positions_for, clips)), longest or self.network.positions)
        mels = torch.split(self._mel(clips, length, again), max(_POSITIONS_AT_ONCE // length, 1))
        silence = self._after(self._silence, length)
        states, heard = [], []
        for own, for_decoder in (self.network.encode(mel, silence) for mel in mels):
            # Late in the encoder, sounds are told apart by what was said more than by who said it.
            states.append(own.layers[-2][1].permute(1, 2, 0, 3).flatten(2))
            heard.append(for_decoder)
        return torch.cat(states), Memory.of_clips(heard)

    def silence_after(self, length: int) -> Memory:
        """Return what the decoder hears after a clip of ``length`` positions."""
        return self._after(self._heard_silence, length)

    def write(self, clips: Sequence[Samples], primer: str = "") -> list[Transcript]:
        """Transcribe 16 kHz clips of up to 30 s, each as if ``primer`` had been said before it."""
        written: dict[int, Transcript] = {}
        start = self.script.start_after(primer)
        for batch in batches([positions_for(clip) for clip in clips]):
            _, heard = self.encode([clips[n] for n in batch])
            written.update(zip(batch, self.write_heard(heard, [start] * len(batch)), strict=True))
        return [written[index] for index in range(len(clips))]

    @torch.inference_mode()
    def write_heard(self, heard: Memory, starts: Sequence[Tokens]) -> list[Transcript]:
        """Decode greedily what `encode` heard. Each clip has its start, all of one length."""
        length, end = len(heard.log_weight), self.script.end_of_text
        silence = self.silence_after(length)
        steps: list[list[tuple[int, float]]] = [[] for _ in starts]
        notes: list[float] = []
        going, tokens, past = list(range(len(starts))), torch.tensor(starts), None
        for _ in range(min(int(length * _TOKENS_PER_POSITION) + 4, 220)):
            chances, past = self.network.decode(tokens, heard, silence, past=past)
            notes = notes or chances[:, self.script.annotations].sum(1).tolist()
            chances[:, self._not_speech] = 0
            best = self._likeliest(chances)
            if not (kept := [n for n, (token, _) in enumerate(best) if token != end]):
                break
            if len(kept) < len(going):
                going, heard, past = [going[n] for n in kept], heard.select(kept), past.select(kept)
            for clip, n in zip(going, kept, strict=True):
                steps[clip].append(best[n])
            tokens = torch.tensor([[best[n][0]] for n in kept])
        return list(map(self._transcript, steps, notes))

    @functools.cached_property
    def _not_speech(self) -> Tensor:
        return torch.tensor(self.script.not_speech())

    def _likeliest(self, chances: Tensor) -> list[tuple[int, float]]:
        """Return each row's likeliest token, and the chance of its letters in either case."""
        top, found = chances.topk(_VARIANTS), []
        for tokens, values in zip(top.indices.tolist(), top.values.tolist(), strict=True):
            texts = [self.script.text([token]).strip().casefold() for token in tokens]
            same = sum(value for text, value in zip(texts, values, strict=True) if text == texts[0])
            is_mark = all(sign in ".,!?;:-…。，、！？¿¡" for sign in texts[0])  # noqa: RUF001
            found.append((tokens[0], 1.0 if is_mark else same))
        return found

    def _transcript(self, steps: Sequence[tuple[int, float]], not_speech: float) -> Transcript:
        tokens, chances = tuple(token for token, _ in steps), tuple(p for _, p in steps)
        return Transcript(self.script.text(tokens).strip(), tokens, chances, not_speech)

    def _after(self, silence: Memory, length: int) -> Memory:
        return silence.select(slice(None), slice(int((self._positions < length).sum()), None))

    def _mel(self, clips: Sequence[Samples], length: int, again: bool = False) -> Tensor:
        bins, view = self.network.mel_bins, brightened if again else log_mel
        return torch.from_numpy(np.stack([view(clip, 2 * length, bins) for clip in clips]))

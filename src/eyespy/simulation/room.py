"""What a simulated microphone hears: a voice, the room's noise and our own loudspeaker."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from eyespy.speech.audio import Samples

NOISE_DBFS = -62
LEAK_GAIN = 0.15
_NOISE_SAMPLES = 2**18
_TAIL_MS = 100


@dataclass
class _Utterance:
    sound: Samples
    at_ms: float
    position: int | None = None
    """Which of its samples begins the next block; negative before it starts."""


class Mouth:
    """Sounds that reach the microphone at set times."""

    def __init__(self) -> None:
        self._utterances: deque[_Utterance] = deque()

    def say(self, sound: Samples, at_ms: float) -> None:
        """Let ``sound``, which has the stream's rate, start at a time on the local clock."""
        self._utterances.append(_Utterance(sound, at_ms))

    def hush(self) -> None:
        self._utterances = deque()

    def mix(self, block: Samples, first_ms: float, rate_hz: float) -> None:
        """Add the voice to a block whose first sample was taken at ``first_ms``."""
        utterances = self._utterances
        for _ in range(len(utterances)):
            said = utterances.popleft()
            # Once begun, a word runs on by samples, so that jitter in the times cannot tear it.
            position = said.position or round((first_ms - said.at_ms) * rate_hz / 1000)
            if position > -len(block):
                piece = said.sound[max(position, 0) : position + len(block)]
                block[max(-position, 0) :][: len(piece)] += piece
                said.position = position + len(block)
            if position + len(block) < len(said.sound):
                utterances.append(said)


class RoomNoise:
    """Endless noise that falls with frequency, as a ventilated room's does."""

    def __init__(self, rate_hz: float, rng: np.random.Generator) -> None:
        hz = np.fft.rfftfreq(_NOISE_SAMPLES, 1 / rate_hz)
        spectrum = np.exp(2j * np.pi * rng.random(len(hz))) * hz / (hz + 60) ** 1.5
        noise = np.fft.irfft(spectrum)
        self._loop: Samples = (noise * 10 ** (NOISE_DBFS / 20) / noise.std()).astype(np.float32)
        self._position = 0

    def take(self, count: int) -> Samples:
        if self._position + count > _NOISE_SAMPLES:
            self._position = 0
        self._position += count
        return self._loop[self._position - count : self._position].copy()


class Leak:
    """The loudspeaker as the microphone hears it: delayed, weaker, and with a short echo."""

    def __init__(self, rate_hz: float, block: int, delay: int, rng: np.random.Generator) -> None:
        tail = round(_TAIL_MS * rate_hz / 1000)
        response = rng.normal(0, 0.7 / np.sqrt(tail), tail) * np.logspace(0, -3, tail)
        response[0] = 1
        self._size = 1 << (block + tail).bit_length()
        self._spectrum = np.fft.rfft(LEAK_GAIN * response, self._size)
        self._delay, self._block = delay, block
        self._length = block + tail
        self._on_its_way = np.zeros(0, np.float32)

    def mix(self, block: Samples) -> None:
        """Add what arrives during the next block of input."""
        if len(self._on_its_way):
            piece, self._on_its_way = np.split(self._on_its_way, [len(block)])
            block[: len(piece)] += piece

    def play(self, output: Samples) -> None:
        """Send off the output that answers the block just mixed."""
        if output.any():
            heard = np.fft.irfft(np.fft.rfft(output, self._size) * self._spectrum)
            sounding = np.zeros(self._delay - self._block + self._length, np.float32)
            sounding[-self._length :] = heard[: self._length]
            sounding[: len(self._on_its_way)] += self._on_its_way
            self._on_its_way = sounding

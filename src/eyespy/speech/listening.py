"""What to listen for in one recording. Every time counts from its first sample."""

import math
from dataclasses import dataclass
from typing import Literal, Self

from eyespy.study.settings.tasks import Verbal


@dataclass(frozen=True)
class Tone:
    """A tone that may have reached the microphone."""

    hz: float
    start_ms: float
    duration_ms: float


@dataclass(frozen=True)
class Window:
    """When one answer is due."""

    prompt: int
    opens_ms: float
    closes_ms: float
    holds: Literal["listed word", "any word", "running speech"] = "listed word"
    """Only a listed word is recognised. The others are timed."""

    @property
    def listed(self) -> bool:
        return self.holds == "listed word"


@dataclass(frozen=True)
class Listening:
    """The answer windows of one recording, and the tones in it."""

    windows: tuple[Window, ...]
    tones: tuple[Tone, ...] = ()
    """Where none are stated, the session is searched for them."""
    trial_onset_ms: float = 0
    """What was over by then is no answer, unless a window was already open."""

    @classmethod
    def of_verbal(cls, verbal: Verbal) -> Self:
        windows, tones = [], []
        for prompt, (opens_ms, closes_ms) in enumerate(verbal.windows_ms, 1):
            windows.append(Window(prompt, opens_ms, closes_ms))
            tones.append(Tone(verbal.beep_hz, opens_ms, verbal.beep_ms))
            tones.append(Tone(verbal.error_hz, closes_ms, verbal.error_ms))
        return cls(tuple(windows), tuple(tones))

    def reach_ms(self, window: Window) -> tuple[float, float]:
        """Return the span whose sounds belong to ``window``, early and late ones included."""
        openings_ms = [each.opens_ms for each in self.windows]
        from_ms = window.opens_ms
        if from_ms == min(openings_ms):
            from_ms = min(from_ms, self.trial_onset_ms)
        return from_ms, min((ms for ms in openings_ms if ms > window.opens_ms), default=math.inf)

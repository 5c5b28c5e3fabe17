"""What to listen for in one recording. Every time counts from its first sample."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

from eyespy.study.settings.tasks import Verbal

_AROUND_MS = 1000  # lets the room be measured before a trial, and its last word end
LATE_MS = 200  # how long after its nominal time a tone may sound
ERROR_LATE_MS = 350  # an error sound waits for the live voice key, and then for the sound card


@dataclass(frozen=True)
class Tone:
    """A tone that may have reached the microphone."""

    hz: float
    start_ms: float
    duration_ms: float
    late_ms: float = LATE_MS
    """How long after ``start_ms`` it may begin."""
    guessed: bool = False
    """Only other trials suggest it, so it counts only if this recording holds it throughout."""


@dataclass(frozen=True)
class Window:
    """When one answer is due."""

    prompt: int
    opens_ms: float
    closes_ms: float
    """Infinite for a window that lasts as long as the recording."""
    holds: Literal["listed word", "any word", "running speech"] = "listed word"
    """Where any word may come, one that is not on the list is an answer too."""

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
    until_ms: float = math.inf
    """Where a recording runs through several trials, later sounds are not this one's."""

    @classmethod
    def of_verbal(cls, verbal: Verbal) -> Self:
        windows, tones = [], []
        for prompt, (opens_ms, closes_ms) in enumerate(verbal.windows_ms, 1):
            windows.append(Window(prompt, opens_ms, closes_ms))
            tones.append(Tone(verbal.beep_hz, opens_ms, verbal.beep_ms))
            tones.append(Tone(verbal.error_hz, closes_ms, verbal.error_ms, ERROR_LATE_MS))
        return cls(tuple(windows), tuple(tones))

    def reach_ms(self, window: Window) -> tuple[float, float]:
        """Return the span whose sounds belong to ``window``, early and late ones included."""
        openings_ms = [each.opens_ms for each in self.windows]
        from_ms = window.opens_ms
        if from_ms == min(openings_ms):
            from_ms = min(from_ms, self.trial_onset_ms)
        return from_ms, min(
            (ms for ms in openings_ms if ms > window.opens_ms), default=self.until_ms
        )

    @property
    def span_ms(self) -> tuple[float, float]:
        """The part of the recording that must be read."""
        from_ms = min(self.trial_onset_ms, *(window.opens_ms for window in self.windows))
        return max(0, from_ms - _AROUND_MS), self.until_ms + _AROUND_MS

    def within_span(self) -> Self:
        """Return the same with its times counting from the start of ``span_ms``."""
        by_ms = self.span_ms[0]
        return type(self)(
            tuple(
                replace(each, opens_ms=each.opens_ms - by_ms, closes_ms=each.closes_ms - by_ms)
                for each in self.windows
            ),
            tuple(replace(each, start_ms=each.start_ms - by_ms) for each in self.tones),
            self.trial_onset_ms - by_ms,
            self.until_ms - by_ms,
        )

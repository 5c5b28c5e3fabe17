"""The voice key, listening to the live stream."""

import math
from dataclasses import dataclass

from eyespy.devices.audio.stream import AudioStream
from eyespy.speech.timing.voice_key import CONTEXT_MS, WAIT_MS, OwnSound, find_voice

_AT_ONCE_MS = 20_000


@dataclass(frozen=True)
class VoiceCheck:
    onset_ms: float | None
    """Roughly when the answer began, on the local clock; None if none began in the window."""

    @property
    def on_time(self) -> bool:
        return self.onset_ms is not None


class LiveVoiceKey:
    def __init__(self, audio: AudioStream) -> None:
        self._audio = audio
        self._listened_ms = -math.inf

    def decide(self, open_ms: float, close_ms: float) -> VoiceCheck | None:
        """Tell whether an answer began in a window. None means that it is too soon to say."""
        until_ms = close_ms + WAIT_MS
        if self._audio.clock.now_ms() < until_ms or self._audio.heard_until_ms < until_ms:
            return None
        # Minutes of sound at once would hold up the frames, and the first voice settles it.
        while close_ms - open_ms > _AT_ONCE_MS:
            part_ms = open_ms + _AT_ONCE_MS
            if (onset_ms := self._onset_ms(open_ms, part_ms, part_ms + WAIT_MS)) is not None:
                return VoiceCheck(onset_ms)
            open_ms = part_ms
        return VoiceCheck(self._onset_ms(open_ms, close_ms, until_ms))

    def heard_since(self, start_ms: float) -> bool:
        """Tell whether anyone has spoken lately, after ``start_ms``. Call it on every frame."""
        now_ms = self._audio.clock.now_ms()
        if now_ms - self._listened_ms < 250:
            return False
        self._listened_ms = now_ms
        until_ms = self._audio.heard_until_ms
        return self._onset_ms(max(start_ms, until_ms - 2000), until_ms, until_ms) is not None

    def _onset_ms(self, open_ms: float, close_ms: float, until_ms: float) -> float | None:
        samples, first_ms = self._audio.peek(open_ms - CONTEXT_MS, until_ms)
        ours = [
            OwnSound(at_ms - first_ms, sound.duration_ms, sound.tone_hz)
            for at_ms, sound in self._audio.played
        ]
        window_ms = (open_ms - first_ms, close_ms - first_ms)
        onset_ms = find_voice(samples, self._audio.rate_hz, window_ms, ours)
        return None if onset_ms is None else first_ms + onset_ms

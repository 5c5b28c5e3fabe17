"""A bar that shows how loud the microphone is, under the text of a microphone test."""

import numpy as np

from eyespy.devices.audio.sounds import peak_dbfs
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.interfaces import Bitmap, Cue, Display, Scene, Text

FAINT_DBFS, LOUD_DBFS = -40, -3
"""A voice should peak between these."""
_SEGMENTS_DBFS = np.arange(-60, 0, 3)
_HELD_MS = 300
_UNLIT, _FAINT, _GOOD, _LOUD = (205, 205, 205), (110, 110, 110), (0, 140, 90), (210, 50, 30)
_GAP = (255, 255, 255)


def _bar(lit: int, segment_px: int) -> Bitmap:
    levels = _SEGMENTS_DBFS[:, None]
    colours = np.where(levels >= LOUD_DBFS, _LOUD, np.where(levels < FAINT_DBFS, _FAINT, _GOOD))
    colours[lit:] = _UNLIT
    row = np.repeat(colours.astype(np.uint8), segment_px, axis=0)
    row[np.arange(len(row)) % segment_px < 2] = _GAP
    return Bitmap(np.repeat(row[None, 2:], segment_px, axis=0))


class LevelMeter:
    """Every level's screen is prepared at once, so that following the voice loads nothing."""

    def __init__(self, display: Display, audio: AudioStream, text: str) -> None:
        self._audio = audio
        bars = [_bar(lit, display.size_px[0] // 40) for lit in range(len(_SEGMENTS_DBFS) + 1)]
        asked = Text(text, y=0.35)
        self._first: Scene | None = display.prepare(asked, bars[0], cue=Cue("say_continue"))
        self._scenes = [display.prepare(asked, bar, cue=Cue("same_trial")) for bar in bars]

    def scene(self) -> Scene:
        """Return the screen for the peak of the last moments."""
        first, self._first = self._first, None
        until_ms = self._audio.heard_until_ms
        samples, _ = self._audio.peek(until_ms - _HELD_MS, until_ms)
        return first or self._scenes[int(np.searchsorted(_SEGMENTS_DBFS, peak_dbfs(samples)))]

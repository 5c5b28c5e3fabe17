"""A trial's answers as they come, by hand and by voice."""

import math
from typing import NamedTuple

from eyespy.devices.audio.listening import LiveVoiceKey
from eyespy.devices.audio.sounds import tone
from eyespy.devices.interfaces import CLICK, KeyPress, Point
from eyespy.speech.timing.pauses import Pauses
from eyespy.study.timeline import ByHand, Timeline
from eyespy.tasks.playback import Playback
from eyespy.tasks.stage import Stage

_ROOM_MS = 1000
_WORD_GAP_MS = 200
"""A longer silence than any inside a word."""
_CHECKED_MS = 800


class Press(NamedTuple):
    by: ByHand
    answer: str
    time_ms: float


class Hand:
    """Keeps the first key, button or click that the trial asks for."""

    def __init__(self, stage: Stage, timeline: Timeline, playback: Playback) -> None:
        self.press: Press | None = None
        self._ended = False
        self._stage, self._timeline, self._playback = stage, timeline, playback
        self._has_box = stage.tracked and "button" in timeline.end

    def watch(self, presses: list[KeyPress]) -> bool:
        """Empty ``presses``, and tell whether the trial is over.

        A press counts by its own time, so that a key struck before the onset is no answer.
        """
        found = [self._meaning(press) for press in presses]
        presses.clear()
        if self._has_box and (at_ms := self._stage.tracker.button()) is not None:
            found.append(Press("button", "button", at_ms))
        for press in filter(None, found):
            after_ms = press.time_ms - self._playback.onset_ms
            if 0 < after_ms <= self._timeline.timeout_ms:
                self.press = self.press or press
                self._ended |= press.by in self._timeline.end
        return self._ended

    def _meaning(self, press: KeyPress) -> Press | None:
        timeline = self._timeline
        if press.name == CLICK:
            name = press.at_px and "click" in timeline.end and self._area_at(press.at_px)
            return Press("click", name, press.time_ms) if name else None
        if press.name in timeline.keys:
            return Press("key", timeline.keys[press.name], press.time_ms)
        if press.name == "space" and "button" in timeline.end:
            return Press("button", "button", press.time_ms)
        if press.name == "space" and "key" in timeline.end and not timeline.keys:
            return Press("key", "space", press.time_ms)
        return None

    def _area_at(self, at_px: Point) -> str | None:
        """Return the topmost area on the screen there. Without areas, any click will do."""
        for number in reversed(self._playback.last_items):
            for area in self._timeline.show[number].areas:
                left, top, width, height = area.box_px
                if left <= at_px[0] < left + width and top <= at_px[1] < top + height:
                    return area.name
        return None if self._timeline.areas else CLICK


class Ear:
    """Judges each answer window, and finds the pause after the last answer."""

    def __init__(self, stage: Stage, timeline: Timeline, playback: Playback) -> None:
        self.on_time: list[bool] = []
        self.ended_trial = False
        self._audio, self._timeline, self._playback = stage.audio, timeline, playback
        self._key = LiveVoiceKey(stage.audio)
        self._error = timeline.error_tone and tone(*timeline.error_tone, stage.audio.rate_hz)
        now_ms = stage.audio.heard_until_ms
        self._pauses = Pauses(stage.audio.peek(now_ms - _ROOM_MS, now_ms)[0], stage.audio.rate_hz)
        self._heard_ms = self._checked_ms = -math.inf
        self._spoke = False

    def watch(self) -> bool:
        """Call it on every frame. It tells whether the voice has ended the trial."""
        if self._error:
            self.judge()
        if "voice" not in self._timeline.end:
            return False
        opens_ms = self._playback.onset_ms + self._timeline.listen[-1].opens_ms
        silence_ms, sound_ms = self.silence_ms(opens_ms), self._pauses.last_sound_ms
        # The voice key is slower, so it is asked once for each sound: was that a word, or a cough?
        pausing = silence_ms >= min(_WORD_GAP_MS, self._timeline.pause_ms)
        if pausing and not self._spoke and sound_ms > self._checked_ms:
            first_ms = max(opens_ms, self._checked_ms, sound_ms - _CHECKED_MS)
            if verdict := self._key.decide(first_ms, sound_ms):
                self._spoke, self._checked_ms = verdict.on_time, sound_ms
        self.ended_trial = self._spoke and silence_ms >= self._timeline.pause_ms
        return self.ended_trial

    def listens_until_ms(self, ended_ms: float) -> float:
        """Return until when an answer may still come, in a trial that ended at that time.

        Without a recogniser, an "um" or a false start cannot be told from the answer.
        """
        window = self._timeline.listen[-1]
        if not self.ended_trial or window.every_word:
            return ended_ms
        closes_ms = self._playback.onset_ms + window.closes_ms
        return max(ended_ms, min(ended_ms + self._timeline.listen_on_ms, closes_ms))

    def judge(self, ended_ms: float = math.inf) -> bool:
        """Judge the next window if it has closed, and tell whether all have been judged.

        A window that was still open when the trial ended gets no error sound.
        """
        windows, onset_ms = self._timeline.listen, self._playback.onset_ms
        if len(self.on_time) < len(windows):
            window = windows[len(self.on_time)]
            opens_ms, closes_ms = onset_ms + window.opens_ms, onset_ms + window.closes_ms
            if verdict := self._key.decide(min(opens_ms, ended_ms), min(closes_ms, ended_ms)):
                self.on_time.append(verdict.on_time)
                if self._error and not verdict.on_time and closes_ms <= ended_ms:
                    self._audio.play(self._error)
        return len(self.on_time) == len(windows)

    def is_between_words(self, after_ms: float) -> bool:
        """Tell whether the microphone, heard until ``after_ms`` at least, is quiet."""
        silence_ms = self.silence_ms(after_ms - _CHECKED_MS)
        return self._heard_ms >= after_ms and silence_ms >= _WORD_GAP_MS

    def silence_ms(self, from_ms: float) -> float:
        """Take in the new audio from this time on, and return how long it has been quiet."""
        first_ms, until_ms = max(self._heard_ms, from_ms), self._audio.heard_until_ms
        if first_ms < until_ms:
            self._heard_ms = self._pauses.hear(*self._audio.peek(first_ms, until_ms))
        return self._heard_ms - self._pauses.last_sound_ms

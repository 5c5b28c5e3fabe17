"""A timeline's screens and sounds: loaded before the trial, then given out by the clock."""

import math
from collections.abc import Callable
from typing import NamedTuple

from eyespy.devices.audio.sounds import Playable, tone
from eyespy.devices.interfaces import Cross, Cue, Drawn, GazeWindow, Item, Picture, Scene
from eyespy.speech.audio import read_audio
from eyespy.study.timeline import Played, Shown, Timeline, frame_span
from eyespy.tasks.frames import Frames
from eyespy.tasks.stage import Stage

Items = tuple[int, ...]
"""Places in a timeline's ``show``."""


class Step(NamedTuple):
    """From this time on, these items are on the screen."""

    at_ms: float
    items: Items


def steps_of(timeline: Timeline, frame_ms: float) -> tuple[list[Step], list[Step]]:
    """Return the screens up to the trial's end, the onset among them, and those from its end on.

    Changes that fall on one frame are one step, and every item gets at least a frame.
    """
    end_ms, items = timeline.timeout_ms, list(enumerate(timeline.show))
    during = _steps([(n, s) for n, s in items if s.from_ms < end_ms], 0, frame_ms)
    after = _steps([(n, s) for n, s in items if s.from_ms >= end_ms], end_ms, frame_ms)
    return [step for step in during if step.at_ms < max(end_ms - frame_ms / 2, 1)], after


def _steps(items: list[tuple[int, Shown]], zero_ms: float, frame_ms: float) -> list[Step]:
    times_ms, spans = {0: 0.0}, {}
    for number, shown in items:
        first, last = spans[number] = frame_span(shown, zero_ms, frame_ms)
        times_ms.setdefault(first, shown.from_ms - zero_ms)
        if shown.to_ms is not None:
            times_ms.setdefault(int(last), max(shown.to_ms - zero_ms, (first + 0.501) * frame_ms))
    return [
        Step(at_ms, tuple(n for n, (first, last) in spans.items() if first <= frame < last))
        for frame, at_ms in sorted(times_ms.items())
    ]


class Playback:
    """Times here are local, but for the steps' and sounds' own, which count from the onset."""

    def __init__(
        self,
        stage: Stage,
        timeline: Timeline,
        cue: Cue | None = None,
        draw: Callable[[], object] | None = None,
    ) -> None:
        """``cue`` goes with the onset's screen. ``draw`` adds to each frame until the end."""
        self._stage, self._timeline = stage, timeline
        during, after = steps_of(timeline, stage.display.frame_ms)
        own: list[Item] = [Drawn(draw)] if draw else []
        if timeline.gaze_window_px:
            own.append(GazeWindow(*timeline.gaze_window_px))
        self._before = [(step, self._scene(step)) for step in during if step.at_ms < 0]
        self._during = [
            (step, self._scene(step, own, Cue("same_trial") if step.at_ms else cue or Cue()))
            for step in during
            if step.at_ms >= 0
        ]
        self._after = [(step, self._scene(step)) for step in after]
        self.sounds = [(played, self._loaded(played)) for played in timeline.play]
        self.due_ms = self.onset_ms = self.offset_ms = math.nan
        self.sounds_ms: list[float] = []
        """When each of ``sounds`` starts."""
        self.spans_ms: dict[int, tuple[float, float]] = {}
        self.on_change: Callable[[Items, Items, float], object] | None = None
        """Gets the items before and after each change of screen, and its flip."""
        self.on_onset: Callable[[float], object] | None = None
        self.on_sound: Callable[[int, Played, float], object] | None = None
        """Gets each sound's number, from 1, and its start, before that has come."""
        self.last_items: Items = ()
        """Those on the screen, or on it as the trial ended."""
        self._items: Items = ()
        self._scene_up = stage.blank

    def lead_in(self, frames: Frames) -> None:
        """Show what precedes the onset, place every sound, and show the onset's screen."""
        stage, frame_ms = self._stage, self._stage.display.frame_ms
        waiting = self._before[:]
        self.sounds.sort(key=lambda sound: sound[0].from_ms)
        # Later sounds count from the onset's real flip. These must count from its forecast, so
        # they are placed as late as they can be.
        needed_ms = stage.audio.lead_ms if self.sounds else 0
        soon = [sound for sound in self.sounds if sound[0].from_ms < needed_ms + 2 * frame_ms]
        notice_ms = needed_ms - min(soon[0][0].from_ms, 0) if soon else 0
        lead_ms = max(self._timeline.baseline_ms, frame_ms * math.ceil(notice_ms / frame_ms + 0.1))
        if waiting and -waiting[0][0].at_ms >= lead_ms - frame_ms / 2:
            lead_ms = -waiting[0][0].at_ms
            self.due_ms = self._change(frames, *waiting.pop(0)) + lead_ms
        else:
            self.due_ms = frames.show(stage.blank) + lead_ms
        self._advance(frames, waiting, self.due_ms, -notice_ms - frame_ms)
        earliest_ms = max(self.due_ms - frame_ms / 2, stage.clock.now_ms() + notice_ms)
        n_frames = max(math.ceil((earliest_ms - frames.flip_ms) / frame_ms), 1)
        self.due_ms = frames.flip_ms + n_frames * frame_ms
        self._place(soon, self.due_ms)
        self._advance(frames, waiting, self.due_ms, 0)
        self.onset_ms = self._change(frames, *self._during[0])
        if self.on_onset:
            self.on_onset(self.onset_ms)
        self._place(self.sounds[len(soon) :], self.onset_ms)

    def run(self, frames: Frames, ends: Callable[[], object] | None = None) -> bool:
        """Go from the onset to the end, and tell whether ``ends`` brought that sooner."""
        timeout_ms = self._timeline.timeout_ms
        ended = self._advance(frames, self._during[1:], self.onset_ms, timeout_ms, ends)
        self.offset_ms = self._change(frames, *self._after[0])
        return ended

    def lead_out(self, frames: Frames) -> None:
        """Show what follows the end, and leave the screen empty."""
        until_ms = self._after[-1][0].at_ms + self._stage.display.frame_ms
        self._advance(frames, self._after[1:], self.offset_ms, until_ms)
        self._change(frames, Step(until_ms, ()), self._stage.blank)

    def fall_silent(self) -> float:
        """Stop the sounds of a trial that ended early, and return the time of that."""
        self._stage.audio.silence()
        now_ms = self._stage.clock.now_ms()
        self.sounds_ms = [at_ms for at_ms in self.sounds_ms if at_ms <= now_ms]
        return now_ms

    def pictures(self) -> list[Picture]:
        """Return the pictures of the trial's fullest screen."""
        fullest = max((scene for _, scene in self._during), key=lambda scene: len(scene.items))
        return [item for item in fullest.items if isinstance(item, Picture)]

    def _place(self, sounds: list[tuple[Played, Playable]], zero_ms: float) -> None:
        for played, sound in sounds:
            self.sounds_ms.append(self._stage.audio.play(sound, zero_ms + played.from_ms))
            if self.on_sound:
                self.on_sound(len(self.sounds_ms), played, self.sounds_ms[-1])

    def _advance(
        self,
        frames: Frames,
        waiting: list[tuple[Step, Scene]],
        zero_ms: float,
        until_ms: float,
        ends: Callable[[], object] | None = None,
    ) -> bool:
        while waiting and waiting[0][0].at_ms < until_ms:
            if frames.hold(self._scene_up, zero_ms + waiting[0][0].at_ms, ends):
                return True
            self._change(frames, *waiting.pop(0))
        return frames.hold(self._scene_up, zero_ms + until_ms, ends)

    def _change(self, frames: Frames, step: Step, scene: Scene) -> float:
        flip_ms = frames.show(scene)
        before, self._items, self._scene_up = self._items, step.items, scene
        if math.isnan(self.offset_ms) and step is not self._after[0][0]:
            self.last_items = step.items
        for number in {*before, *step.items}:
            self.spans_ms[number] = self.spans_ms.get(number, (flip_ms,))[0], flip_ms
        if self.on_change and before != step.items:
            self.on_change(before, step.items, flip_ms)
        return flip_ms

    def _scene(self, step: Step, own: list[Item] | None = None, cue: Cue | None = None) -> Scene:
        stage = self._stage
        if not step.items and cue is None:
            return stage.blank
        items: list[Item] = []
        for shown in (self._timeline.show[number] for number in step.items):
            left, top, width, height = shown.box_px
            if shown.image:
                items.append(Picture(stage.file(shown.image), shown.box_px))
            else:
                items.append(Cross(width, (left + width / 2, top + height / 2)))
        return stage.display.prepare(*items, *own or (), cue=cue)

    def _loaded(self, played: Played) -> Playable:
        """No sound runs on into the next trial."""
        timeline, rate_hz = self._timeline, self._stage.audio.rate_hz
        to_ms = timeline.timeout_ms + timeline.audio_tail_ms
        length_ms = (to_ms if played.to_ms is None else played.to_ms) - played.from_ms
        if played.sound is None:
            return tone(played.tone_hz or 0, length_ms, rate_hz)
        samples = read_audio(self._stage.file(played.sound), rate_hz).samples
        return Playable(samples[: max(round(length_ms * rate_hz / 1000), 0)], rate_hz)

"""The engine: one trial of any task, run from its timeline."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from eyespy.common.errors import InputError
from eyespy.common.sound_prints import SoundPrint
from eyespy.devices.audio.sounds import tone
from eyespy.devices.interfaces import Cue, Drawn, Point, Text
from eyespy.study.records import OFFSET, ONSET, Planned, TrialEnd
from eyespy.study.timeline import Area, Box, Timeline, is_among
from eyespy.tasks.frames import Frames
from eyespy.tasks.marks import JITTER_MS, Marks, backdrop_of, tracker_variables
from eyespy.tasks.playback import Playback
from eyespy.tasks.responses import Ear, Hand
from eyespy.tasks.stage import Stage
from eyespy.tasks.starts import start_trial

_FEEDBACK = {True: (1320, 120), False: (220, 300)}
"""Pitch in Hz and length in ms, for a right and a wrong answer."""
_DECISION_WAIT_MS = 3000
_LONGEST_WORD_MS = 1500


class TrialRun:
    """One try at a planned trial. A script's function gets it, and calls ``run`` once.

    Times that a script gives or gets count from the trial's onset.
    """

    def __init__(self, stage: Stage, planned: Planned, number: int) -> None:
        self.stage, self.number = stage, number
        self.stimulus, self.block = planned.stimulus, planned.block
        self.variables = dict(planned.variables)
        self.timeline = planned.timeline
        self.answer: str | None = None
        """What was answered by key, button or click, once the trial has run."""
        self._planned = planned
        self._facts: dict[str, Any] = {}
        self._areas: list[Area] = []
        self._marks = Marks(stage)
        self._frames: Frames | None = None
        self._playback: Playback | None = None
        self._is_open = False
        self._listened_on_ms = 0.0

    @property
    def time_ms(self) -> float:
        return self.stage.clock.now_ms() - self._onset_ms

    @property
    def flip_ms(self) -> float:
        """When the last frame appeared."""
        return (self._frames.flip_ms if self._frames else math.nan) - self._onset_ms

    @property
    def earlier(self) -> list[TrialEnd]:
        """The journal's entries of the session's finished trials, in all its parts."""
        return self.stage.log.session.trials

    @property
    def gaze_px(self) -> Point | None:
        """Where the gaze was at the last frame; None in a blink."""
        return self._frames.gaze_px if self._frames else None

    def mark(self, name: str, time_ms: float | None = None) -> None:
        """Record an event, now or at a time."""
        at_ms = self.stage.clock.now_ms() if time_ms is None else self._onset_ms + time_ms
        self._marks.event("message", name, at_ms)

    def area(self, name: str, box_px: Box, text: str | None = None) -> None:
        """Add an area that lasts the whole trial: left, top, width and height."""
        left, top, width, height = map(round, box_px)
        self._areas.append(Area(name=name, box_px=(left, top, width, height), text=text))

    def run(
        self,
        timeline: Timeline | None = None,
        *,
        draw: Callable[[], object] | None = None,
        until: Callable[[], object] | None = None,
    ) -> None:
        """Run the planned timeline, or another.

        From the onset to the end, ``draw`` is called to add to each frame, and ``until`` after it,
        to end the trial by returning something true.
        """
        if self._playback:
            raise InputError("A trial runs one timeline. Call run() once, and ask() after it.")
        stage, planned = self.stage, self._planned
        timeline = self.timeline = timeline or self.timeline
        stage.require_sound_for(timeline)
        self._marks.load(timeline)
        shown = planned.model_copy(update={"timeline": timeline})
        cue = Cue(stage.log.start.task, self.number, self.stimulus, planned=shown)
        self._playback = playback = Playback(stage, timeline, cue, draw)
        self._facts["drift_deg"] = start_trial(stage, timeline, partial(self._begin, playback))
        with ExitStack() as stack:
            if "click" in timeline.end:
                stage.display.show_pointer(True)
                stack.callback(stage.display.show_pointer, False)
            wav_ms = self._play(playback, until)
        if stage.tracked:
            self._marks.send_all()
            stage.tracker.stop_recording()
        if timeline.listen:
            self._save_wav(*wav_ms)
        if timeline.feedback and timeline.expect is not None and stage.has_audio:
            right = is_among(self.answer, timeline.expect)
            stage.audio.play(tone(*_FEEDBACK[right], stage.audio.rate_hz))
        stage.clock.sleep_ms(max(timeline.blank_ms - self._listened_on_ms, 0))

    def ask(self, question: str | Callable[[], object], keys: Sequence[str]) -> tuple[str, float]:
        """Show a text, or what a function draws, until one of ``keys`` is pressed.

        Returns the key, and how long after the question's first frame it came.
        """
        stage = self.stage
        item = Text(question) if isinstance(question, str) else Drawn(question)
        scene = stage.display.prepare(item, cue=Cue("key", key=keys[0]))
        usual_keys, stage.answer_keys = stage.answer_keys, list(keys)
        try:
            with Frames(stage, recording=False, sounding=False) as frames:
                first_ms = frames.show(scene)
                while True:
                    frames.show(scene)
                    for press in frames.presses:
                        if press.name in stage.answer_keys and press.time_ms > first_ms:
                            frames.show(stage.blank)
                            return press.name, round(press.time_ms - first_ms, 1)
        finally:
            stage.answer_keys = usual_keys

    def finish(self, measures: Mapping[str, object]) -> TrialEnd:
        """Close the trial in the recording, and return its entry for the journal."""
        stage, playback = self.stage, self._playback
        if playback is None:
            raise InputError("The script's function for a trial must call run().")
        if taken := sorted(self._planned.variables.keys() & measures.keys()):
            raise InputError(f"The script's measure {taken[0]!r} is a column too. Rename it.")
        given = {**self.variables, **measures}.items()
        variables = {str(name): "" if value is None else str(value) for name, value in given}
        if stage.tracked:
            self._mark_areas(playback)
            self._marks.send_all()
            told = tracker_variables(stage, self._planned, self.timeline, variables)
            link = stage.tracker.end_trial(told)
            self._is_open = False
            self._facts["clock_pairs_ms"] = link.clock_pairs_ms
            self._facts["gaze_lost_share"] = link.gaze_lost_share
        named = {"block", "list_index", "repeat", "stimulus", "label", "stimulus_type"}
        return TrialEnd(
            trial=self.number,
            part=stage.part,
            after_interruption=stage.interrupted,
            ignored_keys_local_ms=tuple(t for t in stage.ignored_keys_ms if t >= playback.onset_ms),
            **self._planned.model_dump(include=named | {"condition", "image"}),
            timeline=self.timeline,
            variables=variables,
            events=tuple(sorted(self._marks.events, key=lambda event: event.local_ms)),
            areas=tuple(self._areas),
            shown_local_ms=playback.spans_ms,
            planned_onset_local_ms=playback.due_ms,
            onset_local_ms=playback.onset_ms,
            offset_local_ms=playback.offset_ms,
            **self._facts,
        )

    def abandon(self) -> None:
        """Close a trial that a fault or the experimenter cut short."""
        stage = self.stage
        if self._is_open:
            variables = tracker_variables(stage, self._planned, self.timeline, self.variables)
            stage.tracker.end_trial(variables, ok=False)

    @property
    def _onset_ms(self) -> float:
        if self._playback is None:
            raise InputError("A trial's times count from its onset, so call run() first.")
        playback = self._playback
        return playback.due_ms if math.isnan(playback.onset_ms) else playback.onset_ms

    @property
    def _wav(self) -> str:
        return f"trial-{self.number:03}.wav"

    def _begin(self, playback: Playback) -> None:
        start, planned = self.stage.log.start, self._planned
        backdrop = backdrop_of(self.stage, playback.pictures())
        status = f"{start.participant} {start.progress_at(planned)} {planned.stimulus}"
        self.stage.clock.sleep_ms(JITTER_MS)  # After the last trial's end.
        self.stage.tracker.begin_trial(self.number, status, backdrop)
        self._is_open = True

    def _play(self, playback: Playback, until: Callable[[], object] | None) -> tuple[float, float]:
        """Run the frames, and return the span that a WAV must hold."""
        stage, timeline, marks = self.stage, self.timeline, self._marks
        hand = Hand(stage, timeline, playback)
        ear = Ear(stage, timeline, playback) if timeline.listen else None
        playback.on_change, playback.on_sound = marks.screen, marks.sound
        playback.on_onset = partial(marks.edge, ONSET)

        def ends() -> bool:
            by_hand, by_voice = hand.watch(frames.presses), ear and ear.watch()
            return bool(by_hand or by_voice or (until and until()))

        sounding = timeline.has_sound and stage.has_audio
        self._frames = frames = Frames(stage, recording=stage.tracked, sounding=sounding)
        frames.each_frame = marks.send_one
        with frames:
            playback.lead_in(frames)
            first_ms = playback.onset_ms + min([0, *(w.opens_ms for w in timeline.listen)])
            if ear:
                marks.wav(self._wav, 0, first_ms)
            early = playback.run(frames, ends)
            marks.edge(OFFSET, playback.offset_ms)
            end_ms = playback.offset_ms if early else playback.onset_ms + timeline.timeout_ms
            if early and playback.sounds:
                marks.cancel_after(playback.fall_silent())
            playback.lead_out(frames)
            hand.watch(frames.presses)
            last_ms = self._listen_out(ear, frames, end_ms, early) if ear else end_ms
        self._note_press(hand)
        self._facts |= frames.account()
        self._facts["beeps_local_ms"] = playback.sounds_ms
        self._facts["planned_offset_local_ms"] = None if early else end_ms
        return first_ms, last_ms

    def _listen_out(self, ear: Ear, frames: Frames, end_ms: float, early: bool) -> float:
        """Wait for the last word to end and the last window to be judged; return the WAV's end."""
        timeline, blank = self.timeline, self.stage.blank
        self._listened_on_ms = ear.listens_until_ms(end_ms) - end_ms
        last_ms = end_ms + max(timeline.audio_tail_ms, self._listened_on_ms)
        if timeline.end or not timeline.audio_tail_ms:
            frames.hold(blank, last_ms + _LONGEST_WORD_MS, partial(ear.is_between_words, last_ms))
            last_ms = max(last_ms, self.stage.audio.heard_until_ms)
        judged = partial(ear.judge, end_ms if early else math.inf)
        frames.hold(blank, last_ms + _DECISION_WAIT_MS, judged)
        unjudged = len(timeline.listen) - len(ear.on_time)
        self._facts["on_time"] = ear.on_time + [False] * unjudged
        return last_ms

    def _note_press(self, hand: Hand) -> None:
        """A press that only ends a spoken trial is an event, and no answer."""
        press, asked = hand.press, self.timeline.answered_by
        self.answer = press.answer if press else None
        if asked:
            self._facts["answered_by"] = press.by if press else asked
            self._facts["key_answer"] = self.answer
            self._facts["key_local_ms"] = press.time_ms if press else None
        if press:
            self._marks.press(press.by, press.answer, press.time_ms, is_event=not asked)

    def _save_wav(self, first_ms: float, last_ms: float) -> None:
        audio, path = self.stage.audio, self.stage.log.folder / self._wav
        clip = audio.cut(first_ms, last_ms)
        audio.check()
        clip.save(path)
        wav_ms = 1000 * len(clip.samples) / clip.rate_hz
        self._marks.wav(self._wav, len(clip.samples) - 1, clip.start_ms + wav_ms * clip.speed)
        self._facts |= {
            "wav": self._wav,
            "wav_print": SoundPrint.of(path),
            "audio_start_local_ms": clip.start_ms,
            "audio_speed": clip.speed,
            "audio_overruns": clip.overruns,
            "clipped_share": clip.clipped_share,
        }

    def _mark_areas(self, playback: Playback) -> None:
        areas = self.timeline.timed_areas(playback.spans_ms, playback.onset_ms, playback.offset_ms)
        # An area has one label there. For reading aloud it must be the word.
        is_read = any(window.every_word for window in self.timeline.listen)
        for number, area, span_ms in areas:
            self._marks.area(number, area.box_px, (is_read and area.text) or area.name, span_ms)
        for number, area in enumerate(self._areas, len(self.timeline.areas) + 1):
            self._marks.area(number, area.box_px, area.name)


TrialScript = Callable[[TrialRun], Mapping[str, object] | None]
"""Runs one trial, and may return measures, which become variables of the trial."""

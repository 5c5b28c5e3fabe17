"""The simulated participant: it sees each screen, and answers by voice, key, button and gaze."""

import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from eyespy.devices.interfaces import Cue, Point, Scene
from eyespy.simulation import truth
from eyespy.simulation.acting import Actor
from eyespy.simulation.console import VirtualKeys
from eyespy.simulation.eyes import REACTION_MS, Eyes
from eyespy.simulation.looking import Sights, plan_moves, turn_of
from eyespy.simulation.opinions import Opinion, Presentation, opinion_of
from eyespy.simulation.responses import Plan, keyed, spoken
from eyespy.simulation.room import Mouth
from eyespy.simulation.voices import Voice, Voices, voices_for
from eyespy.speech.clips import MARGIN_MS
from eyespy.study.folder import Study
from eyespy.study.geometry import size_deg
from eyespy.study.records import Planned
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.study.timeline import Timeline

_RETRIES_MS = np.arange(30) * 2000.0
_DECIDING_MS = 1200
# Steps of this share of a circle put 4 opposite 9, 2 opposite 7, and 1 opposite 6.
_TURN_PER_ANSWER = 0.3


def _rng(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(repr(purpose).encode())])


class Participant:
    """One person in one session. The seed decides all that they do.

    A ``person_seed`` takes over for what stays from day to day: voice, pace and size of effects.
    """

    def __init__(
        self,
        study: Study,
        session_folder: Path,
        keys: VirtualKeys,
        mouth: Mouth,
        seed: int,
        voices: Voices | None = None,
        person_seed: int | None = None,
    ) -> None:
        self._person_seed = seed if person_seed is None else person_seed
        screen = study.rig.screen
        self._study, self._folder, self._seed = study, session_folder, seed
        self._keys, self._mouth, self._voices = keys, mouth, voices
        self._screen_px = (screen.width_px, screen.height_px)
        self._centre_px = (screen.width_px / 2, screen.height_px / 2)
        self._resting_px: Point = self._centre_px
        self._px_per_deg = 1 / size_deg(screen, 1)
        self._pace = _rng(self._person_seed, "pace").lognormal(0, 0.08)
        self._strength = _rng(self._person_seed, "strength").normal(1, 0.25)
        self._habits = _rng(seed, "habits")
        self._plans: dict[Cue, Plan] = {}
        self.eyes = Eyes(self._centre_px, self._px_per_deg, _rng(seed, "eyes"))
        self.press_box: Callable[[list[float]], bool] = lambda _: False
        """Schedules presses of the tracker's button box, and tells whether there is one."""

    def preview(self, scene: Scene) -> None:
        """Plan a trial as its screen is prepared, so that its frames have nothing slow to do."""
        cue = scene.cue
        if cue.asks == "say_continue":
            _ = self._voice
        if cue.planned and cue.trial is not None:
            self._plans[cue] = plan = self._plan(cue.planned, _rng(self._seed, cue.asks, cue.trial))
            self._resting_px = cue.planned.timeline.start_px or self._centre_px
            if plan.responses:
                truth.note_intention(self._folder, cue.trial, plan)

    def see(self, scene: Scene, flip_ms: float) -> None:
        """React to a screen that has just appeared."""
        cue = scene.cue
        if cue.asks == "same_trial":
            return
        self._keys.relent(flip_ms)
        self.press_box([])
        if cue.asks:
            self._mouth.hush()
        if cue.planned and (plan := self._plans.pop(cue, None)):
            self._act(plan, cue.planned.timeline, flip_ms)
            return
        resting_px = self._habits.normal(self._resting_px, 0.15 * self._px_per_deg)
        self.eyes.follow(flip_ms, np.array([[REACTION_MS + 60, *resting_px]]))
        at_ms = flip_ms + self._habits.uniform(450, 750)
        if cue.asks == "say_continue":
            self._mouth.say(self._voice.go_on, at_ms)
        elif cue.asks == "key" and cue.key:
            self._keys.intend(cue.key, at_ms + _RETRIES_MS)
        elif cue.asks == "button":
            # The box first, where there is one; whoever gets no reply then tries the keyboard.
            self._keys.intend("space", at_ms + _RETRIES_MS[int(self.press_box([at_ms])) :])

    def write_truth(self) -> None:
        """Write truth.csv for the session's finished trials, with those of earlier parts."""
        truth.write_truth(self._folder)

    @cached_property
    def _clips(self) -> Voices:
        if self._voices:
            return self._voices
        answers, begun = self._study.settings.answers, (self._folder / JOURNAL).exists()
        order = SessionRecord.open(self._folder).start.order if begun else ()
        return voices_for(answers, order) or Voices.open(answers)

    @cached_property
    def _voice(self) -> Voice:
        return self._clips.choose(self._study.rig.audio.rate_hz, _rng(self._person_seed, "voice"))

    def _opinion(self, planned: Planned) -> Opinion:
        settings = self._study.settings
        smoothed = any(c.smoothed and c.name == planned.condition for c in settings.conditions)
        viewing: Presentation = "smoothed" if smoothed else "unsmoothed"
        viewing = "manual" if planned.timeline.keys else viewing
        about = planned.stimulus, planned.label, planned.stimulus_type
        return opinion_of(*about, viewing, list(settings.answers.words))

    def _plan(self, planned: Planned, rng: np.random.Generator) -> Plan:
        """Stimuli from stimuli.csv are answered as in the thesis, and others by planted effects."""
        timeline, rate_hz = planned.timeline, self._study.rig.audio.rate_hz
        voice = self._voice if timeline.listen else None
        if planned.source is None:
            actor = Actor(planned, self._pace, self._strength, rng)
            return actor.plan(voice, rate_hz, list(self._clips.clips) if voice else [])
        if timeline.keys:
            answer = keyed(self._opinion(planned), timeline.timeout_ms, self._pace, rng)
            key = next(
                (key for key, gives in timeline.keys.items() if gives == answer.answer), None
            )
            return Plan([answer], press=(key, answer.onset_ms) if key and answer.onset_ms else None)
        grey = self._study.settings.stimuli.background_grey
        sights = Sights.of(self._folder / str(planned.image), grey, self._screen_px)
        # Any change on the screen makes the pupil shrink, the more so the stronger it is.
        plan = Plan(pulses=[(0.0, 520.0, -0.03 - 0.09 * sights.contrast)])
        interests = [(0.0, timeline.timeout_ms, turn_of(planned.stimulus))]
        if voice:
            opinion = self._opinion(planned)
            plan.responses = spoken(opinion, timeline, voice, rate_hz, self._pace, rng)
            said = [(r.onset_ms, r.answer) for r in plan.responses if r.answer and r.onset_ms]
            interests = [
                (at_ms - _DECIDING_MS, at_ms, opinion.answers.index(answer) * _TURN_PER_ANSWER)
                for at_ms, answer in said
            ]
            effort = 0.03 + 0.06 * opinion.doubt
            plan.pulses += [(max(at_ms - 600, 0), 930, effort) for at_ms, _ in said]
        plan.moves = plan_moves(sights, interests, timeline.timeout_ms, self._px_per_deg, rng)
        return plan

    def _act(self, plan: Plan, timeline: Timeline, onset_ms: float) -> None:
        if plan.moves is not None:
            self.eyes.follow(onset_ms, plan.moves, 0 if timeline.end else timeline.timeout_ms)
            self.eyes.pulse_pupil(onset_ms, plan.pulses)
        answers = [(r.onset_ms or 0, r.sound) for r in plan.responses if r.sound is not None]
        for at_ms, sound in (*answers, *plan.sounds):
            self._mouth.say(sound, onset_ms + at_ms - MARGIN_MS)
        if plan.press:
            name, at_ms = plan.press[0], onset_ms + plan.press[1]
            self._keys.pointer_px = plan.click_px
            if name == "button":
                self.press_box([at_ms])
            else:
                self._keys.intend(name, [at_ms])

"""The simulated participant: it sees each screen, and answers by voice, key, button and gaze."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from eyespy.devices.interfaces import Cue, Picture, Scene
from eyespy.simulation import truth
from eyespy.simulation.console import VirtualKeys
from eyespy.simulation.eyes import REACTION_MS, Eyes, Floats
from eyespy.simulation.looking import Sights, plan_moves, turn_of
from eyespy.simulation.opinions import Opinion, Presentation, opinion_of
from eyespy.simulation.responses import Response, keyed, spoken
from eyespy.simulation.room import Mouth
from eyespy.simulation.voices import Voice, Voices
from eyespy.speech.clips import MARGIN_MS
from eyespy.study.folder import Study
from eyespy.study.geometry import size_deg
from eyespy.study.stimulus_table import read_stimuli

_TASKS = ("verbal", "manual", "viewing")
_RETRIES_MS = np.arange(30) * 2000.0
_DECIDING_MS = 1200
# Steps of this share of a circle put 4 opposite 9, 2 opposite 7, and 1 opposite 6.
_TURN_PER_ANSWER = 0.3


@dataclass(frozen=True)
class Plan:
    """All that the participant will do in one trial, with times from the stimulus's onset."""

    responses: list[Response]
    moves: Floats | None = None
    pulses: list[tuple[float, float, float]] = field(default_factory=list)
    duration_ms: float = 0


class Participant:
    """One person in one session. The seed alone decides the voice, the pace and the answers."""

    def __init__(
        self,
        study: Study,
        session_folder: Path,
        keys: VirtualKeys,
        mouth: Mouth,
        seed: int,
        voices: Voices | None = None,
    ) -> None:
        screen = study.rig.screen
        self._study, self._folder, self._seed = study, session_folder, seed
        self._keys, self._mouth, self._voices = keys, mouth, voices
        self._stimuli = {row.name: (row.label, row.type) for row in read_stimuli(study)[1]}
        self._screen_px = (screen.width_px, screen.height_px)
        self._centre_px = (screen.width_px / 2, screen.height_px / 2)
        self._px_per_deg = 1 / size_deg(screen, 1)
        self._pace = self._rng("pace").lognormal(0, 0.08)
        self._habits = self._rng("habits")
        self._plans: dict[Cue, Plan] = {}
        self.eyes = Eyes(self._centre_px, self._px_per_deg, self._rng("eyes"))
        self.press_box: Callable[[list[float]], bool] = lambda _: False
        """Schedules presses of the tracker's button box, and tells whether there is one."""

    def preview(self, scene: Scene) -> None:
        """Plan a trial as its screen is prepared, so that its frames have nothing slow to do."""
        cue = scene.cue
        if cue.asks == "say_continue":
            _ = self._voice
        if cue.asks in _TASKS and cue.trial is not None:
            self._plans[cue] = plan = self._plan(scene)
            if plan.responses:
                truth.note_intention(self._folder, cue.trial, plan.responses)

    def see(self, scene: Scene, flip_ms: float) -> None:
        """React to a screen that has just appeared."""
        cue = scene.cue
        self._keys.relent(flip_ms)
        self.press_box([])
        if cue.asks:
            self._mouth.hush()
        if plan := self._plans.pop(cue, None):
            self._act(plan, flip_ms)
            return
        resting_px = self._habits.normal(self._centre_px, 0.15 * self._px_per_deg)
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
    def _voice(self) -> Voice:
        voices = self._voices or Voices.open(self._study.settings.answers)
        return voices.choose(self._study.rig.audio.rate_hz, self._rng("voice"))

    def _rng(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng([self._seed, zlib.crc32(repr(purpose).encode())])

    def _opinion(self, cue: Cue) -> Opinion:
        settings, name = self._study.settings, cue.stimulus or ""
        # A resumed session may show a stimulus that stimuli.csv no longer lists.
        label, kind = self._stimuli.get(name, (None, None))
        smoothed = any(c.smoothed and c.name == cue.condition for c in settings.conditions)
        viewing: Presentation = "smoothed" if smoothed else "unsmoothed"
        viewing = "manual" if cue.asks == "manual" else viewing
        return opinion_of(name, label, kind, viewing, list(settings.answers.words))

    def _plan(self, scene: Scene) -> Plan:
        cue, settings = scene.cue, self._study.settings
        rng = self._rng(cue.asks, cue.trial)
        if cue.asks == "manual":
            return Plan([keyed(self._opinion(cue), settings.manual, self._pace, rng)])
        picture = next(item for item in scene.items if isinstance(item, Picture))
        sights = Sights.of(picture.path, settings.stimuli.background_grey, self._screen_px)
        # Any change on the screen makes the pupil shrink, the more so the stronger it is.
        pulses = [(0.0, 520.0, -0.03 - 0.09 * sights.contrast)]
        if cue.asks == "viewing":
            responses, duration_ms = [], settings.viewing.duration_ms
            interests = [(0.0, duration_ms, turn_of(cue.stimulus or ""))]
        else:
            opinion, duration_ms = self._opinion(cue), settings.verbal.duration_ms
            rate_hz = self._study.rig.audio.rate_hz
            responses = spoken(opinion, settings.verbal, self._voice, rate_hz, self._pace, rng)
            said = [(r.onset_ms, r.answer) for r in responses if r.answer and r.onset_ms]
            interests = [
                (at_ms - _DECIDING_MS, at_ms, opinion.answers.index(answer) * _TURN_PER_ANSWER)
                for at_ms, answer in said
            ]
            pulses += [(max(at_ms - 600, 0), 930, 0.03 + 0.06 * opinion.doubt) for at_ms, _ in said]
        moves = plan_moves(sights, interests, duration_ms, self._px_per_deg, rng)
        return Plan(responses, moves, pulses, duration_ms)

    def _act(self, plan: Plan, onset_ms: float) -> None:
        if plan.moves is not None:
            self.eyes.follow(onset_ms, plan.moves, plan.duration_ms)
            self.eyes.pulse_pupil(onset_ms, plan.pulses)
        for response in plan.responses:
            if response.answer is None or response.onset_ms is None:
                continue
            at_ms = onset_ms + response.onset_ms
            if response.sound is None:
                self._keys.intend(self._study.settings.manual.key_of(response.answer), [at_ms])
            else:
                self._mouth.say(response.sound, at_ms - MARGIN_MS)

"""What a simulated participant does in a trial of any timeline, with the effects that we plant."""

from collections.abc import Sequence

import numpy as np

from eyespy.devices.interfaces import CLICK, Point
from eyespy.simulation.eyes import REACTION_MS
from eyespy.simulation.looking import turn_of
from eyespy.simulation.responses import Plan, Response, Word
from eyespy.simulation.voices import Voice, expected_words
from eyespy.speech.clips import MARGIN_MS
from eyespy.study.records import Planned
from eyespy.study.timeline import Box, Window

SLOWER_MS = {
    **dict.fromkeys(("related", "semantic"), 60),
    **dict.fromkeys(("congruent", "phonological"), -30),
    "incongruent": 100,
    "low": 60,
    "close": 20,
}
"""What a variable with one of these values adds to an answer, and to each word of a text, or
to its target word if it has one."""
SPAN_MS = 550
"""How long before saying a word the eyes set out for it."""
TARGET_MS = 450
"""How long after a played word's start the eyes set out for the target, on average."""
SLIPS = {"wrong": 0.03, "omitted": 0.02, "repeated": 0.01}
_ANSWER_MS, _SPREAD, _ITEM_MS = 700, 0.1, 120
_FIXATION_MS, _GAP_MS = 240, 70
_N_FREE_WORDS = 4


class Actor:
    """One trial. ``strength`` scales the effects, since people differ in them."""

    def __init__(
        self, planned: Planned, pace: float, strength: float, rng: np.random.Generator
    ) -> None:
        self._planned, self._timeline = planned, planned.timeline
        self._pace, self._rng = pace, rng
        self._values = {value.casefold() for value in planned.variables.values()}
        self._effect_ms = strength * sum(SLOWER_MS.get(value, 0) for value in self._values)
        self._areas = [area for area, _ in planned.timeline.areas]
        self._moves: list[tuple[float, float, float]] = []
        self._plan = Plan()

    def plan(self, voice: Voice | None, rate_hz: int, others: Sequence[str]) -> Plan:
        """``others`` are the words that a slip of the tongue may bring."""
        timeline, plan = self._timeline, self._plan
        done_ms = 0.0
        for prompt, window in enumerate(timeline.listen, 1):
            assert voice is not None
            if window.every_word and not expected_words(timeline, window):
                done_ms = self._talk(prompt, window, voice, rate_hz, others)
            elif window.every_word:
                done_ms = self._read_aloud(prompt, window, voice, rate_hz, others)
            else:
                done_ms = self._name(window, voice, rate_hz, others)
        if not self._moves:
            done_ms = max(done_ms, self._look())
        self._use_hand(done_ms)
        plan.moves = np.array(sorted(self._moves)).reshape(-1, 3)
        plan.pulses = [(0.0, 520.0, -0.05), (0.0, 930.0, 0.04 + self._effect_ms / 3000)]
        return plan

    def _latency_ms(self, allowed_ms: float) -> float:
        usual_ms = min(_ANSWER_MS, 0.5 * allowed_ms) * self._pace * self._rng.lognormal(0, _SPREAD)
        item_ms = _ITEM_MS * (turn_of(self._planned.stimulus) - 0.5)
        return max(usual_ms + item_ms + self._effect_ms, 100)

    def _effect_on_ms(self, area_id: int | None) -> float:
        targets = [n for n, area in enumerate(self._areas, 1) if area.name == "target"]
        return self._effect_ms if not targets or area_id in targets else 0

    def _slip(self) -> str:
        chances = [*SLIPS.values(), 1 - sum(SLIPS.values())]
        return str(self._rng.choice([*SLIPS, "right"], p=chances))

    def _other_than(self, word: str | None, others: Sequence[str]) -> str:
        return str(self._rng.choice([other for other in others if other != word] or ["seven"]))

    def _name(self, window: Window, voice: Voice, rate_hz: int, others: Sequence[str]) -> float:
        slip, expected = self._slip(), expected_words(self._timeline, window)
        if slip == "omitted":
            self._plan.responses.append(Response(None))
            return window.opens_ms
        # Where a key or click has an expected answer, the label is that one, and is not said.
        label = self._planned.label if self._timeline.expect is None else None
        word = expected[0] if expected else label
        word = self._other_than(word, others) if slip == "wrong" or not word else word
        onset_ms = max(window.opens_ms, 0) + self._latency_ms(window.closes_ms - window.opens_ms)
        takes = voice.takes(word)
        sound = takes[self._rng.integers(len(takes))]
        self._plan.responses.append(Response(word, round(onset_ms, 1), sound))
        return onset_ms + 1000 * len(sound) / rate_hz

    def _talk(
        self, prompt: int, window: Window, voice: Voice, rate_hz: int, others: Sequence[str]
    ) -> float:
        """Where no words are expected, say a few of those that there are clips of."""
        plan = self._plan
        plan.responses.append(Response(None))
        at_ms = max(window.opens_ms, 0) + self._latency_ms(window.closes_ms - window.opens_ms)
        for _ in range(_N_FREE_WORDS):
            said = self._other_than(None, others)
            sound = voice.takes(said)[0]
            end_ms = at_ms + 1000 * len(sound) / rate_hz - 2 * MARGIN_MS
            if end_ms > window.closes_ms:
                break
            plan.words.append(
                Word(prompt, said, None, None, None, round(at_ms, 1), round(end_ms, 1))
            )
            plan.sounds.append((round(at_ms, 1), sound))
            at_ms = end_ms + _GAP_MS
        return at_ms

    def _read_aloud(
        self, prompt: int, window: Window, voice: Voice, rate_hz: int, others: Sequence[str]
    ) -> float:
        plan, rng = self._plan, self._rng
        plan.responses.append(Response(None))
        expected = expected_words(self._timeline, window)
        ids: list[int | None] = [n for n, area in enumerate(self._areas, 1) if area.text]
        ids = ids if len(ids) == len(expected) else [None] * len(expected)
        at_ms = max(window.opens_ms, 0) + REACTION_MS + 40 + SPAN_MS
        for index, (word, area_id) in enumerate(zip(expected, ids, strict=True), 1):
            slip, look_ms = self._slip(), None
            if not word or slip == "omitted" or at_ms > window.closes_ms - 1000:
                plan.words += [Word(prompt, None, index, "omitted", area_id)] if word else []
                continue
            if area_id:
                earliest_ms = self._moves[-1][0] + 130 if self._moves else REACTION_MS + 10
                look_ms = round(max(at_ms - rng.normal(SPAN_MS, 30), earliest_ms), 1)
                self._look_at(look_ms, self._areas[area_id - 1].box_px)
            said = self._other_than(word, others) if slip == "wrong" else word
            for match in ("right", slip) if slip == "repeated" else (slip,):
                takes = voice.takes(said)
                sound = takes[rng.integers(len(takes))]
                end_ms = at_ms + 1000 * len(sound) / rate_hz - 2 * MARGIN_MS
                times_ms = round(at_ms, 1), round(end_ms, 1), look_ms
                plan.words.append(Word(prompt, said, index, match, area_id, *times_ms))
                plan.sounds.append((round(at_ms, 1), sound))
                gap_ms = _GAP_MS * self._pace * rng.lognormal(0, 0.25) + self._effect_on_ms(area_id)
                at_ms = end_ms + max(gap_ms, 2 * MARGIN_MS)
        return at_ms

    def _look(self) -> float:
        """Look about without reading aloud, and return when the trial has been taken in."""
        timeline, areas = self._timeline, self._areas
        target = next((area.box_px for area in areas if area.name == "target"), None)
        sounds_ms = [played.from_ms for played in timeline.play if played.sound]
        if target and sounds_ms and len(areas) > 1:
            return self._follow_word(target, max(sounds_ms))
        boxes = [area.box_px for area in areas] or [s.box_px for s in timeline.show if s.image]
        reads = len(areas) > 2 and all(area.text for area in areas) and not timeline.listen
        at_ms = REACTION_MS + self._rng.gamma(2, 20)
        for area_id, box in enumerate(boxes if reads else (), 1):
            self._look_at(at_ms, box)
            at_ms += self._fixation_ms() + self._effect_on_ms(area_id)
        if reads:
            return at_ms
        while boxes and at_ms < timeline.timeout_ms:
            liked = target and self._rng.random() < 0.6
            self._look_at(at_ms, target if target and liked else self._any(boxes))
            at_ms += 1.5 * self._fixation_ms()
        return 0

    def _follow_word(self, target: Box, sound_ms: float) -> float:
        """Look at any picture until the word is known; a competitor draws looks meanwhile."""
        try:
            word_ms = float(self._planned.variables.get("word_onset_ms", ""))
        except ValueError:
            word_ms = sound_ms
        known_ms = word_ms + self._rng.normal(TARGET_MS, 90) + self._effect_ms
        boxes = [area.box_px for area in self._areas]
        rivals = [area.box_px for area in self._areas if area.name == "competitor"]
        rivals = [] if "unrelated" in self._values else rivals
        at_ms = REACTION_MS + self._rng.gamma(2, 20)
        while at_ms < self._timeline.timeout_ms:
            favoured = [target, *rivals] * 3 if at_ms > word_ms + 150 else []
            favoured = [target] * 20 if at_ms >= known_ms else favoured
            self._look_at(at_ms, self._any(boxes + favoured))
            next_ms = at_ms + 1.3 * self._fixation_ms()
            at_ms = max(known_ms, at_ms + 130) if at_ms < known_ms < next_ms else next_ms
        return known_ms + 300

    def _use_hand(self, done_ms: float) -> None:
        timeline, plan = self._timeline, self._plan
        by = timeline.answered_by or next((by for by in timeline.end if by != "voice"), None)
        if by is None:
            return
        at_ms = round(done_ms + self._latency_ms(timeline.timeout_ms - done_ms), 1)
        choices = list(timeline.keys.values()) or [area.name for area in self._areas]
        answer = {"key": "space", "button": "button", "click": CLICK}[by]
        plan.press = answer, at_ms
        if choices and (timeline.keys or by == "click"):
            answer = (timeline.expect or "target").split("|")[0]
            if answer not in choices or self._slip() == "wrong":
                answer = str(self._rng.choice([c for c in choices if c != answer] or choices))
        if by == "click":
            box = next((a.box_px for a in self._areas if a.name == answer), (0, 0, 2, 2))
            plan.click_px = _centre_px(box)
        elif timeline.keys:
            plan.press = next(key for key, gives in timeline.keys.items() if gives == answer), at_ms
        if timeline.answered_by:
            plan.responses.append(
                Response(answer, at_ms) if at_ms < timeline.timeout_ms else Response(None)
            )

    def _fixation_ms(self) -> float:
        return max(_FIXATION_MS * self._pace * self._rng.lognormal(0, 0.2), 160)

    def _any(self, boxes: Sequence[Box]) -> Box:
        return boxes[int(self._rng.integers(len(boxes)))]

    def _look_at(self, at_ms: float, box: Box) -> None:
        x_px, y_px = self._rng.normal(_centre_px(box), (0.08 * box[2], 0.05 * box[3]))
        self._moves.append((at_ms, x_px, y_px))


def _centre_px(box: Box) -> Point:
    return box[0] + box[2] / 2, box[1] + box[3] / 2

"""When and what a simulated participant answers in one trial."""

from dataclasses import dataclass, field

import numpy as np

from eyespy.devices.interfaces import Point
from eyespy.simulation.eyes import Floats
from eyespy.simulation.opinions import Opinion
from eyespy.simulation.voices import Voice
from eyespy.speech.audio import Samples
from eyespy.speech.clips import MARGIN_MS
from eyespy.study.timeline import Timeline

LATE_SHARE = 0.025
# The thesis's first answers took 0.92 s on average, and about 1 s for irregular digits.
_USUAL_MS = (840, 520)
_KEY_MS = 850
_SPREAD = 0.2


@dataclass(frozen=True)
class Response:
    """One prompt's answer, with its time from the stimulus's onset. Both are None for silence."""

    answer: str | None
    onset_ms: float | None = None
    sound: Samples | None = None


@dataclass(frozen=True)
class Word:
    """One word of running speech, or one that was left out. Times count from the onset."""

    prompt: int
    said: str | None
    expected_index: int | None
    match: str | None
    """right, wrong, repeated or omitted. Both are None in free speech."""
    area_id: int | None = None
    onset_ms: float | None = None
    offset_ms: float | None = None
    look_ms: float | None = None
    """When the eyes set out for its area."""


@dataclass
class Plan:
    """All that the participant will do in one trial, with times from its onset."""

    responses: list[Response] = field(default_factory=list)
    """One for each prompt, those by hand last."""
    words: list[Word] = field(default_factory=list)
    sounds: list[tuple[float, Samples]] = field(default_factory=list)
    """Running speech: each word's onset and sound."""
    press: tuple[str, float] | None = None
    """A key, "button" or "click", and its time."""
    click_px: Point | None = None
    moves: Floats | None = None
    pulses: list[tuple[float, float, float]] = field(default_factory=list)


def spoken(
    opinion: Opinion,
    timeline: Timeline,
    voice: Voice,
    rate_hz: int,
    pace: float,
    rng: np.random.Generator,
) -> list[Response]:
    """Return an answer to each beep. It ends before the next beep, and within the WAV."""
    windows_ms = [(window.opens_ms, window.closes_ms) for window in timeline.listen]
    ends_ms = [beep_ms for beep_ms, _ in windows_ms[1:]]
    ends_ms.append(timeline.timeout_ms + timeline.audio_tail_ms)
    prompts = zip(opinion.draw(rng), windows_ms, ends_ms, _USUAL_MS, strict=False)
    responses = []
    for answer, (beep_ms, close_ms), end_ms, usual_ms in prompts:
        if answer is None:
            responses.append(Response(None))
            continue
        sound = voice.takes(answer)[rng.integers(len(voice.takes(answer)))]
        window_ms = close_ms - beep_ms
        delay_ms = _delay_ms(min(usual_ms, 0.56 * window_ms) * pace, opinion, rng)
        if rng.random() < LATE_SHARE:
            delay_ms = window_ms + rng.uniform(20, 350)
        latest_ms = end_ms - 1000 * len(sound) / rate_hz - 50
        onset_ms = max(min(beep_ms + delay_ms, latest_ms), beep_ms + 5 * MARGIN_MS)
        responses.append(Response(answer, round(onset_ms, 1), sound))
    return responses


def keyed(opinion: Opinion, timeout_ms: float, pace: float, rng: np.random.Generator) -> Response:
    """Return the answer by key; none if it would come too late."""
    onset_ms = _delay_ms(min(_KEY_MS, 0.5 * timeout_ms) * pace, opinion, rng)
    if onset_ms >= timeout_ms:
        return Response(None)
    return Response(opinion.draw(rng)[0], round(onset_ms, 1))


def _delay_ms(usual_ms: float, opinion: Opinion, rng: np.random.Generator) -> float:
    return usual_ms * (1 + 0.5 * opinion.doubt) * rng.lognormal(0, _SPREAD)

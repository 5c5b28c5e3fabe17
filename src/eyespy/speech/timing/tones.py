"""Finding the beeps in a session whose tones nobody has told us of.

A tone comes out of the quiet with nearly all its power at one steady pitch. So may the start of
"nine", but a word goes on to other things. A tone that speech runs into is therefore believed only
if it was held for long, or if the session has it again as a window opens or closes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from eyespy.common.runs import true_runs
from eyespy.speech.audio import Samples
from eyespy.speech.listening import ERROR_LATE_MS, Listening, Tone
from eyespy.speech.timing.spectra import EARLY_MS, Floats, spectrogram

_WINDOW_MS, _STEP_MS, _TOP_HZ = 40, 10, 5000
_BIN_HZ = 1000 / _WINDOW_MS
_LOWEST_HZ, _HIGHEST_VOICE_HZ = 150, 420
_OVER_NOISE = 20  # a fainter peak is too weak to pass for a syllable
_PURE = 0.8  # of the power that is not the room's
_FEWEST_FRAMES = 4
_WANDER = 0.006  # echoes bend a tone's pitch by this share
_EDGE_FRAMES = 5  # this far from a tone only its echo is left,
_ECHO = 0.25  # with this share of its power at most
_HELD_HZ, _HELD_FRAMES = 1, 12
_SAME_HZ = 5


@dataclass(frozen=True)
class Sighting:
    """A stretch of one recording that sounds like a tone."""

    tone: Tone
    isolated: bool
    """It keeps its pitch to the end and quiet follows, so it is no part of a word."""
    held: bool
    """It keeps its pitch for longer, and more exactly, than a voice does."""


def sight_tones(samples: Samples) -> list[Sighting]:
    """Return what may be tones in a 16 kHz recording."""
    view = spectrogram(samples, [], _WINDOW_MS, _STEP_MS, _TOP_HZ)
    excess = np.maximum(view.power - 4 * view.noise, 0) * (view.hz >= 100)
    frames = np.arange(len(excess))
    peak = excess[:, :-1].argmax(axis=1).clip(2)
    hz = _BIN_HZ * (peak + _vertex(*(view.power[frames, peak + n] for n in (-1, 0, 1))))
    # Above the range of voices, harmonics are a square wave's or the loudspeaker's.
    multiple = np.where(hz[:, None] > _HIGHEST_VOICE_HZ, np.rint(view.hz / hz[:, None]).clip(1), 1)
    at_pitch = np.abs(view.hz - multiple * hz[:, None]) < 2.5 * _BIN_HZ
    level = excess.sum(axis=1)
    pure = (excess * at_pitch).sum(axis=1) > _PURE * level
    pure &= (hz >= _LOWEST_HZ) & (view.power[frames, peak] > _OVER_NOISE * view.noise[peak])
    around = np.pad(level, _EDGE_FRAMES)
    sightings = []
    for first, last in true_runs(pure[:-1] & pure[1:] & (np.abs(np.diff(hz)) < _BIN_HZ)).tolist():
        own = level[first : last + 1]
        # A tone that fills half the window has a quarter of its power there.
        strong = first + np.flatnonzero(own > np.percentile(own, 75) / 4)
        start, end = int(strong[0]), int(strong[-1])
        pitch_hz = float(np.median(hz[strong]))
        steady = np.median(np.abs(hz[strong] - pitch_hz)) < _WANDER * pitch_hz
        quiet = _ECHO * own.max()
        if len(strong) >= _FEWEST_FRAMES and steady and around[start] < quiet:
            tone = Tone(pitch_hz, (start - 0.5) * _STEP_MS, (end + 1 - start) * _STEP_MS)
            after = level[end + _EDGE_FRAMES :][:_EDGE_FRAMES]
            level_pitch = np.ptp(hz[strong[1:-1]]) < 2 * _WANDER * pitch_hz
            isolated = level_pitch and len(strong) > _FEWEST_FRAMES and (after < quiet).all()
            held = (np.abs(hz[strong] - pitch_hz) < _HELD_HZ).sum() >= _HELD_FRAMES
            sightings.append(Sighting(tone, bool(isolated), bool(held)))
    return sightings


def _vertex(below: Floats, at: Floats, above: Floats) -> Floats:
    """Return how many bins from the middle one a peak lies, by a parabola through the logs."""
    low, mid, high = (np.log(power + 1e-30) for power in (below, at, above))
    shift: Floats = (high - low) / np.maximum(2 * (2 * mid - low - high), 1e-6)
    return shift.clip(-1, 1)


def with_tones(session: Sequence[tuple[Listening, list[Sighting]]]) -> list[Listening]:
    """Return each recording's listening with the tones that the whole session gives reason for."""
    opening = list(_cues(session, "opens_ms"))
    closing = [replace(cue, late_ms=ERROR_LATE_MS) for cue in _cues(session, "closes_ms")]
    completed = []
    for listening, sightings in session:
        due = []
        for window in listening.windows:
            due += [replace(cue, start_ms=window.opens_ms) for cue in opening]
            # An error tone sounds in some trials only.
            there = [each.tone for each in sightings if _is_at(each.tone, window.closes_ms)]
            for cue in closing:
                is_seen = any(_same_pitch(cue, tone) for tone in there)
                due.append(replace(cue, start_ms=window.closes_ms, guessed=not is_seen))
        tones: list[Tone] = []
        for tone in [*due, *(each.tone for each in sightings if each.isolated or each.held)]:
            if not any(_same_pitch(tone, kept) and _is_at(tone, kept.start_ms) for kept in tones):
                tones.append(tone)
        completed.append(replace(listening, tones=tuple(tones)))
    return completed


def _cues(session: Sequence[tuple[Listening, list[Sighting]]], edge: str) -> Iterator[Tone]:
    """Yield the tones that sound at one edge of the session's windows."""
    left = [
        each
        for listening, sightings in session
        for each in sightings
        if any(_is_at(each.tone, getattr(window, edge)) for window in listening.windows)
    ]
    while left:
        alike = [each for each in left if _same_pitch(each.tone, left[0].tone)]
        left = [each for each in left if not _same_pitch(each.tone, left[0].tone)]
        if whole := [each.tone for each in alike if each.isolated]:
            yield Tone(median(t.hz for t in whole), 0, median(t.duration_ms for t in whole))
        elif len(alike) > 1 or alike[0].held:
            begun = [each.tone for each in alike]
            yield Tone(median(t.hz for t in begun), 0, max(t.duration_ms for t in begun))


def _same_pitch(one: Tone, other: Tone) -> bool:
    return abs(one.hz - other.hz) < _SAME_HZ


def _is_at(tone: Tone, due_ms: float) -> bool:
    """Tell whether looking for the tone at ``due_ms`` would find at least half of it."""
    return -EARLY_MS <= tone.start_ms - due_ms <= tone.late_ms + tone.duration_ms / 2

"""The voice key: did somebody begin to speak inside an answer window?

Loudness cannot tell an answer from a click, a breath or a sneeze. A word has a vowel: a stretch
well above the room's own spectrum, with a speaking voice's pitch or at least its sudden start. The
key looks for one, then goes back over the consonants before it. In doubt it hears an answer, since
a sneeze is rare but a hoarse voice is hoarse in every trial. Its onsets only give feedback during
a session; the analysis measures them again.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]

CONTEXT_MS = 1000
"""Audio from this long before the window helps to measure the room."""
WAIT_MS = 120
"""Audio is needed until this long after the window, to reach the vowel of a last-moment word."""

_FRAME_MS, _HOP_MS = 40, 10
_HZ = np.arange(7500 * _FRAME_MS // 1000) * 1000 / _FRAME_MS
_VOICE = slice(3, 80)
"""The bins from 75 to 2000 Hz, where a vowel's harmonics are clearest."""
_FIRST_FORMANT = slice(8, 40)
_BELOW_HISS = slice(0, 100)
"""Above 2500 Hz an "s" can be louder than its vowel."""
_BANDS = np.searchsorted(_HZ, [75, 500, 1000, 2000, 3500, 5500])
_PITCH_HZ = np.geomspace(70, 380, 150)
_SQUEAL_HZ = np.geomspace(400, 800, 60)
_ECHO_MS = 200
_SOUND_OVER_ROOM, _VOWEL_OVER_ROOM, _HOARSE_OVER_ROOM = 3, 12, 50
_CONSONANT_FRAMES, _NEARBY_FRAMES, _CLICK_FRAMES = 25, 35, 3
_GLIDE_STEPS = 6
_RISE, _RISE_FRAMES = 80, 12
"""A vowel gains 19 dB within 120 ms, where a breath swells."""
# A frame's periodicity counts for how far it exceeds that of noise, up to a limit, so a vowel
# takes at least five frames.
_NOISE_PERIODICITY, _MOST_PER_FRAME, _VOWEL_EVIDENCE = 0.3, 0.2, 0.9


@dataclass(frozen=True)
class OwnSound:
    """Something that we played. A tone is filtered out; during anything else the key is deaf."""

    start_ms: float
    duration_ms: float
    tone_hz: float | None


def find_voice(
    samples: NDArray[np.floating],
    rate_hz: int,
    window_ms: tuple[float, float],
    ours: Iterable[OwnSound] = (),
) -> float | None:
    """Return when the first word that starts in the window began, or None if none did.

    All times count from the first of the mono ``samples``, whose scale does not matter.
    """
    if len(samples) < 4 * _FRAME_MS * rate_hz / 1000:
        return None
    time_ms, waves = _frames(samples, rate_hz)
    power = np.abs(np.fft.rfft(waves * _taper(waves.shape[1]))[:, : len(_HZ)]) ** 2
    room = _room(power)
    for sound in ours:
        _remove(sound, time_ms, power, room)
    skip = int(np.searchsorted(time_ms, window_ms[0] - _HOP_MS * _CONSONANT_FRAMES))
    time_ms, waves, power = time_ms[skip:], waves[skip:], power[skip:]
    if not len(power):
        return None
    over_room = np.add.reduceat(power, _BANDS, axis=1) / np.add.reduceat(room, _BANDS)
    sounding = over_room.max(axis=1) > _SOUND_OVER_ROOM
    for vowel in _vowel_starts(*_periodicity(waves, power, room)):
        first = vowel
        while first > max(0, vowel - _CONSONANT_FRAMES) and sounding[first - 1]:
            first -= 1
        # A frame first rises when the sound is in its later half.
        onset_ms = float(time_ms[first]) + _HOP_MS
        if time_ms[vowel] >= window_ms[0] and onset_ms <= window_ms[1]:
            return max(onset_ms, window_ms[0])
    return None


def _frames(samples: NDArray[np.floating], rate_hz: int) -> tuple[NDArray[np.float64], Floats]:
    """Return each frame's middle and its samples, thinned to about 16 kHz."""
    step = max(1, rate_hz // 16000)
    usable = len(samples) // step * step
    wave = samples[0:usable:step].astype(np.float32)
    for phase in range(1, step):
        wave += samples[phase:usable:step]
    length, hop = (round(ms * rate_hz / step / 1000) for ms in (_FRAME_MS, _HOP_MS))
    frames = sliding_window_view(wave, length)[::hop]
    time_ms = (np.arange(len(frames)) * hop + length / 2) * 1000 * step / rate_hz
    return time_ms, frames


@cache
def _taper(length: int) -> Floats:
    return np.hanning(length).astype(np.float32)


def _room(power: Floats) -> Floats:
    """Return the mean spectrum of the quieter half of the frames."""
    loudness = power[:, _VOICE].sum(axis=1)
    # Digital silence is lost audio, unless there is so much that it must be a noise gate.
    lost = int(np.sum(loudness == 0))
    order = np.argsort(loudness)[lost if 2 * lost < len(power) else 0 :]
    quieter = order[: len(order) // 2]
    room: Floats = power[quieter].mean(axis=0) + 1e-6 * loudness.max() / len(_HZ) + 1e-20
    return room


def _remove(sound: OwnSound, time_ms: NDArray[np.float64], power: Floats, room: Floats) -> None:
    ends_ms = (sound.start_ms - _FRAME_MS / 2, sound.start_ms + sound.duration_ms + _ECHO_MS)
    frames = slice(*np.searchsorted(time_ms, ends_ms))
    bins = np.full(len(_HZ), True)
    if sound.tone_hz is not None:
        # Loudspeakers add harmonics.
        bins[:] = (np.abs(_HZ[:, None] - sound.tone_hz * np.arange(1, 4)) <= (110, 60, 60)).any(
            axis=1
        )
    power[frames, bins] = room[bins]


@cache
def _combs() -> Floats:
    """Return weights that turn a spectrum into its autocorrelation at each pitch's period."""
    taper = _taper(_FRAME_MS * 16)
    own = np.correlate(taper, taper, "full")[len(taper) - 1 :]
    pitch_hz = np.r_[_PITCH_HZ, _SQUEAL_HZ]
    # Boersma (1993): the taper's own autocorrelation would hide low voices.
    fade = np.interp(16000 / pitch_hz, np.arange(len(own)), own / own[0])
    combs: Floats = (np.cos(2 * np.pi * _HZ[_VOICE, None] / pitch_hz) / fade).astype(np.float32)
    return combs


def _around(values: Floats, frames: int) -> Floats:
    return sliding_window_view(np.pad(values, frames), 2 * frames + 1)


def _periodicity(waves: Floats, power: Floats, room: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Return the frames that could be part of a vowel, and how well each fits each pitch."""
    level, voice = power[:, _BELOW_HISS].sum(axis=1), power[:, _VOICE]
    # A vowel is the loud part of its word, which a sneeze's voiced tail is not. Clicks are too
    # short to set that standard.
    lasting = np.minimum(level, 8 * _around(level, _CLICK_FRAMES).min(axis=1))
    nearby = _around(lasting, _NEARBY_FRAMES).max(axis=1)
    over_room = voice.sum(axis=1) / room[_VOICE].sum()
    leading = (level > 0.2 * nearby) & ~_knocks(power.sum(axis=1), float(room.sum()))
    frames = np.flatnonzero(leading & (over_room > _VOWEL_OVER_ROOM))
    formant_share = power[frames, _FIRST_FORMANT].sum(axis=1) / power[frames].sum(axis=1)
    # The root evens out the harmonics, so that one ringing frequency does not make a pitch.
    shape = np.sqrt(np.maximum(voice[frames] - 2 * room[_VOICE], 0))
    match = shape @ _combs() / shape.sum(axis=1, keepdims=True)
    spoken, high = match[:, : len(_PITCH_HZ)], match[:, len(_PITCH_HZ) :].max(axis=1)
    # A squeal also repeats at multiples of its period, and may sink into the spoken range. A low
    # voice's first formant rings at the same frequencies, but more weakly.
    squeal = np.zeros(len(power))
    squeal[frames] = high > np.maximum(0.9 * spoken.max(axis=1), 0.45)
    lately = np.convolve(squeal, np.ones(_NEARBY_FRAMES))[: len(power)] >= 8
    # A hoarse vowel has no pitch to find, but is the sudden and low-pitched peak of its sound.
    sudden = level > _RISE * _around(level, _RISE_FRAMES)[:, :_RISE_FRAMES].min(axis=1)
    hoarse = (sudden & (level > 0.4 * nearby) & (over_room > _HOARSE_OVER_ROOM))[frames]
    hoarse &= (formant_share > 0.2) & (spoken.max(axis=1) > high - 0.06)
    spoken += 0.25 * _creak(waves[frames], formant_share)[:, None]
    spoken[hoarse] = 1
    spoken[(lately | (squeal > 0))[frames]] = 0
    return frames, spoken


def _knocks(level: Floats, room_level: float) -> NDArray[np.bool_]:
    """Mark what leaps out of the quiet and dies away at once, however it rings meanwhile.

    The vowel of "six" can be as short, but its consonant comes first.
    """
    near = _around(level, 5)
    peaks = (level == near.max(axis=1)) & (near[:, 0] < 2 * room_level) & (near[:, 9] < 0.1 * level)
    return np.asarray(_around(peaks.astype(np.float32), 6).any(axis=1))


def _creak(waves: Floats, formant_share: Floats) -> Floats:
    """Return, from 0 to 1, how like a vowel each frame is when its pitch is too rough to tell.

    Such a vowel has most of its power in the first formant, and comes in glottal pulses, where
    a breath is Gaussian noise with a kurtosis of 3.
    """
    energy = np.diff(waves) ** 2
    kurtosis = (energy**2).mean(axis=1) / (energy.mean(axis=1) ** 2 + 1e-30)
    pulsed = np.interp(kurtosis, (3.4, 3.8), (0.5, 1))
    return np.asarray(pulsed * np.interp(formant_share, (0.5, 0.7), (0, 1)), np.float32)


def _vowel_starts(frames: NDArray[np.intp], periodicity: Floats) -> Iterator[int]:
    """Yield the first frame of each stretch in which one gliding pitch gathers enough evidence."""
    gains = np.minimum(periodicity - _NOISE_PERIODICITY, _MOST_PER_FRAME)
    score = np.zeros(len(_PITCH_HZ) + 2 * _GLIDE_STEPS, np.float32)
    neighbours = sliding_window_view(score, len(_PITCH_HZ))
    first = previous = reported = -2
    best = 0.0
    for frame, gain in zip(frames.tolist(), gains, strict=True):
        if frame != previous + 1 or not best:
            score[:], first = 0, frame
        score[_GLIDE_STEPS:-_GLIDE_STEPS] = np.maximum(neighbours.max(axis=0) + gain, 0)
        previous, best = frame, float(score.max())
        if best >= _VOWEL_EVIDENCE and first != reported:
            reported = first
            yield first

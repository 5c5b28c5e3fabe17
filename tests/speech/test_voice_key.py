import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from eyespy.speech.clips import load_clip
from eyespy.speech.timing.voice_key import WAIT_MS, OwnSound, find_voice

RATE = 16000
WINDOW_MS = (1000, 2500)
BEEP = OwnSound(1000, 100, 1000)
WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TIME_S = np.arange(RATE) / RATE


def heard(*sounds, room=0.001, hum=0.0, seed=0):
    """Judge the window in a room where each (start in ms, samples) sounds."""
    time_s = np.arange(16 * (WINDOW_MS[1] + WAIT_MS)) / RATE
    track = np.random.default_rng(seed).normal(0, room, len(time_s))
    track += hum * signal.sawtooth(2 * np.pi * 100 * time_s)
    for start_ms, samples in sounds:
        rest = track[16 * start_ms :]
        rest[: len(samples)] += samples[: len(rest)]
    return find_voice(track, RATE, WINDOW_MS, [BEEP])


def vowel(pitch_hz):
    pulses = sum(np.sin(2 * np.pi * k * pitch_hz * TIME_S[:4000]) / k for k in range(1, 12))
    return 0.05 * pulses * signal.windows.tukey(4000, 0.1)


def beep(level):
    tone = sum(
        g * np.sin(2e3 * np.pi * k * TIME_S[:1600]) for k, g in ((1, 1), (2, 0.1), (3, 0.05))
    )
    echo = 0.03 * np.random.default_rng(1).normal(size=2400) * np.logspace(0, -3, 2400)
    echo[0] = 1
    return level * signal.fftconvolve(tone * signal.windows.tukey(1600, 0.1), echo)


def click(seed, level=0.9):
    noise = np.random.default_rng(seed).normal(0, 0.3, 1000)
    return (
        level * (noise + np.sin(2 * np.pi * 220 * TIME_S[:1000])) * np.exp(-TIME_S[:1000] / 0.006)
    )


def breath(seed, band_hz):
    noise = np.random.default_rng(seed).normal(0, 0.3, 9000)
    return signal.lfilter(*signal.butter(2, band_hz, "band", fs=RATE), noise) * np.hanning(9000)


@given(st.floats(80, 350), st.integers(1020, 2470), st.floats(-40, 15))
def test_any_speaking_pitch_is_heard_at_any_gain(pitch_hz, onset_ms, gain_db):
    gain = 10 ** (gain_db / 20)
    found_ms = heard((onset_ms, gain * vowel(pitch_hz)), room=0.002 * gain)
    assert found_ms == pytest.approx(onset_ms, abs=20)


@pytest.mark.parametrize("word", WORDS)
def test_a_word_counts_by_where_it_starts(word):
    clip = 0.2 * load_clip(word, RATE)
    assert heard((1000, beep(0.05)), (1040, clip)) is not None
    assert heard((2370, clip)) is not None
    assert heard((2510, clip)) is None
    assert heard((100, clip)) is None


@pytest.mark.parametrize(("seed", "at_ms"), list(enumerate(range(1000, 2401, 35))))
def test_clicks_and_breaths_are_not_answers(seed, at_ms):
    assert heard((at_ms, click(seed)), seed=seed) is None
    # A breath in the window's last 200 ms is still swelling when the key must decide, and can
    # pass for the start of a word.
    at_ms = min(at_ms, 2300)
    assert heard((at_ms, breath(seed, (300, 2500))), seed=seed) is None
    assert heard((at_ms, breath(seed, (200, 1000))), seed=seed) is None


@pytest.mark.parametrize("seed", range(5))
def test_a_creaky_voice_with_no_steady_pitch_is_heard(seed):
    pulses = np.zeros(3000)
    pulses[np.cumsum(np.random.default_rng(seed).integers(130, 260, 11))] = 1
    formants = sum(
        gain * signal.lfilter(*signal.iirpeak(hz, hz / 120, fs=RATE), pulses)
        for hz, gain in ((550, 4), (1700, 1), (2500, 0.5))
    )
    assert heard((1500, formants)) == pytest.approx(1510, abs=30)


@pytest.mark.parametrize("seed", range(5))
def test_a_hoarse_vowel_with_no_pitch_at_all_is_heard(seed):
    air = np.random.default_rng(seed).normal(0, 0.2, 3500) * signal.windows.tukey(3500, 0.1)
    formants = sum(
        gain * signal.lfilter(*signal.iirpeak(hz, hz / 600, fs=RATE), air)
        for hz, gain in ((500, 1), (1600, 0.8), (2500, 0.4))
    )
    assert heard((1500, formants)) == pytest.approx(1500, abs=30)


def test_lost_audio_does_not_make_a_humming_room_a_voice():
    time_s = np.arange(16 * 2620) / RATE
    track = 0.01 * signal.sawtooth(2 * np.pi * 100 * time_s)
    track[: 16 * 1200] = 0
    assert find_voice(track, RATE, WINDOW_MS) is None


@given(st.lists(st.floats(120, 900), min_size=4, max_size=4, unique=True), st.integers(1300, 2300))
def test_a_knock_that_rings_is_not_an_answer(modes_hz, at_ms):
    ringing = np.sin(2 * np.pi * np.outer(TIME_S, modes_hz)).sum(axis=1)
    assert heard((at_ms, 0.2 * ringing * np.exp(-TIME_S / 0.02))) is None


def test_a_hiss_louder_than_its_vowel_starts_the_word():
    noise = np.random.default_rng(0).normal(0, 0.3, 2400)
    hiss = signal.lfilter(*signal.butter(6, 3500, "high", fs=RATE), noise)
    assert heard((1500, hiss), (1650, 0.5 * vowel(120))) == pytest.approx(1500, abs=20)


def test_a_loud_knock_does_not_hide_a_quiet_answer():
    assert heard((1400, click(0)), (1550, 0.2 * vowel(120))) == pytest.approx(1550, abs=20)


@pytest.mark.parametrize("level", [0.003, 0.05, 0.9])
def test_our_beep_is_no_answer_and_hides_none(level):
    assert heard((1010, beep(level))) is None
    assert heard((1010, beep(level)), (1150, 0.3 * vowel(200))) is not None


def test_mains_hum_is_part_of_the_room():
    assert heard(hum=0.01) is None
    assert heard((1500, vowel(140)), hum=0.01) == pytest.approx(1500, abs=20)


@pytest.mark.parametrize("length", [0, 100, 5000, 48000])
def test_silence_of_any_length_is_no_answer(length):
    assert find_voice(np.zeros(length), RATE, WINDOW_MS) is None

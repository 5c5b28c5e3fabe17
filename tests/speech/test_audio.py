import pickle

import numpy as np
import pytest
import soundfile

from eyespy.speech.audio import UnusableAudio, read_audio
from tests.speech.trials import save, trial, vowel

TRACK = trial((500, vowel()), length_ms=2000, beeps=())


@pytest.mark.parametrize(
    ("name", "rate_hz", "subtype"),
    [
        ("a.wav", 8000, "PCM_U8"),
        ("a.wav", 44100, "PCM_24"),
        ("é a.WAV", 48000, "FLOAT"),
        ("a.flac", 96000, "PCM_16"),
    ],
)
def test_any_format_gives_the_same_sound_at_the_same_time(tmp_path, name, rate_hz, subtype):
    sound = read_audio(save(tmp_path / name, 5 * TRACK, rate_hz, subtype), 16000)
    assert (sound.duration_ms, sound.problem) == (2000, "")
    assert np.corrcoef(sound.samples, TRACK)[0, 1] > 0.98


@pytest.mark.parametrize(
    "other", [0 * TRACK, -TRACK, np.random.default_rng(0).normal(0, 0.1, len(TRACK))]
)
def test_a_dead_inverted_or_noisy_second_channel_does_no_harm(tmp_path, other):
    soundfile.write(tmp_path / "a.wav", np.c_[other, TRACK], 16000)
    assert abs(np.corrcoef(read_audio(tmp_path / "a.wav").samples, TRACK)[0, 1]) > 0.999


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_a_file_that_breaks_off_gives_what_is_there(tmp_path, name):
    path = save(tmp_path / name, TRACK)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    sound = read_audio(path)
    assert sound.problem.startswith("cut off")
    assert 1000 <= sound.duration_ms <= 1500
    np.testing.assert_allclose(sound.samples, TRACK[: len(sound.samples)], atol=1e-4)


@pytest.mark.parametrize(
    ("track", "problem"),
    [
        (0 * TRACK + 0.01, "silent"),
        (np.clip(100 * TRACK, -1, 1), "clipped"),
        (np.clip(50 * TRACK, -0.5, 0.5), "clipped"),
        (TRACK / np.abs(TRACK).max(), ""),
        (TRACK / 100, ""),
    ],
)
def test_silence_and_clipping_are_named(tmp_path, track, problem):
    assert read_audio(save(tmp_path / "a.wav", track)).problem.partition(":")[0] == problem


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: soundfile.write(path, [], 16000), "empty"),
        (lambda path: path.write_text("not sound at all, only a note"), "unreadable"),
        (lambda path: soundfile.write(path, [0, np.nan], 16000, "FLOAT"), "not numbers"),
        (lambda path: soundfile.write(path, np.zeros(1_801_000), 1000), "at most 1800 s"),
    ],
)
def test_an_unusable_file_is_refused_by_name(tmp_path, make, problem):
    make(tmp_path / "a.wav")
    with pytest.raises(UnusableAudio, match=rf"a\.wav: .*{problem}") as refusal:
        read_audio(tmp_path / "a.wav")
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


@pytest.mark.parametrize("wave", [np.positive, lambda sine: np.tanh(4 * sine)])
@pytest.mark.parametrize("first", [0, 1])
def test_a_channel_with_only_the_beeps_is_not_taken_for_the_voice(tmp_path, wave, first):
    beeps = np.zeros(len(TRACK))
    for start, hz in ((333, 1000), (16_100, 437)):
        beeps[start : start + 1600] = 0.5 * wave(np.sin(np.arange(1600) * 2 * np.pi * hz / 16000))
    soundfile.write(tmp_path / "a.wav", np.roll(np.c_[TRACK, beeps], first, axis=1), 16000)
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav").samples, TRACK, atol=1e-4)


@pytest.mark.parametrize("rate_hz", [16000, 44100])
def test_an_mp3_is_decoded_without_gaps(tmp_path, capfd, rate_hz):
    time_s = np.arange(4 * rate_hz) / rate_hz
    glide = 0.3 * np.sin(2 * np.pi * (200 + 100 * time_s) * time_s)
    soundfile.write(tmp_path / "a.mp3", glide, rate_hz)
    assert np.abs(read_audio(tmp_path / "a.mp3").samples - glide)[2000:-2000].max() < 0.06
    assert not capfd.readouterr().err

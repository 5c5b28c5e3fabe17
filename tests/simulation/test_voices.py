import runpy
import shutil

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from eyespy.common.errors import InputError
from eyespy.simulation.true_edges import word_edges_ms
from eyespy.simulation.voices import Voices
from eyespy.speech.clips import load_clip, shipped_clips
from eyespy.study.settings.speech import Answers

YES_NO = Answers(words={"y": ("yes",), "n": ("no",)})


def burst(start_ms=300, length_ms=300, floor=1e-4):
    rng = np.random.default_rng(0)
    sound = rng.normal(0, floor, 24_000)
    sound[16 * start_ms :][: 16 * length_ms] += rng.normal(0, 0.1, 16 * length_ms)
    return sound.astype(np.float32)


@given(st.integers(50, 600), st.integers(160, 600))
def test_a_bursts_edges_are_found_within_the_analysis_window(start_ms, length_ms):
    edges_ms = word_edges_ms(burst(start_ms, length_ms))

    assert edges_ms == pytest.approx((start_ms, start_ms + length_ms), abs=6)


@pytest.mark.parametrize(
    "sound",
    [burst(floor=0.01), burst(0), burst(length_ms=80), np.zeros(9000), np.zeros(3)],
    ids=["noisy", "cut off", "short", "silent", "tiny"],
)
def test_unclear_clips_have_no_edges(sound):
    assert word_edges_ms(sound) is None


def test_real_clips_are_kept_and_cut_as_the_reference_tool_does(shared_data):
    tool = runpy.run_path(str(shared_data.parent / "tools" / "compose_trials.py"))
    folder = shared_data / "speech" / "digits16k"
    expected = dict(tool["words"](folder))
    voices = Voices.open(Answers(), folder)

    assert set(voices.skipped) == {path.name for path in folder.iterdir()} - set(expected)
    for name, word in expected.items():
        answer, speaker, _ = name.split("_")
        takes = [take / np.sqrt(np.mean(take**2)) for take in voices.clips[answer][speaker]]
        assert any(len(take) == len(word) and np.allclose(take, word, atol=1e-3) for take in takes)


def test_every_shipped_word_has_a_few_speakers_and_one_words_length():
    clips = shipped_clips()

    assert {"continue", "red", *(words[0] for words in Answers().words.values())} <= set(clips)
    for speakers in clips.values():
        assert len(speakers) >= 2
        assert all(0.25 < soundfile.info(path).duration < 0.8 for path in speakers.values())


def test_a_clip_keeps_its_length_at_another_rate_and_a_missing_one_is_named():
    assert len(load_clip("Seven", 48_000)) == 3 * len(load_clip("seven"))
    with pytest.raises(InputError, match="Did you mean 'seven'"):
        load_clip("sevn")


def test_a_speaker_with_too_few_words_borrows_the_rest(tmp_path):
    soundfile.write(tmp_path / "y_ann_0.wav", burst(length_ms=200), 16_000)
    soundfile.write(tmp_path / "n_ann_0.wav", burst(floor=0.01), 16_000)
    stereo = np.tile(soxr.resample(burst(length_ms=400), 16_000, 44_100)[:, None], 2)
    soundfile.write(tmp_path / "No_bö_0.FLAC", stereo, 44_100)
    (tmp_path / "y_notes.txt").write_text("not a clip")
    voices = Voices.open(YES_NO, tmp_path)
    takes = voices.choose(48_000, np.random.default_rng(0)).takes

    assert voices.skipped == ("n_ann_0.wav",)
    assert [len(takes(key)[0]) / 48 for key in "yn"] == pytest.approx([228, 428], abs=5)


def test_a_folder_that_cannot_serve_says_why(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        Voices.open(YES_NO, tmp_path / "absent")
    soundfile.write(tmp_path / "y_ann_0.wav", burst(), 16_000)
    with pytest.raises(InputError, match="no usable clip of n "):
        Voices.open(YES_NO, tmp_path)
    (tmp_path / "n_ann_0.wav").write_bytes(b"not sound")
    with pytest.raises(InputError, match=r"n_ann_0\.wav: unreadable"):
        Voices.open(YES_NO, tmp_path)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
@pytest.mark.parametrize(("language", "word"), [("en", "yes"), ("en", "--help"), ("de", "grün")])
def test_other_words_are_synthesised(language, word):
    voices = Voices.open(Answers(language=language, words={"x": (word,)}))

    assert 0.17 < len(voices.clips["x"]["espeak"][0]) / 16_000 < 1.5


def test_without_a_synthesiser_the_message_names_both_remedies(monkeypatch):
    monkeypatch.setenv("PATH", "")

    with pytest.raises(InputError, match=r"'yes'.*espeak-ng.*--voices DIR"):
        Voices.open(YES_NO)

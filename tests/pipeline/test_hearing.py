"""Recordings whose windows, tones and clocks differ, heard through the tables of a session."""

import numpy as np
import pandas as pd
import pytest

from eyespy.common.schemas import conform
from eyespy.pipeline.hearing import hear_session
from eyespy.sessions.shape import AUDIO, PROMPTS
from eyespy.speech.answers import MODEL_PROBLEM, find_answers
from eyespy.study.settings.speech import Answers
from eyespy.study.settings.tasks import Verbal
from tests.speech.trials import NUMERALS, hiss, said, save, tone, trial, vowel

NO_LIST = Answers(model="./absent").model_copy(update={"words": {}})


def hear(folder, tracks, windows_ms, answers=NO_LIST, start_ms=0, rate_hz=16000, **prompt):
    """``windows_ms`` has a list of windows for each track."""
    audio, prompts = [], []
    for n, (track, windows) in enumerate(zip(tracks, windows_ms, strict=True), 1):
        save(folder / f"{n}.wav", track, rate_hz)
        audio.append((n, f"{n}.wav", start_ms, start_ms + len(track) / 16))
        prompts += [(n, number, *window) for number, window in enumerate(windows, 1)]
    audio = pd.DataFrame(audio, columns=["trial", "file", "start_ms", "end_ms"])
    prompts = pd.DataFrame(prompts, columns=["trial", "prompt", "opens_ms", "closes_ms"])
    return hear_session(
        folder, conform(audio, AUDIO), conform(prompts.assign(**prompt), PROMPTS), answers
    )


@pytest.mark.parametrize("start_ms", [-1200, 0, 300])
def test_each_trial_has_its_own_windows_wherever_its_recording_starts(tmp_path, start_ms):
    def track(*onsets_ms):
        return trial(*((ms - start_ms, vowel()) for ms in onsets_ms if ms > start_ms), beeps=())

    tracks = [track(-900, 600, 3900), track(2100)]  # the first voice is left from an earlier trial
    windows_ms = [[(0, 1000), (1500, 2500), (3000, 3500)], [(2000, 3000)]]
    heard = hear(tmp_path, tracks, windows_ms, start_ms=start_ms, rate_hz=44100)
    assert heard[["trial", "prompt"]].to_numpy().tolist() == [[1, 1], [1, 2], [1, 3], [2, 1]]
    np.testing.assert_allclose(heard["onset_ms"] + start_ms, [600, np.nan, 3900, 2100], atol=12)
    assert heard["status"].tolist() == ["timed", "empty", "timed", "timed"]
    assert heard["late"].tolist() == [False, False, True, False]
    assert heard["answer"].isna().all()
    assert "./absent" in heard.attrs[MODEL_PROBLEM]


@pytest.mark.parametrize("hz", [220, 440, 555, 1000, 1750])
@pytest.mark.parametrize("lasts_ms", [60, 400])
def test_neither_an_unstated_beep_nor_a_click_is_the_voice(tmp_path, hz, lasts_ms):
    track = trial((500, tone(hz, lasts_ms)), (1100, 5 * hiss(12, 0)), (1400, vowel()), beeps=())
    heard = hear(tmp_path, [track], [[(0, 6000)]]).iloc[0]
    assert (heard["onset_ms"], heard["onset_doubtful"]) == (pytest.approx(1400, abs=20), False)


def test_a_distorted_beep_is_no_voice_either(tmp_path):
    beep = tone(440, 200) + 0.6 * tone(880, 200) + 0.4 * tone(1320, 200)
    heard = hear(tmp_path, [trial((500, beep), (1400, vowel()), beeps=())], [[(0, 6000)]])
    assert heard["onset_ms"].item() == pytest.approx(1400, abs=20)


def test_a_single_long_tone_that_a_word_runs_into_is_not_its_start(tmp_path):
    track = trial((1775, 0.5 * tone(400, 250)), (1980, vowel()), beeps=())
    heard = hear(tmp_path, [track], [[(0, 1500)]])
    assert heard["onset_ms"].item() == pytest.approx(1980, abs=20)


def test_running_speech_is_timed_from_first_word_to_last_even_with_a_word_list(tmp_path):
    words = [(2000 + 700 * n, vowel()) for n in range(190)]
    track = trial(*words, length_ms=140_000)
    heard = hear(tmp_path, [track], [[(0, 141_000)]], Answers(), every_word=True).iloc[0]
    assert heard[["onset_ms", "offset_ms"]].tolist() == pytest.approx([2000, 134_550], abs=20)
    assert heard["status"] == "timed"
    assert heard[["answer", "problem"]].isna().all()


def test_one_recording_of_many_trials_gives_each_its_own_answer(tmp_path, monkeypatch):
    monkeypatch.setattr("eyespy.speech.audio.LIMIT_S", 10)  # no trial needs the whole file
    onsets_ms = np.array([2000, 5000, 8000, 11_000])
    beeps = [(ms + 30, 700) for ms in onsets_ms]
    voices = (2600, vowel()), (10_400, vowel()), (19_000, vowel())
    save(tmp_path / "block.wav", trial(*voices, length_ms=20_000, beeps=beeps), 22050)
    audio = pd.DataFrame({"trial": [1, 2, 3, 4], "file": "block.wav", "start_ms": -onsets_ms})
    prompts = audio[["trial"]].assign(prompt=1, opens_ms=0, closes_ms=2000)
    heard = hear_session(tmp_path, conform(audio, AUDIO), conform(prompts, PROMPTS), NO_LIST)
    np.testing.assert_allclose(heard["onset_ms"], [2600, np.nan, 10_400, np.nan], atol=20)
    assert heard["status"].tolist() == ["timed", "empty", "timed", "empty"]
    assert heard["late"].tolist() == [False, False, True, False]


def test_a_sound_before_an_unlisted_word_puts_its_onset_in_doubt(tmp_path):
    tracks = [trial((500, vowel()), (1500, vowel())), trial((500, vowel()))]
    assert hear(tmp_path, tracks, 2 * [[(0, 3000)]])["onset_doubtful"].tolist() == [True, False]


def test_digits_come_out_the_same_whether_or_not_the_tones_are_stated(tmp_path):
    error = 1520, tone(400, 250)
    tracks = [trial((90 + 80 * n, said(word))) for n, word in enumerate(NUMERALS[:4])]
    tracks += [trial(error), trial(error, (1600, said("five")), (4800, said("six")))]
    windows_ms = len(tracks) * [Verbal().windows_ms]
    untold = hear(tmp_path, tracks, windows_ms, Answers())
    tones = {"tone_hz": 1000, "tone_ms": 100, "error_hz": 400, "error_ms": 250}
    told = hear(tmp_path, tracks, windows_ms, Answers(), start_ms=0.8, **tones)
    released = find_answers(sorted(tmp_path.glob("*.wav")), Verbal(), Answers())
    pd.testing.assert_frame_equal(told.drop(columns="trial"), released, check_exact=True)
    assert told["answer"].dropna().tolist() == ["0", "1", "2", "3", "5", "6"]
    pd.testing.assert_frame_equal(untold[["answer", "status"]], told[["answer", "status"]])
    np.testing.assert_allclose(untold["onset_ms"], told["onset_ms"], atol=4)


def test_a_real_reader_starts_after_the_beep_and_the_clicks(shared_data):
    # Read off spectrograms by a model. The first reader's creak starts 80 ms before its vowel.
    audio = pd.DataFrame({"trial": [1, 2, 3], "file": [f"1950138-{n}.wav" for n in (1, 2, 3)]})
    prompts = audio[["trial"]].assign(prompt=1, opens_ms=0, closes_ms=30_000)
    folder = shared_data / "paradigms/oral_reading"
    heard = hear_session(folder, conform(audio, AUDIO), conform(prompts, PROMPTS), NO_LIST)
    assert heard["onset_ms"].tolist() == pytest.approx([1420, 1505, 1340], abs=25)


def test_an_error_tone_of_other_trials_does_not_shorten_a_word_that_outlasts_its_window(tmp_path):
    starts_ms = 300, 1300
    tracks = [trial((ms, said(word))) for word in ("seven", "nine") for ms in starts_ms]
    tracks += 2 * [trial((1520, tone(400, 250)))]
    heard = hear(tmp_path, tracks, len(tracks) * [[(0, 1500)]])
    early_ms, late_ms = (heard["offset_ms"][n:4:2] - starts_ms[n] for n in (0, 1))
    np.testing.assert_allclose(late_ms, early_ms, atol=12)
    assert heard["onset_ms"][4:].isna().all()
